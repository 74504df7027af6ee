//! Ordering the rows of a table.

use jni::objects::{JClass, JLongArray};
use jni::sys::jboolean;
use jni::{EnvUnowned, jni_mangle};

use crate::engine::engine;
use crate::guard::guarded;
use crate::{arrays, handles, results, wire};

/// `request` holds the list of the table's handles, and then the order.
#[jni_mangle("dev.warpfold.NativeSort")]
pub fn sort<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JLongArray<'l>,
    order_only: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let request = arrays::to_vec(env, &request)?;
        let mut request = wire::Reader::new(&request);
        let table = handles::columns(request.list()?)?;
        let order = request.order()?;
        let columns = if order_only {
            vec![engine()?.sort_order(&table, &order)?]
        } else {
            engine()?.order_by(&table, &order)?
        };
        results::give(env, columns)
    })
}

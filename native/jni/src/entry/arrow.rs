//! Arrow's C structs, by address. These are the only entry points that must trust their caller.

use jni::objects::{JByteArray, JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{FFI_ArrowArray, FFI_ArrowSchema, StringFormat};

use crate::engine::engine;
use crate::guard::{Failure, Result, guarded};
use crate::results::give;
use crate::{arrays, handles};

#[jni_mangle("dev.warpfold.NativeArrow")]
pub fn import_structs<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    schema: jlong,
    array: jlong,
    is_batch: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (engine, (schema, array)) = (engine()?, structs(schema, array)?);
        // SAFETY: `warpfold-arrow` passes Arrow's own structs, which keep the interface's rules.
        let columns = unsafe {
            let (schema, array) = (&*schema, FFI_ArrowArray::from_raw(array));
            match is_batch {
                true => engine.import_arrow_batch(schema, array)?,
                false => vec![engine.import_arrow(schema, array)?],
            }
        };
        give(env, columns)
    })
}

#[jni_mangle("dev.warpfold.NativeArrow")]
pub fn export_structs<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    columns: JLongArray<'l>,
    names: JObjectArray<'l, JString<'l>>,
    are_binary: JByteArray<'l>,
    is_batch: jboolean,
    schema: jlong,
    array: jlong,
) {
    guarded(env, |env| {
        let (schema, array) = structs(schema, array)?;
        let columns = handles::columns(&arrays::to_vec(env, &columns)?)?;
        let names = (0..names.len(env)?).map(|at| {
            env.with_local_frame(8, |env| Ok(names.get_element(env, at)?.try_to_string(env)?))
        });
        let names = names.collect::<Result<Vec<_>>>()?;
        let format = |flag| if flag == 0 { StringFormat::Utf8 } else { StringFormat::Binary };
        let formats: Vec<_> = arrays::to_vec(env, &are_binary)?.into_iter().map(format).collect();
        let exported = match (&columns[..], &names[..], &formats[..]) {
            ([column], [name], &[format]) if !is_batch => {
                engine()?.export_arrow_as(column, name, format)?
            }
            _ => engine()?.export_arrow_batch_as(&columns, &names, &formats)?,
        };
        // SAFETY: `warpfold-arrow` passes the addresses of Arrow's own structs.
        unsafe {
            schema.write(exported.0);
            array.write(exported.1);
        }
        Ok(())
    })
}

fn structs(schema: jlong, array: jlong) -> Result<(*mut FFI_ArrowSchema, *mut FFI_ArrowArray)> {
    Ok((pointer(schema, "schemaAddress")?, pointer(array, "arrayAddress")?))
}

fn pointer<T>(address: jlong, name: &str) -> Result<*mut T> {
    let pointer = std::ptr::with_exposed_provenance_mut::<T>(address as usize);
    if pointer.is_null() || !pointer.is_aligned() {
        return Err(Failure::invalid(format!("{name} is {address:#x}, where no struct can be")));
    }
    Ok(pointer)
}

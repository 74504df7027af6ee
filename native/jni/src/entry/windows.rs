//! Aggregation over windows.

use jni::objects::{JClass, JLongArray};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{Bound, Column, Family, Frame, OverWindow, WindowOrder, Windows};

use super::group_by::UsedColumns;
use crate::engine::engine;
use crate::guard::{Failure, Result, guarded};
use crate::{arrays, results, wire};

#[jni_mangle("dev.warpfold.NativeWindows")]
pub fn run<'l>(env: EnvUnowned<'l>, _: JClass<'l>, request: JLongArray<'l>) -> JLongArray<'l> {
    guarded(env, |env| {
        let (table, request) = read(&arrays::to_vec(env, &request)?)?;
        results::give(env, engine()?.windows(&table, &request)?)
    })
}

/// A request holds the list of the keys' handles. Then each aggregation has its column's handle,
/// itself, a list with the handle of any defaults, and its options as `WindowOptions.java` puts them.
fn read(request: &[i64]) -> Result<(Vec<Column>, Windows)> {
    let (mut request, mut table) = (wire::Reader::new(request), UsedColumns::default());
    let keys = request.list()?.iter().map(|&key| table.index_of(key)).collect::<Result<_>>()?;
    let mut aggregations = Vec::new();
    while !request.is_empty() {
        let (column, aggregation) = (table.index_of(request.word()?)?, request.aggregation()?);
        let defaults = request.list()?.first().map(|&handle| table.index_of(handle)).transpose()?;
        let min_periods = wire::size(request.word()?, "minPeriods")?;
        let preceding = bound(&mut request, &mut table)?;
        let following = bound(&mut request, &mut table)?;
        let order = request.list()?.as_chunks().0.iter().map(|&[handle, descending]| {
            Ok(WindowOrder { column: table.index_of(handle)?, descending: descending != 0 })
        });
        let frame = Frame { order: order.collect::<Result<_>>()?, preceding, following };
        aggregations.push(OverWindow { column, aggregation, defaults, frame, min_periods });
    }
    Ok((table.columns, Windows { keys, aggregations }))
}

/// As `WindowBound.java` puts it.
fn bound(request: &mut wire::Reader, table: &mut UsedColumns) -> Result<Bound> {
    let (way, subject) = (request.word()?, request.word()?);
    let bits: i128 = bytemuck::cast([request.word()?, request.word()?]);
    Ok(match way {
        0 => Bound::Unbounded,
        1 => Bound::CurrentRow,
        2 => {
            let dtype = wire::dtype(subject)?;
            match dtype.element() {
                _ if dtype.family() == Family::Float => {
                    Bound::Float { dtype, value: f64::from_bits(bits as u64) }
                }
                // Java extends every integer by its top bit.
                Some(element) if element.is_unsigned() => {
                    Bound::Integer { dtype, value: bits & ((1 << (8 * element.width())) - 1) }
                }
                _ => Bound::Integer { dtype, value: bits },
            }
        }
        3 => Bound::PerRow(table.index_of(subject)?),
        _ => return Err(Failure::invalid(format!("a bound is set in way {way}; use 0 to 3"))),
    })
}

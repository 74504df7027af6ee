//! Grouped aggregation.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use jni::objects::{JClass, JLongArray, JString};
use jni::sys::{jboolean, jint};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{Column, GroupBy, GroupByOptions, LeadingRows, OrderBy};

use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::{arrays, handles, results, wire};

#[jni_mangle("dev.warpfold.NativeGroupBy")]
pub fn run<'l>(env: EnvUnowned<'l>, _: JClass<'l>, request: JLongArray<'l>) -> JLongArray<'l> {
    guarded(env, |env| {
        let (table, request) = read(&arrays::to_vec(env, &request)?)?;
        results::give(env, engine()?.group_by(&table, &request)?.columns)
    })
}

#[jni_mangle("dev.warpfold.NativeGroupBy")]
pub fn plan<'l>(env: EnvUnowned<'l>, _: JClass<'l>, request: JLongArray<'l>) -> JString<'l> {
    guarded(env, |env| {
        let (table, request) = read(&arrays::to_vec(env, &request)?)?;
        Ok(JString::new(env, engine()?.explain(&table, &request)?.to_string())?)
    })
}

/// `request` holds the options and the keys as any other does, and then the order column's handle,
/// whether it descends, and whether null is smallest.
#[jni_mangle("dev.warpfold.NativeGroupBy")]
pub fn leading<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JLongArray<'l>,
    k: jint,
    dense: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let request = arrays::to_vec(env, &request)?;
        let (mut request, mut table) = (wire::Reader::new(&request), UsedColumns::default());
        let (GroupByOptions { ignore_null_keys, .. }, keys) =
            read_grouping(&mut request, &mut table)?;
        let column = table.index_of(request.word()?)?;
        let order = OrderBy { column, descending: request.flag()?, null_smallest: request.flag()? };
        let request = LeadingRows { keys, ignore_null_keys, order, k: wire::size(k, "k")?, dense };
        results::give(env, vec![engine()?.leading_rows(&table.columns, &request)?])
    })
}

/// A request holds the options, the list of the keys' handles, then for each aggregation its
/// column's handle and the aggregation itself.
fn read(request: &[i64]) -> Result<(Vec<Column>, GroupBy)> {
    let mut request = wire::Reader::new(request);
    let mut table = UsedColumns::default();
    let (options, keys) = read_grouping(&mut request, &mut table)?;
    let mut aggregations = Vec::new();
    while !request.is_empty() {
        aggregations.push((table.index_of(request.word()?)?, request.aggregation()?));
    }
    Ok((table.columns, GroupBy { keys, aggregations, options }))
}

/// The options and the keys.
pub(super) fn read_grouping(
    request: &mut wire::Reader,
    table: &mut UsedColumns,
) -> Result<(GroupByOptions, Vec<usize>)> {
    let options = request.group_by_options()?;
    let keys = request.list()?.iter().map(|&key| table.index_of(key)).collect::<Result<_>>()?;
    Ok((options, keys))
}

/// A table of just the columns that a request names, each once so that it is loaded once.
#[derive(Default)]
pub(super) struct UsedColumns {
    pub columns: Vec<Column>,
    indices: HashMap<i64, usize>,
}

impl UsedColumns {
    pub fn index_of(&mut self, handle: i64) -> Result<usize> {
        match self.indices.entry(handle) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(new) => {
                self.columns.push(handles::column(handle)?);
                Ok(*new.insert(self.columns.len() - 1))
            }
        }
    }
}

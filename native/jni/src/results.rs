//! Handing columns to Java, each as the words that `Results.java` reads.

use jni::Env;
use jni::objects::JLongArray;
use warpfold::{Column, Engine};

use crate::engine::engine;
use crate::guard::Result;
use crate::{handles, wire};

const WORDS: usize = 4;
const IS_DICTIONARY: i64 = 1;
const HAS_MASK: i64 = 2;
/// The number of children lies above the flags.
const CHILDREN_SHIFT: u32 = 32;

pub fn give<'l>(env: &mut Env<'l>, columns: Vec<Column>) -> Result<JLongArray<'l>> {
    // This is the step that can fail, so it comes before any handle exists.
    let array = JLongArray::new(env, WORDS * columns.len())?;
    let words: Vec<[i64; WORDS]> = columns.into_iter().map(register).collect();
    array.set_region(env, 0, words.as_flattened())?;
    Ok(array)
}

/// Runs an operation from one column to another.
pub fn derive<'l>(
    env: &mut Env<'l>,
    handle: i64,
    operation: impl FnOnce(&Engine, &Column) -> warpfold::Result<Column>,
) -> Result<JLongArray<'l>> {
    let column = handles::column(handle)?;
    give(env, vec![operation(engine()?, &column)?])
}

fn register(column: Column) -> [i64; WORDS] {
    let flags = (i64::from(column.is_dictionary()) * IS_DICTIONARY)
        | (i64::from(column.validity().is_some()) * HAS_MASK)
        | (column.stored_children().len() as i64) << CHILDREN_SHIFT;
    let (dtype, rows) = (wire::dtype_word(column.dtype()), column.rows() as i64);
    [handles::insert(column), dtype, rows, flags]
}

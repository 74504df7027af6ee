//! The join primitives: a table that finds a row by its key, and the pairs of rows that match.

use std::ops::Range;

use crate::fold::Keys;
use crate::{Buffer, Column, Result, Validity};

/// What lies under the null of a row that has no match. cuDF's gather maps have the same.
pub const NO_MATCH: i32 = i32::MIN;

/// How a table finds a key. All but the last take one INT32 or INT64 key, whose nulls match nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinStrategy {
    /// The key is an index into an array of rows.
    Direct,
    /// The key is an index into bits, and its rank among the set ones an index into the rows.
    Bitmap,
    /// A reversible hash of the key is split between a bucket's number and its entry, so that one
    /// load both finds and confirms it.
    Hash,
    /// A hash of any columns finds rows, whose keys are compared.
    General,
}

impl JoinStrategy {
    pub const ALL: [Self; 4] = [Self::Direct, Self::Bitmap, Self::Hash, Self::General];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Bitmap => "bitmap",
            Self::Hash => "hash",
            Self::General => "general",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct JoinPlan {
    pub strategy: JoinStrategy,
    /// Where the key is an index: every valid key is among the `span` from `least` on, which are at
    /// most 2^32.
    pub least: i64,
    pub span: usize,
}

/// For each distinct key, one of the rows that have it. Any number of threads may read it.
#[derive(Clone, Debug)]
pub struct JoinTable {
    pub plan: JoinPlan,
    pub keys: Vec<Column>,
    /// The distinct keys that were not dropped.
    pub distinct: usize,
    /// Set by whoever has put the rows of a full direct table in the order of their keys. A key's
    /// place in the span is then its row.
    pub is_arranged: bool,
    /// What they hold is up to the backend and the strategy.
    pub slots: Buffer,
    pub extra: Buffer,
    /// In place of those two, if the backend has cut a key's long strings into pieces.
    pub shortened: Option<Box<Shortened>>,
}

impl JoinTable {
    pub fn new(plan: JoinPlan, keys: &[Column], distinct: usize, buffers: [Buffer; 2]) -> Self {
        let ([slots, extra], keys) = (buffers, keys.into());
        Self { plan, keys, distinct, is_arranged: false, slots, extra, shortened: None }
    }

    /// Beside the keys' own.
    pub fn bytes(&self) -> usize {
        let inner = self.shortened.as_deref().map_or(0, |Shortened { key, pieces, rest }| {
            let (cut, numbers) = (&pieces.keys[0], &rest.keys[*key]);
            let offsets = cut.row_buffer().len() + numbers.row_buffer().len();
            offsets + numbers.string_bytes() + pieces.bytes() + rest.bytes()
        });
        self.slots.len() + self.extra.len() + inner
    }
}

/// The two tables that stand for one whose `key` has long strings.
#[derive(Clone, Debug)]
pub struct Shortened {
    pub key: usize,
    /// Of the pieces of those strings.
    pub pieces: JoinTable,
    /// Of the keys, with each piece replaced by the row that it finds there.
    pub rest: JoinTable,
}

/// The rows of each key, under the one that a [`JoinTable`] finds for it.
#[derive(Clone, Debug)]
pub struct RowLists {
    /// Row `r` stands for `rows[offsets[r]..offsets[r + 1]]`. Both are `i32`s.
    pub offsets: Buffer,
    pub rows: Buffer,
}

/// Each probing row, beside each row of the list that it found.
#[derive(Clone, Debug)]
pub struct Pairing {
    /// From [`Joining::look_up`].
    pub found: Column,
    pub lists: RowLists,
    /// Only these places of each list count. Both ends fit an `i32`.
    pub places: Range<usize>,
    /// Whether a row that found none makes a pair with a null.
    pub keeps_unmatched: bool,
}

/// A bit for each row, which any number of threads may set.
pub trait RowMarks: Send + Sync {
    /// `rows` is INT32, and in range where it is valid.
    fn mark(&self, rows: &Column) -> Result<()>;

    /// A set bit for each marked row. Whether later marks show in it is open.
    fn bits(&self) -> Result<Validity>;
}

/// Finds the rows of one table that have the keys of another's.
pub trait Joining {
    /// The least and the greatest valid value of an INT32 or INT64 column.
    fn integer_range(&self, column: &Column) -> Result<Option<(i64, i64)>>;

    fn build_table(&self, keys: Keys, plan: JoinPlan) -> Result<JoinTable>;

    /// INT32: the table's row for each row of keys that have its types, or a null over [`NO_MATCH`].
    fn look_up(&self, table: &JoinTable, keys: &[Column]) -> Result<Column>;

    /// 0, then the running `u64` totals of each probing row's pairs.
    fn count_pairs(&self, pairing: &Pairing) -> Result<Buffer>;

    /// The INT32 probing rows and listed rows of one or more pairs, which fit a column. `starts` is
    /// from [`Self::count_pairs`].
    fn list_pairs(&self, of: &Pairing, starts: &Buffer, pairs: Range<u64>) -> Result<[Column; 2]>;

    fn row_marks(&self, rows: usize) -> Result<Box<dyn RowMarks>>;
}

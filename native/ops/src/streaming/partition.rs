//! Dividing rows among partitions, so that a key is in the same one whichever table it comes in.

use std::ops::Range;
use std::slice::from_ref;

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::rows::{Partition, Sequence};
use warpfold_core::{Backend, Column, DType, Layout, Result};

use crate::copying::concatenate;
use crate::elementwise::nulls_of;
use crate::gather::{gather, gather_all};
use crate::groupby::at_once::group_by_at_once;
use crate::groupby::request::{GroupBy, GroupByOptions};
use crate::nested::{children, list_offsets, masked_fields};
use crate::sequence::sequence;
use crate::slice::slice;
use crate::sort::ascending_order;

const PARTITION_BITS: u32 = 6;
const PARTITIONS: usize = 1 << PARTITION_BITS;

pub enum Partitioner {
    Hash {
        seed: u64,
    },
    /// The greatest key of each partition but the last, ascending.
    Ranges(Vec<Column>),
}

impl Partitioner {
    /// Even ranges of these distinct keys. They came by hash, so they are a fair sample of all.
    pub fn by_ranges_of(backend: &dyn Backend, keys: &[Column]) -> Result<Self> {
        let rows = keys[0].rows();
        let step = rows.div_ceil(PARTITIONS);
        let places = Sequence::Integer { first: step as i128 - 1, step: step as i128 };
        let places = sequence(backend, DType::INT32, places, (rows - 1) / step)?;
        let bounds = gather(backend, &ascending_order(backend, keys)?, &places)?;
        Ok(Self::Ranges(gather_all(backend, keys, &bounds)?))
    }

    /// The number and the INT32 rows of each partition that has any. Equal keys keep their order.
    pub fn divide(&self, backend: &dyn Backend, keys: &[Column]) -> Result<Vec<(usize, Column)>> {
        let division = match self {
            Self::Hash { seed } => by_hash(backend, keys, *seed, PARTITION_BITS)?,
            Self::Ranges(bounds) => by_range(backend, keys, bounds)?,
        };
        filled_partitions(backend, division)
    }
}

/// As [`Partitioner::divide`] by hash, among 2 to the power of at most six `bits` partitions.
pub fn divide_by_hash(
    backend: &dyn Backend,
    keys: &[Column],
    seed: u64,
    bits: u32,
) -> Result<Vec<(usize, Column)>> {
    filled_partitions(backend, by_hash(backend, keys, seed, bits)?)
}

fn filled_partitions(
    backend: &dyn Backend,
    (order, ranges): Division,
) -> Result<Vec<(usize, Column)>> {
    let filled = ranges.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
    filled.map(|(partition, rows)| Ok((partition, slice(backend, &order, rows)?))).collect()
}

/// An order of the rows, and each partition's range of it.
type Division = (Column, Vec<Range<usize>>);

fn by_hash(backend: &dyn Backend, keys: &[Column], seed: u64, bits: u32) -> Result<Division> {
    let buckets = hash(backend, keys, seed, bits)?;
    let aggregations = vec![(0, Aggregation::count(NullPolicy::Include))];
    let request = GroupBy { keys: vec![0], aggregations, options: GroupByOptions::default() };
    let counted = group_by_at_once(backend, from_ref(&buckets), &request)?.columns;
    let (mut numbers, mut sizes) = (Vec::new(), [0; PARTITIONS]);
    each_value(backend, &counted[0], |_, number: u8| numbers.push(usize::from(number)))?;
    each_value(backend, &counted[1], |row, size: u32| sizes[numbers[row]] = size as usize)?;
    let mut end = 0;
    let ranges = sizes.map(|size| {
        end += size;
        end - size..end
    });
    let by_bucket = Partition { kept_rows: buckets.rows(), numbers: buckets, groups: PARTITIONS };
    Ok((backend.partition(&by_bucket, None)?, ranges.into()))
}

/// Sorts the bounds in among the keys, each after any key that equals it.
fn by_range(backend: &dyn Backend, keys: &[Column], bounds: &[Column]) -> Result<Division> {
    let join =
        |(key, bound): (&Column, &Column)| concatenate(backend, &[key.clone(), bound.clone()]);
    let joined = keys.iter().zip(bounds).map(join).collect::<Result<Vec<_>>>()?;
    let (order, rows) = (ascending_order(backend, &joined)?, keys[0].rows());
    let (mut ranges, mut start) = (Vec::new(), 0);
    each_value(backend, &order, |place, row: u32| {
        if row as usize >= rows {
            ranges.push(start..place);
            start = place + 1;
        }
    })?;
    ranges.push(start..order.rows());
    Ok((order, ranges))
}

fn each_value<T: bytemuck::Pod>(
    backend: &dyn Backend,
    column: &Column,
    mut visit: impl FnMut(usize, T),
) -> Result<()> {
    backend.download(column.row_buffer(), &mut |at, chunk| {
        let values = bytemuck::cast_slice(chunk).iter().zip(at / size_of::<T>()..);
        values.for_each(|(&value, row)| visit(row, value));
        Ok(())
    })
}

/// UINT8: this many bits of the hash of each of one or more rows.
fn hash(backend: &dyn Backend, keys: &[Column], seed: u64, bits: u32) -> Result<Column> {
    let mut plain = Vec::new();
    keys.iter().try_for_each(|key| add_plain_forms(backend, key, seed, &mut plain))?;
    Ok(Column::fixed(DType::UINT8, backend.hash_keys(&plain, seed, bits)?, None))
}

/// Unlike the forms by which a table is grouped, these depend on no other row.
fn add_plain_forms(
    backend: &dyn Backend,
    key: &Column,
    seed: u64,
    plain: &mut Vec<Column>,
) -> Result<()> {
    match key.dtype() {
        DType::STRUCT => {
            plain.push(nulls_of(backend, key)?);
            for field in masked_fields(backend, key)? {
                add_plain_forms(backend, &field, seed, plain)?;
            }
        }
        // A list hashes as the string of its elements' hashes.
        DType::LIST => {
            let elements = children(backend, key)?;
            let bytes = match elements[0].rows() {
                0 => Default::default(),
                _ => hash(backend, &elements, seed, u8::BITS)?.row_buffer().clone(),
            };
            let offsets = list_offsets(backend, key)?.row_buffer().clone();
            let layout = Layout::Strings { offsets, span: 0..elements[0].rows(), bytes };
            // SAFETY: the list's offsets run from 0, and there is a byte for each element.
            plain.push(unsafe {
                Column::new(DType::STRING, key.rows(), layout, key.validity().cloned())
            });
        }
        _ => plain.push(key.clone()),
    }
    Ok(())
}

//! Judging the rows of one result column.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use rayon::prelude::*;
use warpfold::{DType, HostColumn, Part};

pub(super) fn check_shape(column: &HostColumn, dtype: DType, rows: usize) -> Result<()> {
    ensure!(column.dtype() == dtype, "a column is {}, not {dtype}", column.dtype());
    ensure!(column.rows() == rows, "a column has {} rows, not {rows}", column.rows());
    Ok(())
}

/// Judges the bytes given for an input row or a group; `None` is a null.
pub(super) type Judge = dyn Fn(usize, Option<&[u8]>) -> Result<()> + Sync;

pub(super) struct ExpectedColumn {
    pub dtype: DType,
    pub judge: Box<Judge>,
}

impl ExpectedColumn {
    pub fn judged_by<T: Pod>(
        dtype: DType,
        judge: impl Fn(usize, Option<T>) -> Result<()> + Sync + 'static,
    ) -> Self {
        let judge =
            move |at, bytes: Option<&[u8]>| judge(at, bytes.map(bytemuck::pod_read_unaligned));
        Self { dtype, judge: Box::new(judge) }
    }

    /// Each value must have exactly these bits.
    pub fn exactly<T: Pod + std::fmt::Debug>(
        dtype: DType,
        value: impl Fn(usize) -> Option<T> + Sync + 'static,
    ) -> Self {
        Self::judged_by(dtype, move |at, got: Option<T>| {
            let wanted = value(at);
            if got.as_ref().map(bytemuck::bytes_of) != wanted.as_ref().map(bytemuck::bytes_of) {
                bail!("got {got:?}, not {wanted:?}");
            }
            Ok(())
        })
    }

    /// Integers or unscaled decimals of 64 or 128 bits, as `dtype` says.
    pub fn integers(dtype: DType, value: impl Fn(usize) -> i64 + Sync + 'static) -> Self {
        match is_128_bits(dtype) {
            true => Self::exactly(dtype, move |at| Some(i128::from(value(at)))),
            false => Self::exactly(dtype, move |at| Some(value(at))),
        }
    }

    /// `source` gives the input row or group that each row of the result stands for.
    pub fn check(
        &self,
        column: &HostColumn,
        rows: usize,
        source: impl Fn(usize) -> usize + Sync,
    ) -> Result<()> {
        check_shape(column, self.dtype, rows)?;
        (0..rows).into_par_iter().try_for_each(|row| {
            let digest = digest_bytes(column, row);
            let bytes = match self.dtype {
                DType::LIST => list_bytes(column, row),
                DType::STRUCT => digest.as_deref(),
                _ => column.bytes(row),
            };
            (self.judge)(source(row), bytes).with_context(|| format!("row {row}"))
        })
    }
}

pub(super) fn is_128_bits(dtype: DType) -> bool {
    dtype.id() == warpfold::TypeId::Decimal128
}

/// The bytes of a digest's minimum, maximum, means and weights; `None` if it is no whole digest.
fn digest_bytes(digests: &HostColumn, row: usize) -> Option<Vec<u8>> {
    let [lists, mins, maxes] = digests.children() else { return None };
    let centroids = lists.element_rows(row).filter(|_| digests.is_valid(row))?;
    let [means, weights] = lists.children()[0].children() else { return None };
    let mut bytes = [mins.bytes(row)?, maxes.bytes(row)?].concat();
    for field in [means, weights] {
        bytes.extend_from_slice(&field.part(Part::Values)[8 * centroids.start..8 * centroids.end]);
    }
    Some(bytes)
}

/// The bytes of a list's INT64 elements; `None` if it or one of them is null.
fn list_bytes(lists: &HostColumn, row: usize) -> Option<&[u8]> {
    let (rows, elements) = (lists.element_rows(row)?, &lists.children()[0]);
    let is_whole =
        elements.dtype() == DType::INT64 && rows.clone().all(|row| elements.is_valid(row));
    is_whole.then(|| &elements.part(Part::Values)[8 * rows.start..8 * rows.end])
}

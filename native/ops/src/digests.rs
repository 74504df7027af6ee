//! T-digests: STRUCT(LIST of STRUCT(mean, weight), min, max), all FLOAT64.

use warpfold_core::column::check_size;
use warpfold_core::kind::Kind;
use warpfold_core::rows::Sequence;
use warpfold_core::statistics::{Digests, Quantiles};
use warpfold_core::{Backend, Buffer, Column, DType, Result, Segments, invalid, unsupported};

use crate::cast::cast;
use crate::copying::repeat;
use crate::derive::Derive;
use crate::dictionary::decode;
use crate::nested::{children, list_offsets, masked_fields};
use crate::quantiles::{check_shares, equal_lists, is_numeric, without_hidden_elements};
use crate::scalar::replace_nulls;
use crate::sequence::sequence;

/// A LIST of FLOAT64 for each digest, with an estimate for each of the FLOAT64 `percentiles`, which
/// run from 0 to 1. An empty or null digest gives null, and a null percentile a null element.
pub fn approx_percentile(
    backend: &dyn Backend,
    digests: &Column,
    percentiles: &Column,
) -> Result<Column> {
    if !digests.has_type_of(&no_digests()) {
        let (found, digest) = (digests.type_name(), no_digests().type_name());
        return Err(unsupported!("approxPercentile does not take {found}; it takes {digest}"));
    }
    if percentiles.dtype() != DType::FLOAT64 {
        return Err(invalid!("percentiles are {}; they must be FLOAT64", percentiles.type_name()));
    }
    let percentiles = decode(backend, percentiles)?;
    let (shares, rows) = (read_percentiles(backend, &percentiles)?, digests.rows());
    check_size(rows.saturating_mul(shares.len()), "percentiles")?;
    if rows == 0 {
        return Ok(Column::of_elements(Buffer::default(), percentiles.emptied(), None));
    }
    let Quantiles { values, validity } =
        backend.digest_quantiles(&take_apart(backend, digests)?, &shares)?;
    let mut elements = Column::fixed(DType::FLOAT64, values, None);
    if percentiles.null_count(backend)? > 0 {
        let asked = repeat(backend, &equal_lists(backend, percentiles, 1)?, rows)?;
        elements = elements.with_validity(asked.stored_children()[0].validity().cloned());
    }
    let lists = equal_lists(backend, elements, rows)?;
    without_hidden_elements(backend, &lists.with_validity(Some(validity)))
}

/// With 0 for a null.
fn read_percentiles(backend: &dyn Backend, percentiles: &Column) -> Result<Vec<f64>> {
    let zero = sequence(backend, DType::FLOAT64, Sequence::Float { first: 0.0, step: 0.0 }, 1)?;
    let mut shares = Vec::new();
    backend.download(
        replace_nulls(backend, percentiles, &zero)?.row_buffer(),
        &mut |_, chunk| {
            shares.extend_from_slice(bytemuck::cast_slice(chunk));
            Ok(())
        },
    )?;
    check_shares(&shares, "percentile")?;
    Ok(shares)
}

/// No rows of the result of TDIGEST or MERGE_TDIGEST, if it takes these values.
pub(crate) fn empty_result(values: &Column, kind: Kind) -> Option<Column> {
    let empty = no_digests();
    let takes = if kind == Kind::TDigest { is_numeric(values) } else { values.has_type_of(&empty) };
    takes.then_some(empty)
}

pub(crate) fn aggregate(
    backend: &dyn Backend,
    values: &Column,
    segments: &Segments,
    kind: Kind,
    delta: usize,
) -> Result<Column> {
    Ok(put_together(match kind {
        Kind::TDigest => {
            backend.digest(&cast(backend, values, DType::FLOAT64)?, segments, delta)?
        }
        _ => backend.merge_digests(&take_apart(backend, values)?, segments, delta)?,
    }))
}

fn no_digests() -> Column {
    let empty = Column::empty(DType::FLOAT64);
    let [means, weights, mins, maxes] = std::array::from_fn(|_| empty.clone());
    put_together(Digests { offsets: Column::empty(DType::INT32), means, weights, mins, maxes })
}

fn put_together(Digests { offsets, means, weights, mins, maxes }: Digests) -> Column {
    let centroids = Column::of_fields(means.rows(), vec![means, weights], None);
    let lists = Column::of_elements(offsets.row_buffer().clone(), centroids, None);
    Column::of_fields(mins.rows(), vec![lists, mins, maxes], None)
}

/// A null digest comes out empty.
fn take_apart(backend: &dyn Backend, digests: &Column) -> Result<Digests> {
    let fields = masked_fields(backend, digests)?;
    let lists = without_hidden_elements(backend, &fields[0])?;
    let centroids = masked_fields(backend, &children(backend, &lists)?[0])?;
    Ok(Digests {
        offsets: list_offsets(backend, &lists)?,
        means: centroids[0].clone(),
        weights: centroids[1].clone(),
        mins: fields[1].clone(),
        maxes: fields[2].clone(),
    })
}

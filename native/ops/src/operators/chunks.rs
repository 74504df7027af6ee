//! cuDF's way to sum DECIMAL128s: as four chunks of 32 bits, whose sums are then put together.

use warpfold_core::expr::{Expr, Lane, Term, Type, integer_range};
use warpfold_core::{Backend, Column, DType, Element, Result, TypeId, invalid};

use super::operand::{compute, mismatch};
use crate::evaluate::evaluate;
use crate::table_rows;

const CHUNKS: usize = 4;

fn bits_below(chunk: usize) -> Term {
    Term::literal(Lane::I32, 32 * chunk as i128)
}

/// Chunk 0 has the lowest bits.
pub fn extract_chunk(
    backend: &dyn Backend,
    column: &Column,
    to: DType,
    chunk: usize,
) -> Result<Column> {
    const CALL: &str = "extractInt32Chunk";
    if column.dtype().id() != TypeId::Decimal128 {
        return Err(mismatch(CALL, &[column.into()], "DECIMAL128"));
    }
    let (DType::INT32 | DType::UINT32, Some(element)) = (to, to.element()) else {
        return Err(invalid!("the chunk's type is {to}; use INT32 or UINT32"));
    };
    if chunk >= CHUNKS {
        return Err(invalid!("the chunk is {chunk}; use 0 to {}", CHUNKS - 1));
    }
    compute(backend, CALL, [column.into()], |[value]| {
        Ok(value.map(Type::of_dtype(to), (value.term() >> bits_below(chunk)).wrapped_to(element)))
    })
}

/// Whether each exact total passes 128 bits, and then the total, wrapped to them.
pub fn combine_chunks(backend: &dyn Backend, sums: &[Column], to: DType) -> Result<Vec<Column>> {
    if sums.len() != CHUNKS {
        return Err(invalid!("the table has {} columns; it must have {CHUNKS}", sums.len()));
    }
    table_rows(sums)?;
    if !sums.iter().all(|sum| matches!(sum.dtype(), DType::INT64 | DType::UINT64)) {
        let operands: Vec<_> = sums.iter().map(Into::into).collect();
        return Err(mismatch("combineInt64SumChunks", &operands, "INT64 or UINT64"));
    }
    if to.id() != TypeId::Decimal128 {
        return Err(invalid!("the total's type is {to}; use a DECIMAL128"));
    }
    let chunks: [_; CHUNKS] = std::array::from_fn(|at| Expr::stored(sums, at));
    let wide = |at: usize| chunks[at].term().to(Lane::I128);
    let total = (1..CHUNKS).fold(wide(0), |total, at| total + (wide(at) << bits_below(at)));
    let top = (1..CHUNKS).fold(wide(0), |lower, at| wide(at) + (lower >> bits_below(1)));
    let overflows = top.is_outside(integer_range(Element::I32));
    let results = [(Type::BOOLEAN, overflows), (Type::of_dtype(to), total)];
    evaluate(backend, sums, &results.map(|(ty, term)| Expr::strict(ty, term, &chunks.each_ref())))
}

//! APPROX_NUNIQUE: HyperLogLog++ with Spark's hash and registers.
//!
//! A value becomes an update: a register's index, above six bits of a rank. A state is a LIST of the
//! INT32 updates that fill its registers, ascending. So a small group has a small state, and states
//! are merged by folding their elements as rows are.

mod estimate;

use std::sync::Arc;

use warpfold_core::aggregation::Aggregation;
use warpfold_core::buffer::Location;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Op, Term, Type};
use warpfold_core::rows::Sequence;
use warpfold_core::statistics::{RANK_BITS, Registers, greatest_rank};
use warpfold_core::{Backend, Buffer, Column, DType, Element, Result, Segments, invalid};

use super::collect::{Segmented, no_lists_of};
use crate::derive::Derive;
use crate::dictionary::decode;
use crate::elementwise::apply;
use crate::evaluate::compute;
use crate::groups::Groups;
use crate::reading::read;
use crate::rows::{Picked, ramp};
use crate::sequence::sequence;
use crate::slice::slice;
use crate::spans::{Spans, any_row, number};

const SEED: i64 = 42;
/// Two to this power of registers stay in a core's own cache.
const MOST_CACHED_PRECISION: u32 = 18;

pub(super) fn empty_result(input: &Column, of: &Aggregation) -> Result<Option<Column>> {
    let no_states = no_lists_of(Column::empty(DType::INT32))?;
    let is_taken =
        if of.stage().takes_states() { input.has_type_of(&no_states) } else { !has_list(input) };
    let result = if of.stage().gives_state() { no_states } else { Column::empty(DType::INT64) };
    Ok(is_taken.then_some(result))
}

fn has_list(column: &Column) -> bool {
    column.dtype() == DType::LIST || column.stored_children().iter().any(has_list)
}

pub(super) fn aggregate(
    backend: &dyn Backend,
    input: &Column,
    segments: &Segments,
    of: &Aggregation,
    precision: u32,
) -> Result<Column> {
    if !of.stage().takes_states() {
        return of_updates(backend, &updates(backend, input, precision)?, segments, of, precision);
    }
    let Segmented { values, segments } = Segmented::of_elements(backend, input, segments)?;
    let is_foreign = |of: &[Expr]| {
        let (update, most) =
            (of[0].term(), Term::literal(Lane::I32, greatest_rank(precision).into()));
        let rank = update & update.like((1 << RANK_BITS) - 1);
        let beyond = update >> Term::literal(Lane::I32, (precision + RANK_BITS).into());
        !of[0].valid() | !beyond.is_zero() | most.less(&rank)
    };
    if any_row(backend, std::slice::from_ref(&values), is_foreign)? {
        return Err(invalid!(
            "a state of APPROX_NUNIQUE is not one of {} registers; use one rsd in all the stages",
            1 << precision
        ));
    }
    of_updates(backend, &values.with_validity(None), &segments, of, precision)
}

/// For each row, and as narrow as can be. That of a null is 0, which changes nothing.
fn updates(backend: &dyn Backend, values: &Column, precision: u32) -> Result<Column> {
    let dtype = if precision + RANK_BITS <= u16::BITS { DType::UINT16 } else { DType::INT32 };
    compute(backend, &[as_hashed(backend, values)?], |of| {
        Ok(Expr::of_term(Type::of_dtype(dtype), update_of(&of[0], precision)?))
    })
}

fn update_of(value: &Expr, precision: u32) -> Result<Term> {
    let hash = Expr::xxhash64(std::slice::from_ref(value), SEED)?.term().clone();
    let top = (&hash >> int(u64::BITS - precision - RANK_BITS)).to(Lane::I32);
    let rest = &hash << int(precision) | Term::literal(Lane::I64, 1 << (precision - 1));
    let rank = Term::new(Op::LeadingZeros, Lane::I32, &[&rest]) + top.like(1);
    let update = top & int(((1 << precision) - 1) << RANK_BITS) | rank;
    Ok(value.valid().select(&update, &update.like(0)))
}

fn int(value: u32) -> Term {
    Term::literal(Lane::I32, value.into())
}

/// Of a table's column, which is never arranged: an update is narrower than its value.
pub(super) fn of_groups(
    backend: &dyn Backend,
    values: &Column,
    groups: &Groups,
    of: &Aggregation,
    precision: u32,
) -> Result<Column> {
    let segments = groups.segments();
    // Dropped rows have a number too.
    let together = precision + segments.count().ilog2() + 1;
    let fit_together = together <= MOST_CACHED_PRECISION && values.rows() >> together > 0;
    if !(fit_together && groups.are_scattered() && backend.location() == Location::Host) {
        let arranged = groups.arrange(backend, &updates(backend, values, precision)?)?;
        return of_updates(backend, &arranged, &segments, of, precision);
    }
    // The groups' registers are then one table, and only those that it fills need their segments.
    let shift = precision + RANK_BITS;
    let numbered =
        compute(backend, &[as_hashed(backend, values)?, groups.numbers(backend)?], |of| {
            Ok(number(of[1].term().to(Lane::I32) << int(shift) | update_of(&of[0], precision)?))
        })?;
    let table = backend.fold_registers(&numbered, &Segments::Whole, together, true)?;
    let filled = read::<u32>(backend, &table.filled, 0)? as usize;
    let filled = slice(backend, &Column::fixed(DType::INT32, table.listed, None), 0..filled)?;
    let firsts = Segments::Offsets(ramp(backend, 0, 1 << shift, segments.count() + 1)?);
    let Picked { rows: filled, offsets } = Picked::new(backend, filled, &firsts)?;
    let kept = read::<u32>(backend, offsets.row_buffer(), segments.count())? as usize;
    let own = apply(backend, &slice(backend, &filled, 0..kept)?, DType::INT32, |update| {
        update & int((1 << shift) - 1)
    })?;
    of_updates(backend, &own, &Segments::Offsets(offsets), of, precision)
}

/// Spark hashes a decimal of up to 18 digits as a long, but a DECIMAL64 may have 19.
fn as_hashed(backend: &dyn Backend, column: &Column) -> Result<Column> {
    Ok(match (column.dtype().family(), column.dtype().element()) {
        (Family::Decimal, Some(Element::I32)) => {
            decode(backend, column)?.with_dtype(DType::decimal32(0))
        }
        (Family::Decimal, Some(Element::I64)) => decode(backend, column)?.with_dtype(DType::INT64),
        (Family::Nested, _) => {
            let fields = column.stored_children().iter().map(|field| as_hashed(backend, field));
            let fields = fields.collect::<Result<_>>()?;
            Column::of_fields(column.rows(), fields, column.validity().cloned())
        }
        _ => column.clone(),
    })
}

fn of_updates(
    backend: &dyn Backend,
    updates: &Column,
    segments: &Segments,
    of: &Aggregation,
    precision: u32,
) -> Result<Column> {
    let zeros = |dtype| {
        let zero = Sequence::Integer { first: 0, step: 0 };
        Result::Ok(sequence(backend, dtype, zero, segments.count())?.row_buffer().clone())
    };
    let gives_state = of.stage().gives_state();
    let Registers { filled, sums, listed } = match updates.rows() {
        0 => Registers {
            filled: zeros(DType::INT32)?,
            sums: zeros(DType::UINT64)?,
            listed: Buffer::default(),
        },
        _ => backend.fold_registers(updates, segments, precision, gives_state)?,
    };
    let filled = Column::fixed(DType::INT32, filled, None);
    if !gives_state {
        let table = [filled, Column::fixed(DType::UINT64, sums, None)];
        return compute(backend, &table, |of| {
            Ok(Expr::of_term(Type::LONG, estimate::of(of[0].term(), of[1].term(), precision)))
        });
    }
    let all = Spans::new(backend, segments, updates.rows())?;
    let states = Spans::of_sizes(backend, &filled)?;
    let listed = Arc::new(Column::fixed(DType::INT32, listed, None));
    let entry = |segment: &Term, place: &Term| (all.start(segment) + place).row_of(&listed);
    Ok(states.lists(states.each_place(backend, entry)?, None))
}

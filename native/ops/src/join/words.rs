//! Keys of up to 64 bits as one integer, for which tables are faster.
//!
//! Several keys become the digits of one number, each with the range that it has on the build side.
//! A probing value outside that range can match nothing, and makes the number null.
//! A group-by packs its keys by their widths instead, since it has no side whose ranges it knows.

use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::join::{JoinPlan, JoinStrategy};
use warpfold_core::{Backend, Column, DType, Result};

use crate::elementwise::apply;
use crate::evaluate::compute;

/// A direct table takes 4 bytes for each value of its span, and a bitmap a quarter of a byte. Up to
/// these many values a row, neither is larger than a hash table.
const DIRECT_SPAN_A_ROW: u128 = 4;
const BITMAP_SPAN_A_ROW: u128 = 128;
/// And up to these many in all, they fit a cache.
const CACHED_DIRECT_SPAN: u128 = 1 << 14;
const CACHED_BITMAP_SPAN: u128 = 1 << 23;
/// A bitmap this sparse is still quicker than a hash, since probing keys often come in order.
const SPARSE_SPAN_A_ROW: u128 = 512;
/// For those reasons they take at most a sixteenth of the free memory.
const FREE_BYTES_A_SLOT: u128 = 64;
const FREE_BYTES_A_BIT: u128 = 4;
const MOST_SPAN: u128 = 1 << 32;
/// A strategy that is forced takes no wider a span than this.
const MOST_FORCED_SPAN: u128 = 1 << 24;

/// The least and the greatest value, if there is any.
pub type Bounds = Option<(i64, i64)>;

fn span(bounds: Bounds) -> u128 {
    bounds.map_or(0, |(least, most)| u128::from(most.abs_diff(least)) + 1)
}

pub fn is_word(column: &Column) -> bool {
    column.dtype().element().is_some_and(|element| element.width() <= size_of::<i64>())
}

/// An INT32 or INT64 column whose rows are equal where these are as keys. Signed integers keep
/// their values.
pub fn word(backend: &dyn Backend, column: &Column) -> Result<Column> {
    let element = column.dtype().element().expect("it is a word");
    let dtype = if element.width() == size_of::<i64>() { DType::INT64 } else { DType::INT32 };
    match element.width() {
        _ if element.is_float() => {
            apply(backend, column, dtype, |of| of.normalised().reinterpreted())
        }
        ..4 => apply(backend, column, dtype, |of| of.to(Lane::I32)),
        _ => Ok(column.with_values(dtype, column.row_buffer().clone())),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Digit {
    pub bounds: Bounds,
    /// Whether a null is a value, which comes after the others.
    pub has_null: bool,
}

impl Digit {
    fn radix(self) -> u128 {
        (span(self.bounds) + u128::from(self.has_null)).max(1)
    }
}

pub fn can_pack(digits: &[Digit]) -> bool {
    let product = digits.iter().try_fold(1_u128, |all, digit| all.checked_mul(digit.radix()));
    is_packed(digits) || product.is_some_and(|product| product <= i64::MAX as u128)
}

/// Whether the one word serves as it is.
pub fn is_packed(digits: &[Digit]) -> bool {
    matches!(digits, [Digit { has_null: false, .. }])
}

pub fn pack(backend: &dyn Backend, digits: &[Digit], words: &[Column]) -> Result<Column> {
    if is_packed(digits) {
        return Ok(words[0].clone());
    }
    let literal = |value: i128| Term::literal(Lane::I64, value);
    compute(backend, words, |words| {
        let (mut number, mut valid) = (Term::constant(Lane::I64, 0), Term::boolean(true));
        for (digit, word) in digits.iter().zip(words) {
            let (least, most) = digit.bounds.unwrap_or((0, -1));
            let (least, most) = (literal(least.into()), literal(most.into()));
            let value = word.term().to(Lane::I64);
            let is_inside = least.at_most(&value) & value.at_most(&most);
            let own = word.valid().select(&(value - least), &literal(span(digit.bounds) as i128));
            number = number * literal(digit.radix() as i128) + own;
            valid = valid & word.valid().select(&is_inside, &Term::boolean(digit.has_null));
        }
        Ok(Expr::of_term(Type::LONG, number).valid_where(valid))
    })
}

/// For a word of these rows and bounds. A forced strategy that cannot take them gives way to a hash.
pub fn plan(
    free_bytes: usize,
    rows: usize,
    bounds: Bounds,
    forced: Option<JoinStrategy>,
) -> JoinPlan {
    let (rows, span, free) = (rows as u128, span(bounds), free_bytes as u128);
    let direct = CACHED_DIRECT_SPAN.min(free / FREE_BYTES_A_SLOT).max(DIRECT_SPAN_A_ROW * rows);
    let roomy = CACHED_BITMAP_SPAN.max(SPARSE_SPAN_A_ROW * rows);
    let bitmap = roomy.min(free / FREE_BYTES_A_BIT).max(BITMAP_SPAN_A_ROW * rows);
    let strategy = match forced {
        Some(strategy) if span <= MOST_FORCED_SPAN => strategy,
        _ if forced.is_some() || span > MOST_SPAN => JoinStrategy::Hash,
        _ if span <= direct => JoinStrategy::Direct,
        _ if span <= bitmap => JoinStrategy::Bitmap,
        _ => JoinStrategy::Hash,
    };
    let least = bounds.map_or(0, |(least, _)| least);
    JoinPlan { strategy, least, span: span.min(MOST_SPAN) as usize }
}

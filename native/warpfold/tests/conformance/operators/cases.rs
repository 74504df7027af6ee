//! The operations of the case files that give a row for each row, under cuDF's names.

use warpfold::{BinaryOp, Column, DateField, Engine, Limit, Operand, Result, UnaryOp};

use crate::case_file::{column, dtype, index, on_overflow, unescape};

pub const OPERATIONS: [&str; 20] = [
    "binary",
    "wrapping_binary",
    "unary",
    "wrapping_unary",
    "if_else",
    "is_not_null",
    "is_nan",
    "is_not_nan",
    "replace_nulls",
    "clamp",
    "bit_cast",
    "like",
    "starts_with",
    "ends_with",
    "contains",
    "char_lengths",
    "substring",
    "substring_by",
    "date_field",
    "chunk",
];

/// A column of the table, or a scalar such as `INT32:5`.
pub struct Argument(Column, bool);

impl Argument {
    pub fn new(engine: &Engine, table: &[Column], word: &str) -> Self {
        match word.split_once(':') {
            Some((dtype, value)) => Self(column(dtype, &[value]).upload(engine), true),
            None => Self(table[index(word)].clone(), false),
        }
    }

    pub fn operand(&self) -> Operand<'_> {
        if self.1 { Operand::Scalar(&self.0) } else { Operand::Column(&self.0) }
    }
}

pub fn execute(engine: &Engine, table: &[Column], words: &[String]) -> Result<Column> {
    use DateField::*;
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let argument = |word| Argument::new(engine, table, word);
    let at = |word| &table[index(word)];
    let text = |word: &str| unescape(word).expect(word);
    let number = |word: &&str| word.parse().expect(word);
    match words[..] {
        [name @ ("binary" | "wrapping_binary"), op, a, b, ref to @ ..] => {
            let op = *BinaryOp::ALL.iter().find(|known| known.name() == op).expect(op);
            let (a, b, to) = (argument(a), argument(b), to.first().map(|to| dtype(to)));
            engine.binary_op_with(op, [a.operand(), b.operand()], to, on_overflow(name))
        }
        [name @ ("unary" | "wrapping_unary"), op, a] => {
            let op = *UnaryOp::ALL.iter().find(|known| known.name() == op).expect(op);
            engine.unary_op_with(op, at(a), on_overflow(name))
        }
        ["if_else", condition, a, b] => {
            engine.if_else(at(condition), argument(a).operand(), argument(b).operand())
        }
        ["is_not_null", a] => engine.is_not_null(at(a)),
        ["is_nan", a] => engine.is_nan(at(a)),
        ["is_not_nan", a] => engine.is_not_nan(at(a)),
        ["replace_nulls", a, b] => engine.replace_nulls_by(at(a), at(b)),
        ["clamp", a, low, high] => engine.clamp(at(a), &argument(low).0, &argument(high).0),
        ["clamp", a, low, for_low, high, for_high] => engine.clamp(
            at(a),
            Limit { bound: &argument(low).0, replacement: &argument(for_low).0 },
            Limit { bound: &argument(high).0, replacement: &argument(for_high).0 },
        ),
        ["bit_cast", a, to] => engine.bit_cast(at(a), dtype(to)),
        ["like", a, pattern, ref escape @ ..] => {
            engine.like(at(a), pattern.trim_matches('"'), escape.concat().chars().next())
        }
        ["starts_with", a, part] => engine.starts_with(at(a), text(part)),
        ["ends_with", a, part] => engine.ends_with(at(a), text(part)),
        ["contains", a, part] => engine.string_contains(at(a), text(part)),
        ["char_lengths", a] => engine.char_lengths(at(a)),
        ["substring", a, start, ref end @ ..] => {
            engine.substring(at(a), number(&start), end.first().map(number))
        }
        ["substring_by", a, starts, ends] => engine.substring_by(at(a), at(starts), at(ends)),
        ["date_field", name, a] => {
            let is_named = |field: &_| format!("{field:?}").eq_ignore_ascii_case(name);
            let field = [Year, Month, Day, Hour, Minute, Second].into_iter().find(is_named);
            engine.date_field(at(a), field.expect(name))
        }
        ["chunk", a, to, chunk] => engine.extract_int32_chunk(at(a), dtype(to), index(chunk)),
        _ => panic!("what is {words:?}?"),
    }
}

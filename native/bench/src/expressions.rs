//! The workloads that are one expression.

use warpfold::expr::{Arithmetic, Comparison, Expr, Rules};
use warpfold::{Column, Engine, Result};

use crate::data::{Input, Key, Spelling, UNIFORM, Values};

#[derive(Clone, Copy, Debug)]
pub enum Expression {
    /// `a * (1 - b) * (1 + c)`, of [`DOUBLES`].
    Product,
    /// `b` and a long, where `a` is below this.
    Filter(u8),
    /// Whether one of the [`NAMES`] has [`WANTED`] in it.
    Like,
}

pub const DOUBLES: [Values; 3] = [Values::doubles(3), Values::doubles(14), Values::doubles(15)];
pub const NAMES: Key = Key { spelling: Spelling::Text(10), spread: UNIFORM, ids: 1_000_000 };
pub const WANTED: &str = "123";

impl Expression {
    pub const ALL: [Self; 4] = [Self::Product, Self::Filter(1), Self::Filter(50), Self::Like];

    pub fn name(self) -> String {
        match self {
            Self::Product => "expr/a_times_1_minus_b_times_1_plus_c".into(),
            Self::Filter(percent) => format!("expr/filter_two_columns_{percent}_percent"),
            Self::Like => "expr/like_contains".into(),
        }
    }

    pub fn inputs(self) -> Vec<Input> {
        match self {
            Self::Product => DOUBLES.map(Input::Values).into(),
            Self::Filter(_) => [DOUBLES[0], DOUBLES[1], Values::Longs].map(Input::Values).into(),
            Self::Like => vec![Input::Key(NAMES)],
        }
    }

    pub fn call(self, engine: &Engine, table: &[Column]) -> Result<Vec<Column>> {
        use Arithmetic::{Add, Multiply, Subtract};
        let (column, rules) = (|index| Expr::stored(table, index), &Rules::default());
        match self {
            Self::Product => {
                let factor = |op, index| Expr::double(1.0).arithmetic(op, &column(index), rules);
                let discounted = column(0).arithmetic(Multiply, &factor(Subtract, 1)?, rules)?;
                engine.evaluate(table, &[discounted.arithmetic(Multiply, &factor(Add, 2)?, rules)?])
            }
            Self::Filter(bound) => {
                let is_kept =
                    column(0).compare(Comparison::Less, &Expr::double(bound.into()), rules)?;
                engine.filter_columns(table, &is_kept, &[1, 2])
            }
            Self::Like => engine.evaluate(table, &[column(0).like(&format!("%{WANTED}%"), '\\')?]),
        }
    }
}

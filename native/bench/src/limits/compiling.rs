//! The limit on how long a new expression takes to compile.

use std::time::Instant;

use anyhow::{Result, ensure};
use warpfold::expr::Arithmetic::{Add, Divide, Multiply, Subtract};
use warpfold::expr::{Comparison, Expr, Rules, Type};
use warpfold::{DType, Engine, HostColumn, RoundMode, Settings};

use super::trial::Trial;

const MOST_MS: f64 = 500.0;

pub fn expression(trial: &mut Trial) -> Result<()> {
    let cache = tempfile::tempdir()?;
    let settings = Settings { cache_dir: Some(cache.path().into()), ..trial.settings.clone() };
    let engine = Engine::new(&settings)?;
    for ty in [Type::DOUBLE, Type::decimal(15, 2)?] {
        let column = |values: [f64; 3]| {
            engine.cast(
                &engine.upload(&HostColumn::from_values(DType::FLOAT64, &values))?,
                ty.dtype(),
            )
        };
        let names = engine.upload(&HostColumn::from_strings(["a7", "b", "c"]))?;
        let table = [column([2.0; 3])?, column([0.5, 4.0, 0.5])?, column([1.0, 1.0, 1.5])?, names];
        let start = Instant::now();
        let result = engine.evaluate(&table, &[thirty_nodes(&ty)?])?;
        let ms = start.elapsed().as_secs_f64() * 1e3;
        let got = engine.download(&engine.cast(&result[0], DType::FLOAT64)?)?.values::<f64>();
        ensure!(got == [2.0, 6.0, 1.0], "wrong answer: {got:?}");
        trial.record(format!("ms of the first call, on {ty}"), ms, MOST_MS);
    }
    Ok(())
}

/// `CASE WHEN name LIKE '%7%' AND a < 50 THEN round(a * (1 - b) * (1 + c), 2) WHEN b > c THEN
/// (a + b) / c ELSE (a - c) * 2 END`, in ANSI mode.
fn thirty_nodes(ty: &Type) -> warpfold::Result<Expr> {
    let rules = &Rules::default();
    let [a, b, c] = [(0, "a"), (1, "b"), (2, "c")].map(|(at, name)| Expr::column(at, name, ty));
    let number = |value| Expr::integer(value, &Type::INT);
    let of = |left: &Expr, op, right: &Expr| left.arithmetic(op, right, rules);
    let is_small = a.compare(Comparison::Less, &number(50)?, rules)?;
    let is_wanted = Expr::column(3, "name", &Type::STRING).like("%7%", '\\')?.and(&is_small)?;
    let discounted = of(&a, Multiply, &of(&number(1)?, Subtract, &b)?)?;
    let charge = of(&discounted, Multiply, &of(&number(1)?, Add, &c)?)?;
    let branches = [
        (is_wanted, charge.round(2, RoundMode::HalfUp, rules.mode)?),
        (b.compare(Comparison::Greater, &c, rules)?, of(&of(&a, Add, &b)?, Divide, &c)?),
    ];
    Expr::case(&branches, Some(&of(&of(&a, Subtract, &c)?, Multiply, &number(2)?)?), rules)
}

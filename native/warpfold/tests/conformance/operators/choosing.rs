//! Choosing among values of each type, and reading their bits.

use std::cmp::Ordering;

use fastrand::Rng;
use num_bigint::BigInt;
use warpfold::{BinaryOp, DType, Engine, Family, Limit, Operand};

use super::{Input, booleans, data_of, edgy_data};
use crate::nested::tree::{Tree, Type};
use crate::reference::Key;
use crate::reference::numbers::{fits, wrap};
use crate::support::{Data, Target, Value, check, one_of_each_element, sized, succeed};

fn is_true(data: &Data, row: usize) -> bool {
    data.get(row) == Some(&Value::Int(1))
}

pub fn flat(target: &Target) {
    let engine = target.engine();
    let types = [one_of_each_element(), vec![DType::BOOL8]].concat();
    for (&dtype, seed) in types.iter().flat_map(|of| (0..sized(4, 1)).map(move |seed| (of, seed))) {
        let (rng, rows) = (&mut Rng::with_seed(seed), sized(2500, 40));
        let what = |call| format!("seed {seed}, {call} of {dtype}");
        let [condition, a, b] = [DType::BOOL8, dtype, dtype].map(|of| edgy_data(rng, of, rows));
        let [then, otherwise] = [&a, &b].map(|of| Input::either(engine, rng, of.clone()));
        let [condition, a, b] = [condition, a, b].map(|of| Input::column(engine, rng, of));

        let pick = |row| {
            if is_true(&condition.data, row) { &then } else { &otherwise }.data.get(row).cloned()
        };
        let got = engine.if_else(&condition.column, then.operand(), otherwise.operand());
        check(engine, got, &data_of(dtype, (0..rows).map(pick)), None, what("ifElse"));

        let wanted =
            data_of(dtype, (0..rows).map(|row| a.data.get(row).or(b.data.get(row)).cloned()));
        check(
            engine,
            engine.replace_nulls_by(&a.column, &b.column),
            &wanted,
            None,
            what("replaceNulls"),
        );

        let each = |test: &dyn Fn(Option<&Value>) -> bool| {
            booleans((0..rows).map(|row| Some(test(a.data.get(row)))))
        };
        check(
            engine,
            engine.is_not_null(&a.column),
            &each(&|of| of.is_some()),
            None,
            what("isNotNull"),
        );
        if dtype.family() == Family::Float {
            check(
                engine,
                engine.is_nan(&a.column),
                &each(&|of| Key::of(of) == Key::Nan),
                None,
                what("isNan"),
            );
            check(
                engine,
                engine.is_not_nan(&a.column),
                &each(&|of| Key::of(of) != Key::Nan),
                None,
                what("isNotNan"),
            );
        }
        check_clamp(engine, rng, &a, &b.data, &what("clamp"));
        for &to in types.iter().filter(|to| {
            dtype != DType::STRING
                && to.element().map(|of| of.width()) == dtype.element().map(|of| of.width())
        }) {
            let wanted = a.data.map(to, |value| match to {
                DType::BOOL8 => Value::Int((value.bits() != 0).into()),
                _ => Value::from_bits(to, value.bits()),
            });
            check(
                engine,
                engine.bit_cast(&a.column, to),
                &wanted,
                Some(&a.data),
                what("bitCastTo"),
            );
        }
    }
}

fn check_clamp(engine: &Engine, rng: &mut Rng, input: &Input, limits: &Data, what: &str) {
    let valid = Data { valid: None, ..limits.clone() };
    let [low, for_low, high, for_high] =
        [limits, &valid, limits, &valid].map(|of| Input::scalar(engine, rng, of));
    let less =
        |a: Option<&Value>, b: Option<&Value>| Key::of(a) < Key::of(b) && Key::of(b) < Key::Nan;
    let clamped = input.data.map(limits.dtype, |value| match Some(value) {
        value if less(value, low.data.get(0)) => for_low.data.values[0].clone(),
        value if less(high.data.get(0), value) => for_high.data.values[0].clone(),
        _ => value.clone(),
    });
    let lower = Limit { bound: &low.column, replacement: &for_low.column };
    let upper = Limit { bound: &high.column, replacement: &for_high.column };
    check(engine, engine.clamp(&input.column, lower, upper), &clamped, Some(&input.data), what);
}

pub fn nested(target: &Target) {
    let engine = target.engine();
    let shapes = sized(&[(500, 15), (0, 0), (1, 0), (65, 100)][..], &[(40, 15)]);
    for (ty, &(rows, nulls)) in
        crate::nested::types().iter().flat_map(|ty| shapes.iter().map(move |of| (ty, of)))
    {
        let rng = &mut Rng::with_seed(rows as u64);
        let all = ty.random_rows(rng, 2 * rows + 1, nulls);
        let (a, b, one) = (&all[..rows], &all[rows..2 * rows], &all[2 * rows]);
        let [first, second, single] =
            [a, b, &all[2 * rows..]].map(|of| ty.upload(engine, rng, of, 2));
        let condition = edgy_data(rng, DType::BOOL8, rows);
        let condition = Input::column(engine, rng, condition);
        let ones = vec![one.clone(); rows];
        let sides =
            [(a, Operand::from(&first)), (b, (&second).into()), (&ones, Operand::Scalar(&single))];
        for ((x, left), (y, right)) in [(0, 1), (0, 2), (2, 1)].map(|(x, y)| (sides[x], sides[y])) {
            let wanted: Vec<_> = (0..rows)
                .map(|row| if is_true(&condition.data, row) { x } else { y }[row].clone())
                .collect();
            ty.check(engine, engine.if_else(&condition.column, left, right), &wanted, "ifElse");
            let order = || {
                x.iter().zip(y).map(|(x, y)| {
                    (x.compare(y, Ordering::Less, false), *x != Tree::Null && *y != Tree::Null)
                })
            };
            let less = booleans(order().map(|(order, is_valid)| is_valid.then_some(order.is_lt())));
            check(engine, engine.binary_op(BinaryOp::Less, left, right, None), &less, None, "LESS");
            let same = booleans(order().map(|(order, _)| Some(order.is_eq())));
            check(
                engine,
                engine.binary_op(BinaryOp::NullEquals, left, right, None),
                &same,
                None,
                "NULL_EQUALS",
            );
        }
        let wanted: Vec<_> =
            a.iter().zip(b).map(|(a, b)| if *a == Tree::Null { b } else { a }.clone()).collect();
        ty.check(engine, engine.replace_nulls_by(&first, &second), &wanted, "replaceNulls");
        let valid = booleans(a.iter().map(|row| Some(*row != Tree::Null)));
        check(engine, engine.is_not_null(&first), &valid, None, "isNotNull");
        check_elements(engine, rng, ty, rows, nulls);
    }
}

fn check_elements(engine: &Engine, rng: &mut Rng, element: &Type, rows: usize, nulls: u8) {
    let ty = element.clone().list();
    let lists = ty.random_rows(rng, rows, nulls);
    let column = ty.upload(engine, rng, &lists, 3);
    for dtype in [DType::INT32, DType::UINT64] {
        let mut indices = edgy_data(rng, dtype, rows);
        indices.values[..rows / 2].fill_with(|| Value::from_bits(dtype, rng.i128(-3..3)));
        let index = if rows == 0 { Input::column } else { Input::either }(engine, rng, indices);
        let pick = |(row, list): (usize, &Tree)| {
            let (index, parts) = (index.data.get(row)?.bits(), list.parts());
            let place = if index < 0 { index + parts.len() as i128 } else { index };
            parts.get(usize::try_from(place).ok()?).cloned()
        };
        let wanted: Vec<_> =
            lists.iter().enumerate().map(|of| pick(of).unwrap_or(Tree::Null)).collect();
        element.check(
            engine,
            engine.extract_list_element(&column, index.operand()),
            &wanted,
            "an element",
        );
    }
}

pub fn chunks(target: &Target) {
    let (engine, rng, dtype) = (target.engine(), &mut Rng::with_seed(1), DType::decimal128(-2));
    let rows = sized(3000, 40);
    let decimals = edgy_data(rng, dtype, rows);
    let decimals = Input::column(engine, rng, decimals);
    for (chunk, to) in
        [DType::UINT32, DType::INT32, DType::UINT32, DType::INT32].into_iter().enumerate()
    {
        let wanted =
            decimals.data.map(to, |value| Value::from_bits(to, value.bits() >> (32 * chunk)));
        check(
            engine,
            engine.extract_int32_chunk(&decimals.column, to, chunk),
            &wanted,
            None,
            chunk,
        );
    }
    let sums = [DType::UINT64, DType::INT64, DType::INT64, DType::INT64]
        .map(|of| edgy_data(rng, of, rows));
    let total = |row| {
        sums.iter()
            .rev()
            .try_fold(BigInt::ZERO, |total, sum| Some((total << 32) + sum.get(row)?.bits()))
    };
    let columns = sums.clone().map(|sum| Input::column(engine, rng, sum).column);
    let got = succeed(engine.combine_int64_sum_chunks(&columns, dtype), "combining");
    let overflows = booleans((0..rows).map(|row| Some(!fits(dtype, &total(row)?))));
    check(engine, Ok(got[0].clone()), &overflows, None, "the overflows");
    let totals = data_of(dtype, (0..rows).map(|row| Some(wrap(dtype, &total(row)?))));
    check(engine, Ok(got[1].clone()), &totals, None, "the totals");
}

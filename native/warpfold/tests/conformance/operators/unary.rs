//! Every unary operator.

use fastrand::Rng;
use warpfold::{DType, Family, UnaryOp};

use super::answers::check_answers;
use super::{Input, edgy_data};
use crate::reference::operators::{Answer, unary};
use crate::support::{Target, Value, Wanted, check_error, sized};

fn takes(op: UnaryOp, family: Family) -> bool {
    use UnaryOp::*;
    match family {
        Family::Integer => true,
        Family::Float | Family::Bool => !matches!(op, BitCount | BitInvert),
        Family::Decimal => matches!(op, Abs | Ceil | Floor | Rint | Not),
        Family::Duration => op == Abs,
        _ => false,
    }
}

pub fn of_types(target: &Target, types: &[DType]) {
    let (engine, rows) = (target.engine(), sized(1000, 40));
    for (&dtype, &op) in types.iter().flat_map(|of| UnaryOp::ALL.iter().map(move |op| (of, op))) {
        let rng = &mut Rng::with_seed(op as u64);
        let mut data = edgy_data(rng, dtype, rows);
        if dtype.family() == Family::Float {
            data.values[..rows / 4].fill_with(|| Value::from_float(dtype, 2.2 * rng.f64() - 1.1));
        }
        let Input { data, column, .. } = Input::column(engine, rng, data);
        let what = format!("{op:?} of {data}");
        if !takes(op, dtype.family()) {
            check_error(engine.unary_op(op, &column), "Unsupported", &format!("not {dtype}"), what);
            continue;
        }
        let answer =
            |row| data.get(row).map_or(Answer::Is(Wanted::Null), |value| unary(op, (dtype, value)));
        let to = match op {
            UnaryOp::Not => DType::BOOL8,
            UnaryOp::BitCount => DType::INT32,
            _ => dtype,
        };
        let answers: Vec<_> = (0..rows).map(answer).collect();
        check_answers(engine, (to, &answers), &[&data], &what, |rows, mode| {
            let taken = rows.map(|rows| data.take(rows.iter().copied()).upload(engine));
            engine.unary_op_with(op, taken.as_ref().unwrap_or(&column), mode)
        });
    }
}

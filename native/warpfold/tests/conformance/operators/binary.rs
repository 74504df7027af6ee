//! Every binary operator on each family of types.

use fastrand::Rng;
use warpfold::{BackendKind, BinaryOp, DType, Engine, Family, OnOverflow, Operand, TypeId};

use super::answers::check_answers;
use super::{Input, edgy_data};
use crate::reference::operators::binary;
use crate::support::{Target, check_error, sized, succeed};

const INTEGERS: [DType; 8] = [
    DType::INT8,
    DType::INT16,
    DType::INT32,
    DType::INT64,
    DType::UINT8,
    DType::UINT16,
    DType::UINT32,
    DType::UINT64,
];
const FLOATS: [DType; 2] = [DType::FLOAT32, DType::FLOAT64];

fn of_family(family: Family) -> Vec<DType> {
    // A quotient of these may need as many zeros as are allowed.
    let scales: &[_] = if family == Family::Decimal { &[0, -2, -9, -18, 2] } else { &[0] };
    let with_scales = |&id| scales.iter().filter_map(move |&scale| DType::new(id, scale).ok());
    TypeId::ALL.iter().flat_map(with_scales).filter(|of| of.family() == family).collect()
}

fn check_types(engine: &Engine, rng: &mut Rng, op: BinaryOp, types: [DType; 3]) {
    let (seed, rows) = (rng.get_seed(), sized(300, 40));
    let [a, b] = [types[0], types[1]].map(|dtype| edgy_data(rng, dtype, rows));
    let a = Input::either(engine, rng, a);
    let b = if a.is_scalar { Input::column(engine, rng, b) } else { Input::either(engine, rng, b) };
    let what = format!("seed {seed}, {op:?} of {} and {} as {}", a.data, b.data, types[2]);
    let answers: Vec<_> =
        (0..rows).map(|row| binary(op, types, a.data.get(row), b.data.get(row))).collect();
    check_answers(engine, (types[2], &answers), &[&a.data, &b.data], &what, |rows, mode| {
        let taken =
            rows.map(|rows| [&a, &b].map(|of| of.data.take(rows.iter().copied()).upload(engine)));
        let operands = taken
            .as_ref()
            .map_or([a.operand(), b.operand()], |of| of.each_ref().map(Operand::from));
        engine.binary_op_with(op, operands, Some(types[2]), mode)
    });
}

/// Each operator that takes them, on random pairs of which one is from `main`. The result has its
/// default type, or one that `to` picks instead of that.
fn check_pairs(
    target: &Target,
    main: &[DType],
    other: &[DType],
    to: impl Fn(&mut Rng, BinaryOp, DType) -> DType,
) {
    let (engine, mut checked) = (target.engine(), 0);
    // The GPU compiles a kernel or two for each.
    let pairs = sized(if engine.backend() == BackendKind::Gpu { 5 } else { 60 }, 1);
    for &op in BinaryOp::ALL {
        let rng = &mut Rng::with_seed(op as u64);
        let mut taken = Vec::new();
        for (&a, &b) in main.iter().flat_map(|a| other.iter().flat_map(move |b| [(a, b), (b, a)])) {
            taken.extend(op.default_type(a, b).map(|default| [a, b, default]));
        }
        rng.shuffle(&mut taken);
        for [a, b, default] in taken.into_iter().cycle().take(pairs) {
            let to = if rng.bool() { default } else { to(rng, op, default) };
            check_types(engine, rng, op, [a, b, to]);
            checked += 1;
        }
    }
    assert!(checked >= 10 * pairs, "only {checked} calls were checked");
}

fn any_number(rng: &mut Rng) -> DType {
    let family = rng.choice([Family::Integer, Family::Float, Family::Decimal]).unwrap();
    rng.choice(of_family(family)).unwrap()
}

pub fn integers(target: &Target) {
    check_pairs(
        target,
        &INTEGERS,
        &[&INTEGERS[..], &[DType::BOOL8]].concat(),
        |rng, op, _| match op.common_type(DType::FLOAT64, DType::FLOAT64) {
            Ok(_) => any_number(rng),
            Err(_) => rng.choice(INTEGERS).unwrap(),
        },
    );
}

pub fn floats(target: &Target) {
    let others = [DType::INT32, DType::INT64, DType::UINT64, DType::BOOL8, DType::decimal64(-2)];
    check_pairs(target, &FLOATS, &[&others[..], &FLOATS, &FLOATS].concat(), |rng, _, _| {
        any_number(rng)
    });
}

pub fn decimals(target: &Target) {
    let decimals = of_family(Family::Decimal);
    let others = [&decimals[..], &[DType::INT8, DType::INT64, DType::UINT64]].concat();
    check_pairs(target, &decimals, &others, |rng, _, _| any_number(rng));
}

pub fn times(target: &Target) {
    let times = [of_family(Family::Timestamp), of_family(Family::Duration)].concat();
    let others = [&times[..], &[DType::INT16, DType::INT64, DType::UINT64]].concat();
    check_pairs(target, &times, &others, |rng, _, default| match default.family() {
        Family::Timestamp | Family::Duration if rng.u8(..4) == 0 => DType::INT64,
        family => rng.choice(of_family(family)).unwrap(),
    });
}

pub fn others(target: &Target) {
    let types = [DType::STRING, DType::BOOL8];
    check_pairs(target, &types, &types, |_, _, default| default);
}

/// Any three types either work, on no rows too, or are refused by name.
pub fn refusals(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    let families = [Family::Timestamp, Family::Duration, Family::String, Family::Bool];
    let mut types = families.map(|family| of_family(family)[0]).to_vec();
    types.extend([DType::UINT8, DType::FLOAT32, DType::decimal32(-2)]);
    let columns: Vec<_> = types.iter().map(|&of| edgy_data(rng, of, 0).upload(engine)).collect();
    for &op in BinaryOp::ALL {
        for (a, b) in columns.iter().flat_map(|a| columns.iter().map(move |b| (a, b))) {
            let pair = format!("{} and {}", a.dtype(), b.dtype());
            let what = format!("{op:?} of {pair}");
            let default = op.default_type(a.dtype(), b.dtype());
            for &to in &types {
                match engine.binary_op_with(op, [a.into(), b.into()], Some(to), OnOverflow::Fail) {
                    Ok(column) => assert!(
                        default.is_ok() && (column.dtype(), column.rows()) == (to, 0),
                        "{what}"
                    ),
                    refusal => check_error(refusal, "Unsupported", &pair, &what),
                }
            }
            if let Ok(default) = default {
                assert_eq!(succeed(engine.binary_op(op, a, b, None), &what).dtype(), default);
            }
        }
    }
    let [one, two, three] = [1, 2, 3].map(|rows| edgy_data(rng, DType::INT32, rows).upload(engine));
    let add = |a, b| engine.binary_op_with(BinaryOp::Add, [a, b], None, OnOverflow::Fail);
    check_error(add((&two).into(), (&three).into()), "InvalidArgument", "2 and 3 rows", "lengths");
    check_error(add((&one).into(), (&three).into()), "InvalidArgument", "1 and 3 rows", "one row");
    check_error(
        add((&two).into(), Operand::Scalar(&two)),
        "InvalidArgument",
        "has 2 rows",
        "a scalar",
    );
}

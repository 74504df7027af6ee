//! Seeded random trees against the naive reference.

use std::ops::Range;

use fastrand::Rng;
use num_bigint::BigInt;
use warpfold::expr::{Expr, Mode, Type};

use super::reference::{Node, Scalar, Tree, Ty, ten_to, wrapped};
use super::sql;
use super::verify::{Answer, Check, Rows, fault_of_each_row, report};
use super::words::parse_type;
use crate::support::{Data, Target, Value, Wanted, extremes, sized, succeed};

const TYPES: [Ty; 11] = {
    use Ty::*;
    [
        Boolean,
        Integer(8),
        Integer(16),
        Integer(32),
        Integer(64),
        Decimal(7, 2),
        Decimal(18, 6),
        Decimal(25, 0),
        Decimal(38, 12),
        Double,
        Text,
    ]
};
/// Around a warp, a block, a run of the interpreter, a tile and a thread's share.
const ROW_COUNTS: [usize; 12] = [1, 31, 33, 64, 255, 257, 1023, 1025, 2049, 4097, 16_385, 70_001];
const DISTINCT_ROWS: usize = 96;
const TREES: usize = 6;

/// For each seed, some trees in one program.
pub fn together(target: &Target, seeds: Range<u64>) {
    for seed in seeds {
        let (rng, (table, checks)) = (&mut Rng::with_seed(seed), draw(seed, any_cell));
        let count = ROW_COUNTS[seed as usize % sized(ROW_COUNTS.len(), 8)];
        let picked: Vec<_> = (0..count).map(|_| rng.usize(..DISTINCT_ROWS)).collect();
        let rows = Rows::new(target.engine(), &table, picked, seed as usize % 5, |_| false);
        report(&rows.faults_together(&checks, 3));
    }
}

/// In many programs: each tree on each row, and all of them on dictionaries.
pub fn alone(target: &Target, seeds: Range<u64>) {
    let (engine, mut outcomes) = (target.engine(), [0; 3]);
    for seed in seeds {
        let (table, checks) = draw(seed, any_cell);
        let encoded = Rows::new(engine, &table, (0..DISTINCT_ROWS).rev(), 2, |_| true);
        let faults = checks.iter().filter_map(|check| fault_of_each_row(engine, &table, check));
        report(
            &faults
                .chain(encoded.fault(&checks))
                .chain(encoded.faults_together(&checks, 2))
                .collect::<Vec<_>>(),
        );
        for answer in checks.iter().flat_map(|check| &check.answers) {
            outcomes[match answer {
                Answer::Error(_) => 0,
                Answer::Value(Wanted::Null) => 1,
                Answer::Value(_) => 2,
            }] += 1;
        }
    }
    let all: usize = outcomes.iter().sum();
    assert!(
        outcomes.iter().all(|count| count * 20 > all),
        "errors, nulls and values: {outcomes:?}"
    );
}

/// The CPU guesses from the first rows that a column's values have few bits, and checks each run.
/// Here stretches of such rows precede ones at that bound, just past it, and of any size.
pub fn with_small_values(target: &Target, seeds: Range<u64>) {
    const STRETCH: usize = 2500;
    const SORTS: usize = 4;
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let (bits, sort_of) = (rng.u32(1..42), |row| row * SORTS / DISTINCT_ROWS);
        let cell = |rng: &mut Rng, ty, row| {
            let most = match ty {
                Ty::Integer(64) => i128::from(i64::MAX),
                Ty::Decimal(precision, _) => 10_i128.pow(precision) - 1,
                _ => return any_cell(rng, ty, row),
            };
            let (small, bound) = (rng.i128(-(1 << bits)..1 << bits), 8 << bits);
            let value = match sort_of(row) {
                0 => small,
                1 => rng.choice([-bound, bound - 1, small, 0]).unwrap(),
                2 => rng.choice([-bound - 1, bound, small, 1]).unwrap(),
                _ => return any_cell(rng, ty, row),
            };
            (Scalar::Exact(value.clamp(-most, most).into()), rng.u8(..10) > 0)
        };
        let (table, checks) = draw(seed, cell);
        let each = DISTINCT_ROWS / SORTS;
        let sorts = [0, 1, 2, 3, 1].into_iter().flat_map(|sort| [sort; STRETCH]);
        let picked: Vec<_> = sorts.map(|sort| sort * each + rng.usize(..each)).collect();
        let rows = Rows::new(target.engine(), &table, picked, seed as usize % 5, |_| false);
        report(&rows.faults_together(&checks, 3));
        report(&checks.iter().filter_map(|check| rows.fault_alone(check)).collect::<Vec<_>>());
    }
}

/// A value, and whether it is valid.
fn any_cell(rng: &mut Rng, ty: Ty, _row: usize) -> (Scalar, bool) {
    match (rng.u8(..10) > 0, ty, &extremes(logical(ty).dtype())[3]) {
        (false, Ty::Integer(_) | Ty::Decimal(..), &Value::Int(hidden)) => {
            (Scalar::Exact(hidden.into()), false)
        }
        (is_valid, ..) => (scalar(rng, ty), is_valid),
    }
}

/// A table with two columns of each type, and trees over it.
fn draw(
    seed: u64,
    cell: impl Fn(&mut Rng, Ty, usize) -> (Scalar, bool),
) -> (Vec<Data>, Vec<Check>) {
    let rng = &mut Rng::with_seed(seed);
    let types = [TYPES, TYPES].concat();
    let row = |row| types.iter().map(|&ty| cell(rng, ty, row)).collect();
    let cells: Vec<Vec<_>> = (0..DISTINCT_ROWS).map(row).collect();
    let seen = |(value, is_valid): &(Scalar, bool)| is_valid.then(|| value.clone());
    let rows: Vec<Vec<_>> = cells.iter().map(|row| row.iter().map(seen).collect()).collect();
    let (mut table, mut columns) = (Vec::new(), Vec::new());
    for (at, &ty) in types.iter().enumerate() {
        let (name, ty) = (format!("c{at}"), logical(ty));
        let values = cells.iter().map(|row| plain(&row[at].0));
        let valid = Some(cells.iter().map(|row| row[at].1).collect());
        table.push(Data { valid, ..Data::new(ty.dtype(), values) });
        columns.push((name.clone(), Expr::column(at, &name, &ty)));
    }
    let check = |at| {
        let (ty, mode) = (any_type(rng), if at % 3 == 0 { Mode::Legacy } else { Mode::Ansi });
        let tree = near_type(rng, ty, 3);
        let what = format!("seed {seed}: {} in {mode:?} mode", text(&tree));
        let expr = succeed(sql::parse(&text(&tree), &columns, &mode.into()), &what);
        assert_eq!(*expr.ty(), logical(tree.ty), "{what}");
        let answer = |row: &Vec<_>| match tree.evaluate(row, mode == Mode::Ansi) {
            Err(class) => Answer::Error(class.into()),
            Ok(Some(Scalar::Double(value))) if value.is_nan() => Answer::Value(Wanted::AnyNan),
            Ok(value) => Answer::Value(Wanted::of(value.as_ref().map(plain).as_ref())),
        };
        Check { what, expr, answers: rows.iter().map(answer).collect() }
    };
    (table, (0..TREES).map(check).collect())
}

fn any_type(rng: &mut Rng) -> Ty {
    rng.choice(TYPES).unwrap()
}

fn scalar(rng: &mut Rng, ty: Ty) -> Scalar {
    let (small, any) = (BigInt::from(rng.i8(-3..4)), BigInt::from(rng.i128(..)));
    let sign = if rng.bool() { 1 } else { -1 };
    Scalar::Exact(match (ty, rng.u8(..8)) {
        (Ty::Boolean, _) => rng.u8(..2).into(),
        (Ty::Integer(_), ..3) => small,
        (Ty::Integer(bits), 3) => wrapped(&((BigInt::from(1) << (bits - 1)) + small), bits),
        (Ty::Integer(bits), _) => wrapped(&any, rng.u32(1..=bits)),
        (Ty::Decimal(_, scale), ..2) => small * ten_to(scale) / 2,
        (Ty::Decimal(precision, _), 2) => (ten_to(precision) - 1) * sign,
        (Ty::Decimal(precision, _), _) => any % ten_to(rng.u32(1..=precision)),
        (Ty::Double, ..3) => {
            let edges = [0.0, 1.0, f64::NAN, f64::INFINITY, f64::MAX, 5e-324];
            return Scalar::Double(rng.choice(edges).unwrap() * f64::from(sign));
        }
        (Ty::Double, _) => return Scalar::Double(f64::from(rng.i16(..)) / f64::from(rng.u8(1..))),
        (Ty::Text, _) => {
            let length = rng.choice([0, 1, 1, 2, 3, 5, 9, 18]).unwrap();
            return Scalar::Text(
                (0..length)
                    .flat_map(|_| rng.choice(['a', 'a', 'b', ' ', 'é', '日', '😀']))
                    .collect(),
            );
        }
    })
}

fn call(ty: Ty, name: &'static str, arguments: impl Into<Vec<Tree>>) -> Tree {
    Tree { ty, node: Node::Call(name, arguments.into()) }
}

fn literal(rng: &mut Rng, ty: Ty) -> Tree {
    Tree { ty, node: Node::Literal((rng.u8(..12) > 0).then(|| scalar(rng, ty))) }
}

fn of_type(rng: &mut Rng, ty: Ty, depth: u32) -> Tree {
    let tree = near_type(rng, ty, depth);
    if tree.ty == ty { tree } else { call(ty, "cast", [tree]) }
}

/// Arithmetic on decimals gives another type than that asked for.
fn near_type(rng: &mut Rng, ty: Ty, depth: u32) -> Tree {
    if depth == 0 || depth < 3 && rng.u8(..5) == 0 {
        let index = TYPES.iter().position(|&of| of == ty).unwrap() + TYPES.len() * rng.usize(..2);
        return if rng.u8(..5) == 0 {
            literal(rng, ty)
        } else {
            Tree { ty, node: Node::Column(index) }
        };
    }
    let (other, choice, own) = (any_type(rng), rng.u8(..12), &mut rng.fork());
    let mut child = |ty| of_type(own, ty, depth - 1);
    let mut any = |names: &[&'static str]| *rng.choice(names).unwrap();
    match (ty, choice) {
        (_, 0) => call(ty, "if", [Ty::Boolean, ty, ty].map(child)),
        (_, 1) => call(ty, any(&["coalesce", "least", "greatest"]), [ty; 3].map(child)),
        (Ty::Boolean, ..5) => call(ty, any(&["and", "or"]), [ty; 2].map(child)),
        (Ty::Boolean, ..8) => call(ty, any(&["=", "<>", "<", ">=", "<=>"]), [other; 2].map(child)),
        (Ty::Boolean, 8) => call(ty, "not", [call(ty, "isnull", [child(other)])]),
        (Ty::Boolean, 9) => {
            let mut items: Vec<_> = (0..rng.usize(..14)).map(|_| literal(rng, other)).collect();
            items.insert(rng.usize(..=items.len()), child(other));
            items.insert(0, child(other));
            call(ty, "in", items)
        }
        (Ty::Boolean, 10) => {
            call(ty, any(&["startswith", "endswith", "contains"]), [Ty::Text; 2].map(child))
        }
        (Ty::Boolean, _) => {
            let pattern = (0..5).map(|_| any(&["", "%", "%", "_", "a", "é"])).collect();
            let pattern = Tree { ty: Ty::Text, node: Node::Literal(Some(Scalar::Text(pattern))) };
            call(ty, "like", [child(Ty::Text), pattern])
        }
        (Ty::Text, ..5) => call(ty, "substring", [ty, Ty::Integer(32), Ty::Integer(8)].map(child)),
        (Ty::Text, 5) => call(ty, "trim", [child(ty)]),
        (Ty::Text, _) => call(ty, any(&["btrim", "concat", "concat"]), [ty; 2].map(child)),
        (_, 2) => call(ty, any(&["negative", "abs"]), [child(ty)]),
        (Ty::Integer(32), 3) => call(ty, "length", [child(Ty::Text)]),
        (Ty::Integer(64), 3) => call(ty, "div", [ty; 2].map(child)),
        (_, 4 | 5) if is_plain_cast(other, ty) => {
            call(ty, any(&["cast", "try_cast"]), [child(other)])
        }
        _ => {
            let name = match ty {
                Ty::Double | Ty::Decimal(..) if choice > 9 => any(&["/", "/", "try_divide"]),
                _ => any(&["+", "+", "-", "*", "%", "pmod", "try_add", "try_multiply", "try_mod"]),
            };
            let other =
                if let (Ty::Decimal(..), Ty::Decimal(..)) = (ty, other) { other } else { ty };
            call(Ty::of_arithmetic(name, ty, other), name, [ty, other].map(child))
        }
    }
}

/// The casts that go through a double are left to the recorded cases.
fn is_plain_cast(from: Ty, to: Ty) -> bool {
    !matches!((from, to), (Ty::Double | Ty::Text, _) | (Ty::Decimal(19.., 1..), Ty::Integer(..64)))
}

fn type_name(ty: Ty) -> String {
    match ty {
        Ty::Boolean => "BOOLEAN".into(),
        Ty::Integer(bits) => {
            ["TINYINT", "SMALLINT", "INT", "BIGINT"][bits.ilog2() as usize - 3].into()
        }
        Ty::Decimal(precision, scale) => format!("DECIMAL({precision},{scale})"),
        Ty::Double => "DOUBLE".into(),
        Ty::Text => "STRING".into(),
    }
}

fn logical(ty: Ty) -> Type {
    parse_type(&type_name(ty)).unwrap()
}

fn plain(scalar: &Scalar) -> Value {
    match scalar {
        Scalar::Exact(value) => Value::Int(value.try_into().unwrap()),
        Scalar::Double(value) => Value::F64(value.to_bits()),
        Scalar::Text(text) => Value::Text(text.as_bytes().into()),
    }
}

/// As SQL, so that a tree that fails can become a case.
fn text(tree: &Tree) -> String {
    let ty = type_name(tree.ty);
    match (&tree.node, tree.ty) {
        (Node::Column(index), _) => format!("c{index}"),
        (Node::Literal(None), _) => format!("cast(null as {ty})"),
        (Node::Literal(Some(Scalar::Text(text))), _) => format!("'{text}'"),
        (Node::Literal(Some(Scalar::Double(value))), _) => format!("{value:?}D"),
        (Node::Literal(Some(Scalar::Exact(value))), Ty::Integer(bits)) => {
            format!("{value}{}", ["Y", "S", "", "L"][bits.ilog2() as usize - 3])
        }
        (Node::Literal(Some(Scalar::Exact(value))), Ty::Decimal(_, scale)) => {
            let digits = format!("{value:+0width$}", width = scale as usize + 2);
            let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
            format!("cast({}.{fraction} as {ty})", whole.trim_start_matches('+'))
        }
        (Node::Literal(Some(Scalar::Exact(value))), _) => value.bit(0).to_string(),
        (Node::Call(name, arguments), _) => {
            let all: Vec<_> = arguments.iter().map(text).collect();
            match *name {
                "cast" | "try_cast" => format!("{name}({} as {ty})", all[0]),
                "not" => format!("(not {})", all[0]),
                "in" => format!("({} in ({}))", all[0], all[1..].join(", ")),
                _ if sql::OPERATORS.contains(name) => format!("({} {name} {})", all[0], all[1]),
                _ => format!("{name}({})", all.join(", ")),
            }
        }
    }
}

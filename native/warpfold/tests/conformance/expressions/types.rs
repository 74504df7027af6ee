//! Each function on each type that a column can have, whether or not Spark has that type.

use fastrand::Rng;
use warpfold::expr::{Expr, Mode, Type};
use warpfold::{Column, DType, Error, Family, TypeId};

use super::sql;
use crate::support::{Nulls, Target, random_data};

const ROWS: usize = 40;
const CALLS: &str = "a + b; a - b; a * b; a / b; a div b; pmod(a, b); a < b; a <=> b; a in (b, b); \
    least(a, b); coalesce(a, b); a & b; shiftleft(a, b); power(a, b); hash(a, b); concat(a, b); \
    substring(a, b); date_add(a, b); datediff(a, b); abs(a) = b; round(a, -2) = b; floor(a) = b; \
    ceil(a, 1) = b; date_trunc('week', a) = b; timestamp_seconds(a) = b; unix_timestamp(a) = b; \
    date_part('second', a) = b; day(a) = b; unscaled_value(a) = b; normalise(a) = b";

/// A call is refused, or gives its declared type, or fails for a row. None panics.
pub fn are_taken_or_refused(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(5));
    let scales = [0, -2, -12, -38, -39, 3, i32::MIN, i32::MAX];
    let dtypes = TypeId::ALL.iter().flat_map(|&id| scales.map(|scale| DType::new(id, scale)));
    let is_flat = |dtype: &DType| dtype.element().is_some() || dtype.family() == Family::String;
    let upload = |dtype| random_data(rng, dtype, ROWS, Nulls::Percent(10)).upload(engine);
    let mut table: Vec<Column> = dtypes.flatten().filter(is_flat).map(upload).collect();
    let offsets = engine.sequence(DType::INT32, crate::support::RAMP, ROWS + 1).unwrap();
    table.push(engine.make_list(&offsets, &table[0]).unwrap());
    table.push(engine.make_struct(ROWS, &table[table.len() - 2..]).unwrap());
    table.push(engine.make_struct(ROWS, &table[..2]).unwrap());
    let mut columns: Vec<_> = (0..table.len()).map(|at| Expr::stored(&table, at)).collect();
    let micros = columns.iter().find(|of| *of.ty() == Type::TIMESTAMP_NTZ).unwrap();
    columns.push(micros.with_type(Type::TIMESTAMP));
    let mut taken = 0;
    for (a, b) in columns.iter().flat_map(|a| columns.iter().map(move |b| (a, b))) {
        let rules = rng.choice([Mode::Ansi, Mode::Legacy, Mode::Try]).unwrap().into();
        let named = [("a".into(), a.clone()), ("b".into(), b.clone())];
        let calls = CALLS.split("; ").map(|call| (call, sql::parse(call, &named, &rules)));
        for (call, built) in calls.chain([("a cast", a.cast(b.ty(), &rules))]) {
            let what = || format!("{call} of {} and {}", a.ty(), b.ty());
            match built.map(|expr| (engine.evaluate(&table, std::slice::from_ref(&expr)), expr)) {
                Ok((Ok(got), expr)) => {
                    assert_eq!(
                        (got[0].dtype(), got[0].rows()),
                        (expr.ty().dtype(), ROWS),
                        "{}",
                        what()
                    );
                    taken += 1;
                }
                Ok((Err(Error::Arithmetic(_)), _)) | Err(Error::Unsupported(_)) => {}
                Ok((Err(error), _)) | Err(error) => panic!("{}: {error:?}", what()),
            }
        }
    }
    assert!(taken > columns.len().pow(2), "only {taken} calls gave values");
}

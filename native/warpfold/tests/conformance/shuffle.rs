//! Rows reach Spark's partitions, in order, and come back whole from their records.

use fastrand::Rng;
use warpfold::shuffle::{RecordColumn, Route};
use warpfold::{Column, DType, Engine, HostColumn, Result};

use crate::nested::tree::{Tree, Type};
use crate::support::{
    Data, Nulls, Target, check, check_error, one_of_each_element, random_data, sized, succeed,
    upload_slice,
};

/// Records end to end, with their bounds.
#[derive(Clone)]
struct Records(Vec<u8>, Vec<usize>);

impl Records {
    fn of(engine: &Engine, table: &[Column], numbers: &[i32], partitions: usize) -> Self {
        let numbers = succeed(engine.upload(&HostColumn::from_values(DType::INT32, numbers)), "up");
        let arranged = succeed(engine.partition(table, Route::Numbers(&numbers), partitions), "by");
        let mut records = Self(Vec::new(), vec![0]);
        let mut take = |record: &[u8]| {
            assert_eq!(record.len() % 8, 0);
            records.0.extend(record);
            records.1.push(records.0.len());
            Ok(())
        };
        succeed(engine.write_records(&arranged, &mut take), "writing");
        records
    }

    /// The column at a node, which is moved past its children.
    fn read(&self, engine: &Engine, ty: &Type, node: &mut usize) -> Result<Column> {
        let (dtype, children) = match ty {
            Type::Flat(dtype) => (*dtype, &[][..]),
            Type::List(element) => (DType::LIST, std::slice::from_ref(&**element)),
            Type::Struct(fields) => (DType::STRUCT, &fields[..]),
        };
        let bytes = |at: usize, into: &mut [u8]| {
            into.copy_from_slice(&self.0[at..at + into.len()]);
            Ok(())
        };
        let mut column = RecordColumn::new(&bytes, &self.1, *node, dtype)?;
        *node += 1;
        let children: Vec<_> =
            children.iter().map(|of| self.read(engine, of, node)).collect::<Result<_>>()?;
        engine
            .import_parent(column.shape(), &children, &mut |part, at, to| column.fill(part, at, to))
    }
}

/// Numbers of partitions, and the rows in the order that they give.
fn routes(rng: &mut Rng, rows: usize, partitions: usize) -> (Vec<i32>, Vec<usize>) {
    let numbers: Vec<_> = (0..rows).map(|_| rng.i32(..)).collect();
    let mut order: Vec<_> = (0..rows).collect();
    order.sort_by_key(|&row| numbers[row].rem_euclid(partitions as i32));
    (numbers, order)
}

const SIZES: [(usize, usize); 5] = [(1, 7), (77, 1), (1000, 3), (3000, 256), (900, 70_000)];

pub fn flat_columns(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    for dtype in one_of_each_element() {
        for (at, (rows, partitions)) in
            SIZES.into_iter().chain([(sized(300_000, 99), 5)]).enumerate()
        {
            let nulls = [Nulls::Percent(1), Nulls::NoMask, Nulls::Percent(100)][at % 3];
            let data = random_data(rng, dtype, rows, nulls);
            let column = upload_slice(engine, &data, at * 3, at == 3);
            let (numbers, order) = routes(rng, rows, partitions);
            let records = Records::of(engine, &[column], &numbers, partitions);
            let (got, wanted) =
                (records.read(engine, &Type::Flat(dtype), &mut 0), data.take(order.into_iter()));
            check(engine, got, &wanted, None, format_args!("{rows} of {dtype} among {partitions}"));
        }
    }
}

fn nested_types() -> [Type; 3] {
    let [int, text, wide] = [DType::INT32, DType::STRING, DType::decimal128(-2)].map(Type::Flat);
    let pair = Type::Struct(vec![text.clone().list(), wide]);
    [int.clone().list().list(), Type::Struct(vec![pair.list(), int]), text]
}

pub fn nested_columns(target: &Target) {
    let (engine, rng, types) = (target.engine(), &mut Rng::with_seed(2), nested_types());
    for (at, (rows, partitions)) in SIZES.into_iter().enumerate() {
        let trees = types.each_ref().map(|ty| ty.random_rows(rng, rows, [20, 0, 95][at % 3]));
        let table: Vec<_> =
            types.iter().zip(&trees).map(|(ty, of)| ty.upload(engine, rng, of, at)).collect();
        let (numbers, order) = routes(rng, rows, partitions);
        let (records, node) = (Records::of(engine, &table, &numbers, partitions), &mut 0);
        for (ty, trees) in types.iter().zip(&trees) {
            let wanted: Vec<Tree> = order.iter().map(|&row| trees[row].clone()).collect();
            ty.check(engine, records.read(engine, ty, node), &wanted, &format!("{rows} rows"));
        }
    }
}

/// Spark's `hash(1)` is -559580957, and that of a null is the seed, 42.
pub fn spark_partitions(target: &Target) {
    let engine = target.engine();
    let keys =
        Data { valid: Some(vec![true, false, true]), ..Data::integers(DType::INT32, [1; 3]) };
    let table = [keys.upload(engine)];
    let arranged = succeed(engine.partition(&table, Route::Hash(&table), 200), "hashing");
    assert_eq!(arranged.parts, [(42, 0..1), (43, 1..3)]);
    for (route, partitions, text) in [
        (Route::Hash(&table), 0, "partitions is 0"),
        (Route::Numbers(&table[0]), 2, "without nulls"),
        (
            Route::Hash(&[Data::integers(DType::INT32, [1]).upload(engine)]),
            2,
            "the keys have 1 rows",
        ),
    ] {
        check_error(engine.partition(&table, route, partitions), "InvalidArgument", text, text);
    }
}

/// A changed byte may change a value, and otherwise gives an error. It never panics.
pub fn damaged_records(target: &Target) {
    let (engine, rng, types) = (
        &target.own_engine(|of| of.memory_limit = Some(1 << 26)),
        &mut Rng::with_seed(3),
        nested_types(),
    );
    let upload = |ty: &Type| {
        let trees = ty.random_rows(rng, 40, 20);
        ty.upload(engine, rng, &trees, 0)
    };
    let table = types.each_ref().map(upload);
    let whole = Records::of(engine, &table, &routes(rng, 40, 2).0, 2);
    let is_refused = |_: &usize| {
        let (mut records, node) = (whole.clone(), &mut 0);
        records.0[rng.usize(..whole.0.len())] ^= 1 << rng.u8(..8);
        types.iter().any(|ty| records.read(engine, ty, node).is_err())
    };
    assert!((0..sized(2000, 200)).filter(is_refused).count() > 20);
}

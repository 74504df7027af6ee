//! Lists and structs: making, moving and refusing them.

pub mod arrow;
pub mod batches;
pub mod keys;
pub mod tree;

use fastrand::Rng;
use warpfold::{
    Aggregation, BitCount, Column, DType, Engine, GroupBy, HostColumn, MAX_DEPTH, OnOverflow,
    OrderBy, RoundMode,
};

pub use self::batches::{distinct_keys, few_groups};
pub use self::keys::{
    extremes_of_structs, group_by, lists_of_each_element, many_distinct_elements, sort,
};
use self::tree::{Tree, Type};
use crate::support::{RAMP, Target, check_error, sized, succeed};

pub fn types() -> [Type; 6] {
    let [int, float, double, text] =
        [DType::INT32, DType::FLOAT32, DType::FLOAT64, DType::STRING].map(Type::Flat);
    let pair = Type::Struct(vec![double.clone(), text.clone()]);
    [
        Type::Struct(vec![pair.clone().list(), Type::Struct(vec![float, int.clone().list()])]),
        text.list().list(),
        double.list(),
        pair,
        Type::Struct(vec![]),
        Type::Struct(vec![Type::Struct(vec![]).list(), Type::Struct(vec![int])]),
    ]
}

fn for_each_column(engine: &Engine, test: impl Fn(&mut Rng, &Type, &[Tree], Column)) {
    for ty in types().iter().take(sized(usize::MAX, 1)) {
        for_columns_of(engine, ty, &test);
    }
}

/// Calls `test` with no rows, with no nulls, with some, and with only nulls. It is given the rows
/// and a column of them.
fn for_columns_of(engine: &Engine, ty: &Type, test: impl Fn(&mut Rng, &Type, &[Tree], Column)) {
    let shapes = [(700, 15, 5), (0, 0, 0), (1, 0, 3), (300, 0, 0), (65, 100, 1), (5000, 5, 0)];
    for &(rows, null_percent, margin) in sized(&shapes[..], &[(70, 15, 5)]) {
        let rng = &mut Rng::with_seed(rows as u64);
        let rows = ty.random_rows(rng, rows, null_percent);
        let column = ty.upload(engine, rng, &rows, margin);
        test(rng, ty, &rows, column);
    }
}

pub fn copying(target: &Target) {
    let engine = target.engine();
    for_each_column(engine, |rng, ty, rows, column| {
        ty.check(engine, Ok(column.clone()), rows, "a slice of a slice");
        let none = succeed(engine.slice(&column, 0..0), "no rows");
        ty.check(engine, engine.concatenate(std::slice::from_ref(&none)), &[], "no rows");

        let more = ty.random_rows(rng, 11, 0);
        let parts = [column.clone(), none, ty.upload(engine, rng, &more, 0), column.clone()];
        ty.check(engine, engine.concatenate(&parts), &[rows, &more, rows].concat(), "a join");

        for (row, value) in rows.iter().enumerate().take(4) {
            let repeated = engine.repeat(&succeed(engine.slice(&column, row..row + 1), row), 37);
            ty.check(engine, repeated, &vec![value.clone(); 37], "a repeat");
        }
        let flag = |row: &Tree| Tree::integer(DType::BOOL8, (*row == Tree::Null).into());
        let flags: Vec<_> = rows.iter().map(flag).collect();
        Type::Flat(DType::BOOL8).check(engine, engine.is_null(&column), &flags, "the nulls");
    });
}

/// Children follow their parent's slice, and make the same rows again but for its nulls.
pub fn taking_apart(target: &Target) {
    let engine = target.engine();
    for_each_column(engine, |_, ty, rows, column| {
        let children = succeed(engine.children(&column), "children");
        let remade = match ty {
            Type::List(_) => {
                let offsets = succeed(engine.list_offsets(&column), "offsets");
                let bounds = succeed(engine.download(&offsets), "offsets").values::<i32>();
                assert_eq!((bounds[0], bounds[rows.len()]), (0, children[0].rows() as i32));
                engine.make_list(&offsets, &children[0])
            }
            _ => engine.make_struct(rows.len(), &children),
        };
        let remade = Tree::rows_of(&succeed(remade.and_then(|c| engine.download(&c)), "remaking"));
        assert_eq!(remade.len(), rows.len());
        for (got, wanted) in remade.iter().zip(rows) {
            assert!(*got != Tree::Null && (got == wanted || *wanted == Tree::Null), "{ty:?}");
        }
    });
}

fn ints(engine: &Engine, values: &[i32]) -> Column {
    succeed(engine.upload(&HostColumn::from_values(DType::INT32, values)), "uploading")
}

pub fn offsets(target: &Target) {
    let engine = target.engine();
    let elements = HostColumn::from_values(DType::INT32, &[0, 1, 2, 3]);
    let dictionary = succeed(engine.dictionary_encode(&ints(engine, &[0, 1, 2, 3])), "encoding");
    let make = |offsets: &[i32]| engine.make_list(&ints(engine, offsets), &dictionary);
    let import =
        |offsets: &[i32]| engine.upload(&HostColumn::from_lists(offsets, elements.clone()));
    for (offsets, text) in [
        (&[0, 3, 2, 4][..], "list offset 2 is 2"),
        (&[-1, 4], "list offset 0 is -1"),
        (&[0, 2, 5], "last list offset is 5; there are 4 elements"),
        (&[0, i32::MAX, i32::MIN, 4], "list offset 2"),
    ] {
        check_error(make(offsets), "InvalidArgument", text, "making a list");
        check_error(import(offsets), "InvalidArgument", text, "importing a list");
    }
    check_error(import(&[1, 4]), "InvalidArgument", "offset 0 is 1", "a late start");
    check_error(import(&[0, 3]), "InvalidArgument", "offset is 3", "an early end");
    check_error(make(&[]), "InvalidArgument", "one row more", "no offsets");
    let with_null = HostColumn::from_values(DType::INT32, &[0, 4]).with_validity(|row| row == 0);
    let wide = HostColumn::from_values(DType::INT64, &[0_i64, 4]);
    for (host, text) in [(with_null, "no nulls"), (wide, "INT64")] {
        let list = engine.make_list(&succeed(engine.upload(&host), text), &dictionary);
        check_error(list, "InvalidArgument", text, "bad offsets");
    }
    let uneven = engine.upload(&HostColumn::from_fields(3, vec![elements.clone()]));
    check_error(uneven, "InvalidArgument", "field 0 has 4 rows", "a long field");

    let (ty, leaf) = (Type::Flat(DType::INT32).list(), |value| Tree::integer(DType::INT32, value));
    let wanted = [Tree::Parts(vec![]), Tree::Parts(vec![leaf(1), leaf(2)])];
    ty.check(engine, make(&[1, 1, 3]), &wanted, "part of the elements");
    ty.check(engine, make(&[2]), &[], "one offset");
}

pub fn depth_limit(target: &Target) {
    let engine = target.engine();
    let mut column = ints(engine, &[1, 0, 1]);
    let mut ty = Type::Flat(DType::INT32);
    let mut rows = [1, 0, 1].map(|value| Tree::integer(DType::INT32, value));
    let offsets = ints(engine, &[0, 1, 2, 3]);
    for depth in 0..MAX_DEPTH {
        let wrapped;
        (wrapped, ty) = match depth % sized(2, 32) {
            0 => (engine.make_list(&offsets, &column), ty.list()),
            _ => (engine.make_struct(3, &[column]), Type::Struct(vec![ty])),
        };
        column = succeed(wrapped, depth);
        rows = rows.map(|row| Tree::Parts(vec![row]));
    }
    let table = [column.clone()];
    let sorted = engine.order_by(&table, &[OrderBy::asc(0)]).map(|mut sorted| sorted.remove(0));
    ty.check(engine, sorted, &[1, 0, 2].map(|row| rows[row].clone()), "sorting");

    let deepest = succeed(engine.download(&column), "downloading");
    for too_deep in [
        engine.make_struct(3, &table),
        engine.make_list(&offsets, &column),
        engine.upload(&HostColumn::from_lists(&[0, 3], deepest)),
    ] {
        check_error(too_deep, "InvalidArgument", "nests 65 deep; the limit is 64", "wrapping");
    }
}

pub fn refusals(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let int = Type::Flat(DType::INT32);
    for (ty, name) in [(int.clone().list(), "LIST"), (Type::Struct(vec![int]), "STRUCT")] {
        let row = ty.random(rng, 0);
        let column = ty.upload(engine, rng, &[row], 0);
        let aggregate = |aggregation| {
            let aggregations = vec![(0, aggregation)];
            let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
            engine
                .group_by(std::slice::from_ref(&column), &request)
                .map(|mut g| g.columns.remove(1))
        };
        for refused in [
            engine.cast(&column, DType::INT32),
            engine.cast(&ints(engine, &[1]), column.dtype()),
            engine.round(&column, 0, RoundMode::HalfUp, OnOverflow::Wrap),
            engine.count_bits(&column, BitCount::Ones),
            engine.dictionary_encode(&column),
            engine.replace_nulls(&column, &column),
            engine.sequence(column.dtype(), RAMP, 1),
            aggregate(Aggregation::SUM),
            aggregate(Aggregation::variance(1)),
            aggregate(if name == "LIST" { Aggregation::MIN } else { Aggregation::ANY }),
        ] {
            check_error(refused, "Unsupported", name, "an operation on plain columns");
        }
    }
    // Types differ even where there is no value to show it.
    let [of_ints, of_strings] = [DType::INT32, DType::STRING]
        .map(|dtype| Type::Flat(dtype).list().upload(engine, rng, &[], 0));
    let text = "column 1 is LIST<STRING> where column 0 is LIST<INT32>";
    check_error(engine.concatenate(&[of_ints, of_strings]), "InvalidArgument", text, "joining");
    check_error(engine.list_offsets(&ints(engine, &[1])), "Unsupported", "INT32", "offsets");
}

pub fn too_many_elements(target: &Target) {
    let engine = target.engine();
    // Structs of no fields take no memory.
    let elements = succeed(engine.make_struct(1 << 30, &[]), "the elements");
    let list = succeed(engine.make_list(&ints(engine, &[0, 1 << 30]), &elements), "the list");
    let text = "2147483648 list elements";
    check_error(engine.repeat(&list, 2), "SizeOverflow", text, "repeating");
    check_error(engine.concatenate(&[list.clone(), list]), "SizeOverflow", text, "joining");
}

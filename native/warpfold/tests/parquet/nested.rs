//! Lists and structs.

use warpfold::expr::Type;
use warpfold::parquet::{Dataset, Selection};
use warpfold::{Engine, Error};

use crate::encodings::VERSIONS;
use crate::files::{Leaf, file, file_with, small_pages};
use crate::reading::{everything, field, refused, rows, rows_of, show, types};

const SCHEMA: &str = "optional group a (LIST) { repeated group list { optional group element {
    optional binary s (UTF8);
    optional group b (LIST) { repeated group list { required int32 element; } } } } }";
const ROWS: [&str; 5] =
    ["[{'x',[1,2]},null,{null,[]}]", "null", "[]", "[{'y',null}]", "[{'x',[3]},{'z',[4,5]}]"];

/// [`ROWS`], this many times over.
pub fn sample(version: usize, times: usize) -> Vec<u8> {
    let repeated = |leaf: Leaf| Leaf {
        values: std::iter::repeat_n(leaf.values, times).flatten().collect(),
        definitions: leaf.definitions.repeat(times),
        repetitions: leaf.repetitions.repeat(times),
    };
    let leaves = [
        Leaf::of_bytes(["x", "y", "x", "z"])
            .levels(&[0, 1, 1, 0, 0, 0, 0, 1], &[4, 2, 3, 0, 1, 4, 4, 4]),
        Leaf::of(&[1, 2, 3, 4, 5])
            .levels(&[0, 2, 1, 1, 0, 0, 0, 0, 1, 2], &[5, 5, 2, 4, 0, 1, 3, 5, 5, 5]),
    ];
    file_with(
        SCHEMA,
        small_pages(7).set_writer_version(VERSIONS[version]),
        &[&leaves.map(repeated)],
    )
}

pub fn lists_of_structs(engine: &Engine) {
    for version in 0..2 {
        let file = sample(version, 8);
        assert_eq!(
            types(&everything(&file).unwrap().fields),
            "a: LIST<STRUCT<s: STRING, b: LIST<INT32>>>"
        );
        assert_eq!(rows(engine, &file).unwrap(), ROWS.repeat(8));
    }
    // One list that is longer than what is decoded at once.
    let (values, mut repetitions) = ((0..10_001).collect::<Vec<i32>>(), vec![1; 10_001]);
    (repetitions[0], repetitions[10_000]) = (0, 0);
    let file = file("repeated int32 a;", &[Leaf::of(&values).levels(&repetitions, &[1; 10_001])]);
    let long = format!("{:?}", &values[..10_000]).replace(' ', "");
    assert_eq!(rows(engine, &file).unwrap(), [&long, "[10000]"]);
}

pub fn legacy_lists(engine: &Engine) {
    let leaf = Leaf::of(&[0, 5]).levels(&[0, 1, 0], &[1, 1, 0]);
    let list = |repeated| format!("required group a (LIST) {{ repeated {repeated} }}");
    for (schema, first) in [
        ("repeated int32 a;".into(), "[0,5]"),
        ("repeated group a { required int32 n; }".into(), "[{0},{5}]"),
        (list("int32 array;"), "[0,5]"),
        (list("group bag { required int32 array; }"), "[0,5]"),
        (list("group array { required int32 n; }"), "[{0},{5}]"),
        (list("group a_tuple { required int32 n; }"), "[{0},{5}]"),
    ] {
        assert_eq!(
            rows(engine, &file(&schema, std::slice::from_ref(&leaf))).unwrap(),
            [first, "[]"],
            "{schema}"
        );
    }
    let pairs =
        file(&list("group pair { required int32 n; required int32 m; }"), &[leaf.clone(), leaf]);
    assert_eq!(rows(engine, &pairs).unwrap(), ["[{0,0},{5,5}]", "[]"]);
    let leaf = Leaf::of(&[1, 2, 3]).levels(&[0, 2, 1], &[2; 3]);
    let twice = file(&list("group array (LIST) { repeated int32 array; }"), &[leaf]);
    assert_eq!(rows(engine, &twice).unwrap(), ["[[1,2],[3]]"]);
}

pub fn parts_of_structs(engine: &Engine) {
    let of = |name| Type::of_fields(vec![field(name, Type::INT)]).unwrap();
    let lacking = [field("a", Type::list_of(of("new")).unwrap())];
    let expected = ["[{null},null,{null}]", "null", "[]", "[{null}]", "[{null},{null}]"];
    assert_eq!(rows_of(engine, &sample(0, 1), &lacking).unwrap(), expected);

    let twins = "required group s { required int32 n; required int32 n; }";
    let twins = file(twins, &[Leaf::of(&[1, 2]), Leaf::of(&[8, 9])]);
    assert_eq!(rows_of(engine, &twins, &[field("s", of("n"))]).unwrap(), ["{1}", "{2}"]);
    assert_eq!(rows(engine, &twins).unwrap(), ["{1,8}", "{2,9}"]);

    let dataset = Dataset::of_bytes(sample(0, 1).into()).unwrap();
    let select = |paths: &[&str]| {
        let columns = paths.iter().map(ToString::to_string).collect();
        let request = Selection { columns, time_unit: None }.request(&dataset)?;
        Ok(show(engine, &engine.read_parquet(&dataset, &request)?.columns).remove(0))
    };
    assert_eq!(select(&["A.b"]).unwrap(), "[{[1,2]},null,{[]}]");
    assert_eq!(select(&["a.b", "a.s"]).unwrap(), "[{[1,2],'x'},null,{[],null}]");
    assert_eq!(select(&["a.b", "a"]).unwrap(), ROWS[0]);
    refused(select(&["a.c"]), Error::InvalidArgument, &["\"c\"", "[\"s\", \"b\"]"]);
}

//! Folders of files, with partitions.

use std::fs;
use std::ops::Bound::{Included, Unbounded};
use std::path::Path;

use tempfile::TempDir;
use warpfold::parquet::{Dataset, Filter, Literal, Request, Typing};
use warpfold::{Engine, Error, Result};

use crate::files::{Leaf, file, file_with, options};
use crate::reading::{refused, show, types};

fn folder(files: &[(impl AsRef<Path>, &[u8])]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

fn read(engine: &Engine, path: &Path) -> Result<(String, Vec<String>)> {
    let dataset = Dataset::open(path)?;
    let request = Request::new(dataset.fields(Typing::Spark));
    Ok((types(&request.fields), show(engine, &engine.read_parquet(&dataset, &request)?.columns)))
}

fn one_row() -> Vec<u8> {
    file("required int32 n;", &[Leaf::of(&[1])])
}

pub fn a_folder_as_spark_leaves_it(engine: &Engine) {
    let old = file(
        "required int32 n; required group s { required int32 a (DECIMAL(5,0)); }",
        &[Leaf::of(&[1]), Leaf::of(&[2])],
    );
    let grown = file(
        "required binary t (UTF8); required int64 N;
         required group s { required int32 b; required int32 a (DECIMAL(3,1)); }",
        &[Leaf::of_bytes(["x"]), Leaf::of(&[3_i64]), Leaf::of(&[4]), Leaf::of(&[5])],
    );
    let root = folder(&[
        ("_SUCCESS", b""),
        ("_temporary/0/part-9", b"junk"),
        ("year=2023/city=a%2Fb c%3D/part-0.parquet", &old),
        ("year=2023/city=a%2Fb c%3D/.part-0.parquet.crc", b"junk"),
        ("year=2023/city=a%2Fb c%3D/part-1.parquet", b""),
        ("year=2024/city=__HIVE_DEFAULT_PARTITION__/000000_0", &grown),
        ("year=2024/city=z/part-0.parquet", &file_with("required int32 n;", options(), &[])),
        ("year=2024/city=z/part-1.parquet._COPYING_", b"junk"),
    ]);
    let (fields, rows) = read(engine, root.path()).unwrap();
    let expected =
        "n: INT64, s: STRUCT<a: DECIMAL(6, 1), b: INT32>, t: STRING, year: INT32, city: STRING";
    assert_eq!(fields, expected);
    assert_eq!(rows, ["1 {20,null} null 2023 'a/b c='", "3 {5,4} 'x' 2024 null"]);

    let dataset = Dataset::open(root.path()).unwrap();
    let since = |year| Filter::Within(3, Included(Literal::Integer(year)), Unbounded);
    for (filter, expected) in
        [(since(2024), 1), (since(2025), 0), (Filter::IsNull(4), 1), (Filter::IsNull(2), 1)]
    {
        let request = Request { filter, ..Request::new(dataset.fields(Typing::Spark)) };
        assert_eq!(dataset.splits(&request).unwrap().len(), expected);
        let batch = engine.read_parquet(&dataset, &request).unwrap();
        assert_eq!((batch.rows, batch.columns[1].stored_children().len()), (expected, 2));
    }
}

pub fn partition_types(engine: &Engine) {
    let file = one_row();
    for (names, ty, values) in [
        (["-1", "007"], "INT32", ["-1", "7"]),
        (["1", "3000000000"], "INT64", ["1", "3000000000"]),
        (["1", "10000000000000000000"], "DECIMAL(20, 0)", ["1", "10000000000000000000"]),
        (["1", "2.5"], "FLOAT64", ["1", "2.5"]),
        (["1970-01-02", "2000-02-29"], "TIMESTAMP_DAYS", ["1", "11016"]),
        (
            ["1970-01-01 00%3A01%3A00.5", "1970-01-02"],
            "TIMESTAMP_MICROSECONDS with a zone",
            ["60500000", "86400000000"],
        ),
        (["1970-01-02", "1999-02-29"], "STRING", ["'1970-01-02'", "'1999-02-29'"]),
        (["1", "inf"], "STRING", ["'1'", "'inf'"]),
    ] {
        let root = folder(&names.map(|name| (format!("k={name}/part"), &file[..])));
        let expected = (format!("n: INT32, k: {ty}"), values.map(|it| format!("1 {it}")).into());
        assert_eq!(read(engine, root.path()).unwrap(), expected);
    }
}

pub fn folders_that_are_refused(engine: &Engine) {
    let (good, text) = (&one_row()[..], file("required binary n;", &[Leaf::of_bytes(["x"])]));
    let refuse = |files: &[(&str, &[u8])], words| {
        refused(read(engine, folder(files).path()), Error::File, words)
    };
    refuse(&[("_SUCCESS", b"")], &["no data file"]);
    refuse(&[("a=1/one", good), ("b=1/two", good)], &["one", "two", "partitioned by"]);
    refuse(&[("a=1/one", good), ("copy/a=1/two", good)], &["one", "two", "same folder"]);
    refuse(&[("one", good), ("two", b"this is not Parquet")], &["two", "not a Parquet file"]);
    refuse(&[("one", good), ("two", &text)], &["two", "BINARY", "INT32"]);

    let root = folder(&[("one", good)]);
    refused(read(engine, &root.path().join("absent")), Error::File, &["absent"]);
    let dataset = Dataset::open(root.path()).unwrap();
    fs::write(root.path().join("one"), &text).unwrap();
    let request = Request::new(dataset.fields(Typing::Spark));
    refused(engine.read_parquet(&dataset, &request), Error::File, &["one", "changed"]);
    fs::write(root.path().join("one"), good).unwrap();
    let same_length = fs::File::options().write(true).open(root.path().join("one")).unwrap();
    same_length.set_modified(std::time::UNIX_EPOCH).unwrap();
    refused(engine.read_parquet(&dataset, &request), Error::File, &["one", "changed"]);
}

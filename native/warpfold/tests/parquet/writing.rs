//! The writer.

use std::fs;

use warpfold::expr::Type;
use warpfold::parquet::{Compression, Typing, WriteOptions, Writer};
use warpfold::{Column, DType, Engine, Error, HostColumn, TypeId};

use crate::reading::{field, footer, refused, rows, rows_in_batches, show, types};

const ROWS: usize = 41;

fn every_type(engine: &Engine) -> Vec<Column> {
    use TypeId::*;
    let rng = &mut fastrand::Rng::with_seed(5);
    let mut fixed = |id: TypeId, scale| {
        let dtype = DType::new(id, scale).unwrap();
        let values: Vec<_> = (0..ROWS).map(|_| rng.i128(..) >> 2).collect();
        macro_rules! of {
            ($ty:ty) => {
                HostColumn::from_values(
                    dtype,
                    &values.iter().map(|&it| it as $ty).collect::<Vec<_>>(),
                )
            };
        }
        match id.element().unwrap().width() {
            1 => of!(i8),
            2 => of!(i16),
            4 => of!(i32),
            8 => of!(i64),
            _ => of!(i128),
        }
    };
    let mut columns: Vec<_> = TypeId::ALL[Int8 as usize..=TimestampNanoseconds as usize]
        .iter()
        .filter(|&&id| id != TimestampSeconds)
        .map(|&id| fixed(id, 0))
        .collect();
    columns.extend([Decimal32, Decimal64, Decimal128].map(|id| fixed(id, -2)));
    let strings = HostColumn::from_strings((0..ROWS).map(|row| "é".repeat(row % 4)));
    let offsets: Vec<_> = (0..=ROWS).map(|row| (row - usize::from(row % 3 == 1)) as i32).collect();
    let lists =
        |of: HostColumn| HostColumn::from_lists(&offsets, of.with_validity(|row| row % 4 != 1));
    let pairs = HostColumn::from_fields(ROWS, vec![lists(fixed(Int8, 0)), strings.clone()]);
    columns.extend([lists(pairs.clone()), pairs, lists(lists(strings.clone())), strings]);
    let mut columns: Vec<_> = columns
        .into_iter()
        .map(|it| engine.upload(&it.with_validity(|row| row % 5 != 2)).unwrap())
        .collect();
    columns.push(engine.dictionary_encode(columns.last().unwrap()).unwrap());
    columns.iter().map(|column| engine.slice(column, 3..ROWS).unwrap()).collect()
}

pub fn what_is_written_reads_back(engine: &Engine) {
    use Compression::*;
    let (table, folder) = (every_type(engine), tempfile::tempdir().unwrap());
    let names: Vec<_> = (0..table.len()).map(|at| format!("c{at}")).collect();
    let (fields, path) = (Writer::fields_of(&names, &table).unwrap(), folder.path().join("file"));
    for compression in [None, Snappy, Gzip, Lz4, Zstd] {
        let options = WriteOptions { compression, overwrite: true, row_group_rows: 15 };
        engine.write_parquet(&path, &fields, &table, &options).unwrap();
        let file = fs::read(&path).unwrap();
        let footer = footer(&file).unwrap();
        assert_eq!(footer.row_groups(), 3);
        let request = warpfold::parquet::Request::new(footer.fields(Typing::Cudf));
        assert_eq!(rows_in_batches(engine, &file, &request, 99).unwrap(), show(engine, &table));
    }

    let named = [Type::TIMESTAMP, Type::TIMESTAMP_NTZ, Type::BINARY, Type::decimal(7, 2).unwrap()];
    let fields: Vec<_> = names.iter().zip(named).map(|(name, ty)| field(name, ty)).collect();
    let empty: Vec<_> = fields.iter().map(|it| Column::empty(it.ty.dtype())).collect();
    let path = folder.path().join("empty");
    engine.write_parquet(&path, &fields, &empty, &WriteOptions::default()).unwrap();
    let footer = footer(&fs::read(path).unwrap()).unwrap();
    assert_eq!((types(&footer.fields(Typing::Spark)), footer.rows()), (types(&fields), 0));
}

pub fn a_file_is_whole_or_absent(engine: &Engine) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.parquet");
    let write = |ty: Type, column: HostColumn, overwrite| {
        let options = WriteOptions { overwrite, row_group_rows: 1, ..WriteOptions::default() };
        engine.write_parquet(&path, &[field("a", ty)], &[engine.upload(&column)?], &options)
    };
    let strings = |last: &[u8]| HostColumn::from_strings([b"fine", last]);
    let longs = |ty: &Type| HostColumn::from_values(ty.dtype(), &[1_i64, 100]);
    let digits = Type::decimal(2, 0).unwrap();
    refused(
        write(Type::STRING, strings(b"\xff"), false),
        Error::InvalidArgument,
        &["out.parquet", "UTF-8"],
    );
    refused(write(digits.clone(), longs(&digits), false), Error::Arithmetic, &["\"a\"", "100"]);
    refused(
        write(Type::INTERVAL, longs(&Type::INTERVAL), false),
        Error::Unsupported,
        &["DURATION"],
    );
    refused(write(Type::INT, strings(b""), false), Error::InvalidArgument, &["STRING, not INT32"]);
    let twins = [field("a", Type::INT), field("A", Type::INT)];
    let create = |path, fields| Writer::create(path, fields, &WriteOptions::default());
    refused(create(&path, &twins).map(drop), Error::InvalidArgument, &["two fields"]);
    let nowhere = folder.path().join("no/file");
    refused(create(&nowhere, &twins[..1]).map(drop), Error::File, &["file"]);
    let unfinished = create(&path, &twins[..1]).unwrap();
    assert!(!path.exists());
    drop(unfinished);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let read = || rows(engine, &fs::read(&path).unwrap()).unwrap().remove(1);
    write(Type::STRING, strings(b"first"), false).unwrap();
    refused(
        write(Type::STRING, strings(b"second"), false),
        Error::File,
        &["out.parquet", "exists"],
    );
    refused(write(Type::STRING, strings(b"\xff"), true), Error::InvalidArgument, &["UTF-8"]);
    assert_eq!(read(), "'first'");
    write(Type::BINARY, strings(b"\xff"), true).unwrap();
    assert_eq!((read().as_str(), folder.path().read_dir().unwrap().count()), (r"'\xff'", 1));
}

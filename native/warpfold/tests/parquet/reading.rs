//! Reading files as a caller with its own I/O does, and showing the rows as text.

use std::fmt::Debug;
use std::sync::Arc;

use warpfold::expr::{Field, Type};
use warpfold::parquet::{Batch, Bytes, Footer, Parsed, Request, RowGroup, Step, Typing};
use warpfold::{Column, DType, Element, Engine, Error, HostColumn, Result};

pub const NAME: &str = "some.parquet";

pub fn field(name: &str, ty: Type) -> Field {
    Field { name: name.into(), ty }
}

/// Starts from the shortest tail, so that a longer one is always asked for.
pub fn footer(file: &[u8]) -> Result<Arc<Footer>> {
    let mut start = file.len().saturating_sub(8);
    loop {
        match Footer::parse(NAME, file.len() as u64, &file[start..])? {
            Parsed::Footer(footer) => return Ok(footer),
            Parsed::Needs(range) => start = range.start as usize,
        }
    }
}

pub fn everything(file: &[u8]) -> Result<Request> {
    Ok(Request::new(footer(file)?.fields(Typing::Spark)))
}

pub fn types(fields: &[Field]) -> String {
    fields.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect::<Vec<_>>().join(", ")
}

/// With the number of bytes that were asked for after the footer.
pub fn batches(
    engine: &Engine,
    file: &[u8],
    request: &Request,
    rows: usize,
) -> Result<(Vec<Batch>, usize)> {
    let (mut batches, mut fetched) = (Vec::new(), 0);
    for group in RowGroup::select(&footer(file)?, request, &[])? {
        let mut reader = group.reader()?;
        loop {
            match engine.read_row_group(&mut reader, rows)? {
                Step::Done => break,
                Step::Batch(batch) => {
                    assert!((1..=rows).contains(&batch.rows));
                    let found = batch.columns.iter().map(|it| (it.dtype(), it.rows()));
                    assert!(found.eq(request.fields.iter().map(|it| (it.ty.dtype(), batch.rows))));
                    batches.push(batch);
                }
                Step::Needs(ranges) => {
                    let parts = ranges.iter().map(|it| &file[it.start as usize..it.end as usize]);
                    fetched += parts.clone().map(<[u8]>::len).sum::<usize>();
                    reader.supply(parts.map(Bytes::copy_from_slice).collect())?;
                }
            }
        }
    }
    Ok((batches, fetched))
}

pub fn rows_in_batches(
    engine: &Engine,
    file: &[u8],
    request: &Request,
    rows: usize,
) -> Result<Vec<String>> {
    Ok(batches(engine, file, request, rows)?
        .0
        .iter()
        .flat_map(|it| show(engine, &it.columns))
        .collect())
}

/// The same whether it is read at once, or a row and a few bytes at a time.
pub fn rows_of(engine: &Engine, file: &[u8], fields: &[Field]) -> Result<Vec<String>> {
    let request = Request::new(fields.into());
    let rows = rows_in_batches(engine, file, &request, 1 << 16)?;
    assert_eq!(rows_in_batches(engine, file, &Request { fetch_bytes: 0, ..request }, 1)?, rows);
    Ok(rows)
}

pub fn rows(engine: &Engine, file: &[u8]) -> Result<Vec<String>> {
    rows_of(engine, file, &everything(file)?.fields)
}

/// Each row's values, with spaces between them.
pub fn show(engine: &Engine, table: &[Column]) -> Vec<String> {
    let table: Vec<_> = table.iter().map(|column| engine.download(column).unwrap()).collect();
    let row = |row| table.iter().map(|it| value(it, row)).collect::<Vec<_>>().join(" ");
    (0..table.first().map_or(0, HostColumn::rows)).map(row).collect()
}

fn value(column: &HostColumn, row: usize) -> String {
    use bytemuck::pod_read_unaligned as read;
    let children = column.children();
    let joined = |values: Vec<String>| values.join(",");
    match column.dtype() {
        _ if !column.is_valid(row) => "null".into(),
        DType::STRUCT => {
            format!("{{{}}}", joined(children.iter().map(|it| value(it, row)).collect()))
        }
        DType::LIST => {
            let rows = column.element_rows(row).unwrap();
            format!("[{}]", joined(rows.map(|row| value(&children[0], row)).collect()))
        }
        dtype => match (dtype.element(), column.bytes(row).unwrap()) {
            (None, bytes) => format!("'{}'", bytes.escape_ascii()),
            (Some(Element::F32), bytes) => read::<f32>(bytes).to_string(),
            (Some(Element::F64), bytes) => read::<f64>(bytes).to_string(),
            (Some(element), bytes) => {
                let is_negative = !element.is_unsigned() && bytes[bytes.len() - 1] >= 0x80;
                let digits = bytes.iter().rev().map(|&byte| i128::from(byte));
                digits.fold(-i128::from(is_negative), |value, byte| value << 8 | byte).to_string()
            }
        },
    }
}

/// The error is of that kind, and its text has each of the words.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, kind: fn(String) -> Error, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error, kind(error.to_string()));
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}: not {words:?}");
}

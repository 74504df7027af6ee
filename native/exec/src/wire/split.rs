//! One of Hadoop's splits of a Parquet file, which is read only if Spark would read it alike.

use warpfold_core::expr::{Field, Type};
use warpfold_core::{Result, invalid};
use warpfold_parquet::{Footer, Parsed};

use super::item::{Item, unknown};
use super::types::read_schema;
use crate::plan::{SparkReader, SuppliedFile};
use crate::query::Query;

/// The file's name, length and last bytes; the split's bounds; Spark's settings; and the fields.
pub(super) fn read_split(parts: &[Item]) -> Result<Query> {
    let [name, len, Item::Bytes(tail), start, end, reader, fields @ ..] = parts else {
        return Err(unknown("source", "split", parts));
    };
    let Parsed::Footer(footer) = Footer::parse(name.text()?, len.number()?, tail)? else {
        return Err(invalid!("the last {} bytes of a file do not hold its footer", tail.len()));
    };
    let mut schema = read_schema(fields)?;
    read_reader(reader)?.check(&footer, &schema)?;
    if schema.is_empty() {
        // A table needs a column, and one that nothing uses is not read.
        schema.push(Field { name: String::new(), ty: Type::BOOLEAN });
    }
    let file = SuppliedFile { footer, range: start.number()?..end.number()? };
    Query::supplied_parquet(vec![file], &schema)
}

fn read_reader(item: &Item) -> Result<SparkReader> {
    match item.named()? {
        ("spark", [is_case_sensitive, widens, trusts_calendars]) => Ok(SparkReader {
            is_case_sensitive: is_case_sensitive.flag()?,
            widens: widens.flag()?,
            trusts_calendars: trusts_calendars.flag()?,
        }),
        (name, rest) => Err(unknown("reader", name, rest)),
    }
}

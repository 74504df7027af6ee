//! Logical schemas: the names and types of a table's columns.

use std::sync::Arc;

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Field, Type};
use warpfold_core::{Buffer, Column, DType, Error, Layout, Result, invalid};

/// A message lists no more names.
const MOST_LISTED: usize = 100;

/// The column of exactly this name, or else the only one that differs from it in case.
pub fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<usize> {
    names.clone().position(|known| known == name).or_else(|| {
        let folded = name.to_lowercase();
        let mut alike = names.enumerate().filter(|(_, known)| known.to_lowercase() == folded);
        alike.next().filter(|_| alike.next().is_none()).map(|(at, _)| at)
    })
}

pub fn find<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Result<usize> {
    position(names.clone(), name).ok_or_else(|| unknown(names, name))
}

fn unknown<'a>(mut names: impl Iterator<Item = &'a str>, name: &str) -> Error {
    let listed = names.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => invalid!("there is no column {name:?}; the columns are {listed}"),
        more => invalid!("there is no column {name:?}; the columns are {listed} and {more} more"),
    }
}

pub fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(invalid!("two columns are named {:?}; rename one", pair[0])),
        None if names.is_empty() => Err(invalid!("a table needs at least one column")),
        None => Ok(()),
    }
}

/// The type that admits whatever the column can hold. Fields are named by their places.
pub fn type_of(column: &Column) -> Result<Type> {
    let field = |(at, of): (usize, _)| Ok(Field { name: at.to_string(), ty: type_of(of)? });
    let children = column.stored_children();
    match column.dtype() {
        DType::LIST => Type::list_of(type_of(&children[0])?),
        DType::STRUCT => {
            Type::of_fields(children.iter().enumerate().map(field).collect::<Result<_>>()?)
        }
        dtype => Ok(Type::of_dtype(dtype)),
    }
}

/// A column of no rows.
pub fn empty_column(ty: &Type) -> Result<Column> {
    Ok(match (ty.dtype(), ty.element()) {
        (_, Some(element)) => {
            let elements = Arc::new(empty_column(element)?);
            let layout = Layout::List { offsets: Buffer::default(), elements, span: 0..0 };
            // SAFETY: there are no offsets.
            unsafe { Column::new(DType::LIST, 0, layout, None) }
        }
        (DType::LIST, None) => return Err(invalid!("a LIST needs the type of its elements")),
        (DType::STRUCT, _) => {
            let fields = ty.fields().iter().map(|field| empty_column(&field.ty));
            Column::of_fields(0, fields.collect::<Result<_>>()?, None)
        }
        (dtype, _) => Column::empty(dtype),
    })
}

/// Refuses columns that are not stored as the schema says.
pub fn check_columns(schema: &[Field], columns: &[Column]) -> Result<usize> {
    if schema.len() != columns.len() {
        let (found, expected) = (columns.len(), schema.len());
        return Err(invalid!("there are {found} columns where the schema has {expected}"));
    }
    for (Field { name, ty }, column) in schema.iter().zip(columns) {
        let expected = empty_column(ty)?;
        if !column.has_type_of(&expected) {
            let (found, expected) = (column.type_name(), expected.type_name());
            return Err(invalid!("column {name:?} is {found}; {ty} is stored as {expected}"));
        }
    }
    warpfold_ops::table_rows(columns)
}

/// A table of the Spark plugin's, whose dates and timestamps are plain integers, as the schema has it.
pub fn with_times(schema: &[Field], columns: &[Column]) -> Vec<Column> {
    let typed = |(at, column): (usize, &Column)| match schema.get(at).map(|field| field.ty.dtype())
    {
        Some(time)
            if time.family() == Family::Timestamp && time.element() == column.dtype().element() =>
        {
            column.with_dtype(time)
        }
        _ => column.clone(),
    };
    columns.iter().enumerate().map(typed).collect()
}

/// Short enough to head a column.
pub fn type_name(ty: &Type) -> String {
    let names = [
        (Type::DATE, "DATE"),
        (Type::TIMESTAMP, "TIMESTAMP"),
        (Type::TIMESTAMP_NTZ, "TIMESTAMP_NTZ"),
        (Type::INTERVAL, "INTERVAL"),
    ];
    let field = |field: &Field| format!("{}: {}", field.name, type_name(&field.ty));
    match (names.iter().find(|(known, _)| known == ty), ty.element()) {
        (Some((_, name)), _) => (*name).into(),
        (_, Some(element)) => format!("LIST<{}>", type_name(element)),
        _ if ty.dtype() == DType::STRUCT => {
            format!("STRUCT<{}>", ty.fields().iter().map(field).collect::<Vec<_>>().join(", "))
        }
        _ => ty.to_string(),
    }
}

//! The schema of a file that we write. Every field may be null, and lists have the standard layout.

use std::collections::HashSet;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::{Type as FileType, TypePtr};
use warpfold_core::expr::{Field, Type};
use warpfold_core::{Column, DType, Element, Result, TypeId, invalid, unsupported};

use crate::errors::{file_error, in_column};

#[derive(Clone)]
pub(super) struct Leaf {
    pub column: usize,
    /// The way down from the column: at each list or struct, which child.
    pub children: Vec<usize>,
    pub path: String,
    pub ty: Type,
}

pub(super) fn type_of(column: &Column) -> Result<Type> {
    let children = column.stored_children();
    match column.dtype() {
        DType::LIST => Type::list_of(type_of(&children[0])?),
        DType::STRUCT => {
            let field = |(at, of): (usize, _)| Ok(Field { name: at.to_string(), ty: type_of(of)? });
            Type::of_fields(children.iter().enumerate().map(field).collect::<Result<_>>()?)
        }
        dtype => Ok(Type::of_dtype(dtype)),
    }
}

pub(super) fn check(fields: &[Field], columns: &[Column]) -> Result<()> {
    fn suits(ty: &Type, column: &Column) -> bool {
        let types = || ty.element().into_iter().chain(ty.fields().iter().map(|field| &field.ty));
        let children = column.stored_children();
        ty.dtype() == column.dtype()
            && types().count() == children.len()
            && types().zip(children).all(|(ty, child)| suits(ty, child))
    }
    if fields.len() != columns.len() {
        return Err(invalid!("a batch has {} columns for {} fields", columns.len(), fields.len()));
    }
    match fields.iter().zip(columns).find(|(field, column)| !suits(&field.ty, column)) {
        Some((Field { name, ty }, column)) => {
            Err(invalid!("column {name:?} is {}, not {ty}", column.type_name()))
        }
        None => Ok(()),
    }
}

pub(super) fn of(fields: &[Field]) -> Result<(TypePtr, Vec<Leaf>)> {
    let mut leaves = Vec::new();
    let fields = group(fields, &mut |column, field| {
        let (path, ty) = (field.name.clone(), field.ty.clone());
        node(&field.name, Leaf { column, children: Vec::new(), path, ty }, &mut leaves)
    })?;
    let root = FileType::group_type_builder("schema").with_fields(fields).build();
    Ok((root.map_err(file_error)?.into(), leaves))
}

fn group(
    fields: &[Field],
    each: &mut dyn FnMut(usize, &Field) -> Result<TypePtr>,
) -> Result<Vec<TypePtr>> {
    let mut names = HashSet::new();
    if let Some(field) = fields.iter().find(|field| !names.insert(field.name.to_lowercase())) {
        return Err(invalid!("two fields are named {:?}; Spark could read neither", field.name));
    }
    if fields.is_empty() {
        return Err(invalid!("a Parquet file, and each struct in it, needs at least one field"));
    }
    fields.iter().enumerate().map(|(at, field)| each(at, field)).collect()
}

/// `here` is the way to this node, which may yet be a list or struct.
fn node(name: &str, here: Leaf, leaves: &mut Vec<Leaf>) -> Result<TypePtr> {
    let mut child = |at: usize, name: &str, ty: &Type| {
        let (children, path) =
            ([&here.children[..], &[at]].concat(), format!("{}.{name}", here.path));
        node(name, Leaf { column: here.column, children, path, ty: ty.clone() }, leaves)
    };
    let parent = FileType::group_type_builder(name).with_repetition(Repetition::OPTIONAL);
    let built = if let Some(element) = here.ty.element() {
        let repeated = FileType::group_type_builder("list").with_repetition(Repetition::REPEATED);
        let repeated = repeated.with_fields(vec![child(0, "element", element)?]).build();
        let repeated = vec![repeated.map_err(file_error)?.into()];
        parent.with_logical_type(Some(LogicalType::List)).with_fields(repeated).build()
    } else if here.ty.dtype() == DType::STRUCT {
        let fields = group(here.ty.fields(), &mut |at, field| child(at, &field.name, &field.ty));
        parent.with_fields(fields?).build()
    } else {
        let (physical, logical) = stored_as(&here.ty).map_err(|it| in_column(&here.path, it))?;
        let mut leaf = FileType::primitive_type_builder(name, physical);
        if let Some(LogicalType::Decimal(decimal)) = &logical {
            leaf = leaf.with_precision(decimal.precision).with_scale(decimal.scale);
        }
        if physical == Physical::FIXED_LEN_BYTE_ARRAY {
            leaf = leaf.with_length(size_of::<i128>() as i32);
        }
        leaves.push(here);
        leaf.with_repetition(Repetition::OPTIONAL).with_logical_type(logical).build()
    };
    Ok(built.map_err(file_error)?.into())
}

fn stored_as(ty: &Type) -> Result<(Physical, Option<LogicalType>)> {
    use TypeId::*;
    let timestamp = |unit| (Physical::INT64, Some(LogicalType::timestamp(ty.is_zoned(), unit)));
    Ok(match (ty.dtype().id(), ty.dtype().element(), ty.digits()) {
        (Bool8, ..) => (Physical::BOOLEAN, None),
        (Int32, ..) => (Physical::INT32, None),
        (Int64, ..) => (Physical::INT64, None),
        (Int8 | Int16 | UInt8 | UInt16 | UInt32 | UInt64, Some(element), _) => {
            let physical = if element == Element::U64 { Physical::INT64 } else { Physical::INT32 };
            (
                physical,
                Some(LogicalType::integer(8 * element.width() as i8, !element.is_unsigned())),
            )
        }
        (Float32, ..) => (Physical::FLOAT, None),
        (Float64, ..) => (Physical::DOUBLE, None),
        (Decimal32 | Decimal64 | Decimal128, _, Some((precision, scale))) => {
            let physical = match precision {
                ..=9 => Physical::INT32,
                10..=18 => Physical::INT64,
                _ => Physical::FIXED_LEN_BYTE_ARRAY,
            };
            (physical, Some(LogicalType::decimal(scale, precision)))
        }
        (TimestampDays, ..) => (Physical::INT32, Some(LogicalType::Date)),
        (TimestampSeconds | TimestampMilliseconds, ..) => timestamp(TimeUnit::MILLIS),
        (TimestampMicroseconds, ..) => timestamp(TimeUnit::MICROS),
        (TimestampNanoseconds, ..) => timestamp(TimeUnit::NANOS),
        (String, ..) => {
            (Physical::BYTE_ARRAY, (*ty != Type::BINARY).then_some(LogicalType::String))
        }
        (List, ..) => return Err(invalid!("a list's type must say what its elements are")),
        _ => return Err(unsupported!("Parquet has no type for {ty}; cast it to another")),
    })
}

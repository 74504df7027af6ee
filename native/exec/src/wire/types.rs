//! Types and schemas. A schema is a list of fields, and a field is a node of its name and type.

use warpfold_core::expr::{Field, Type};
use warpfold_core::{DType, MAX_DEPTH, Result, TypeId, invalid};

use super::item::{Item, unknown};

pub fn read_schema(fields: &[Item]) -> Result<Vec<Field>> {
    read_fields(fields, 0)
}

pub fn write_schema(schema: &[Field]) -> Item {
    Item::List(schema.iter().map(write_field).collect())
}

pub(super) fn read_type(item: &Item, depth: usize) -> Result<Type> {
    if depth > MAX_DEPTH {
        return Err(invalid!("a type nests deeper than the limit of {MAX_DEPTH}"));
    }
    match item.named()? {
        ("stored", [id, scale]) => {
            Ok(Type::of_dtype(DType::new(TypeId::from_id(id.number()?)?, scale.number()?)?))
        }
        ("decimal", [precision, scale]) => Type::decimal(precision.number()?, scale.number()?),
        ("binary", []) => Ok(Type::BINARY),
        ("instant", []) => Ok(Type::TIMESTAMP),
        ("list", [element]) => Type::list_of(read_type(element, depth + 1)?),
        ("struct", fields) => Type::of_fields(read_fields(fields, depth + 1)?),
        (name, rest) => Err(unknown("type", name, rest)),
    }
}

fn read_fields(fields: &[Item], depth: usize) -> Result<Vec<Field>> {
    let field = |item: &Item| match item.named()? {
        (name, [ty]) => Ok(Field { name: name.into(), ty: read_type(ty, depth)? }),
        (name, rest) => Err(unknown("field", name, rest)),
    };
    fields.iter().map(field).collect()
}

fn write_field(Field { name, ty }: &Field) -> Item {
    Item::node(name, [write_type(ty)])
}

fn write_type(ty: &Type) -> Item {
    let (dtype, pair) = (ty.dtype(), |a: i32, b: i32| [a, b].map(|of| Item::Integer(of.into())));
    match (ty.element(), ty.digits()) {
        (Some(element), _) => Item::node("list", [write_type(element)]),
        _ if dtype == DType::STRUCT => Item::node("struct", ty.fields().iter().map(write_field)),
        _ if *ty == Type::BINARY => Item::node("binary", []),
        _ if ty.is_zoned() => Item::node("instant", []),
        (_, Some((precision, scale))) if Type::decimal(precision, scale).as_ref() == Ok(ty) => {
            Item::node("decimal", pair(precision, scale))
        }
        _ => Item::node("stored", pair(dtype.id() as i32, dtype.scale())),
    }
}

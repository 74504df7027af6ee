//! Choosing columns by name, as cuDF does.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Field, Type};
use warpfold_core::{DType, Result, invalid};

use crate::dataset::Dataset;
use crate::plan::same_name;
use crate::request::Request;
use crate::schema::Typing;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// In the order wanted; none means all. `a.b` is the struct `a`, or list of structs, with its
    /// field `b`, and with any others that are named so.
    pub columns: Vec<String>,
    /// The type of every timestamp that is not a date. By default each keeps its unit.
    pub time_unit: Option<DType>,
}

impl Selection {
    /// With cuDF's types, and no dictionaries.
    pub fn request(&self, dataset: &Dataset) -> Result<Request> {
        let mut fields = dataset.fields(Typing::Cudf);
        if !self.columns.is_empty() {
            fields = select(&fields, &self.columns.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        if let Some(unit) = self.time_unit {
            if unit.family() != Family::Timestamp {
                return Err(invalid!("the time unit is {unit}; use a timestamp type"));
            }
            // A partition's value is not converted.
            for field in fields.iter_mut().filter(|field| !dataset.is_partition(&field.name)) {
                field.ty = retimed(&field.ty, unit)?;
            }
        }
        // The names are now spelled as in the file, if there is only one.
        let case_sensitive = dataset.files() == 1;
        Ok(Request { dictionaries: false, case_sensitive, ..Request::new(fields) })
    }
}

fn select(fields: &[Field], paths: &[&str]) -> Result<Vec<Field>> {
    // Each field that is named, with the paths below it; `None` for all of it.
    let mut chosen: Vec<(usize, Option<Vec<&str>>)> = Vec::new();
    for path in paths {
        let (at, below) = resolve(fields, path)?;
        match (chosen.iter_mut().find(|it| it.0 == at), below) {
            (None, _) => chosen.push((at, below.map(|below| vec![below]))),
            (Some((_, Some(paths))), Some(below)) => paths.push(below),
            (Some((_, paths)), _) => *paths = None,
        }
    }
    let field = |(at, paths): (usize, Option<Vec<_>>)| {
        let Field { name, ty } = fields[at].clone();
        Ok(Field { name, ty: paths.map_or(Ok(ty.clone()), |paths| narrowed(&ty, &paths))? })
    };
    chosen.into_iter().map(field).collect()
}

/// A name may have dots of its own, so the longest that fits is taken.
fn resolve<'a>(fields: &[Field], path: &'a str) -> Result<(usize, Option<&'a str>)> {
    let splits = path.rmatch_indices('.').map(|(dot, _)| (&path[..dot], Some(&path[dot + 1..])));
    for (name, below) in [(path, None)].into_iter().chain(splits) {
        let alike: Vec<_> =
            (0..fields.len()).filter(|&at| same_name(&fields[at].name, name)).collect();
        match (alike.iter().find(|&&at| fields[at].name == name), &alike[..]) {
            (Some(&at), _) | (None, &[at]) => return Ok((at, below)),
            (None, &[a, b, ..]) => {
                return Err(invalid!(
                    "{name:?} matches both {:?} and {:?}",
                    fields[a].name,
                    fields[b].name
                ));
            }
            (None, []) => {}
        }
    }
    let known: Vec<_> = fields.iter().map(|field| &field.name).collect();
    Err(invalid!("no column or field is named {path:?}; there are {known:?}"))
}

fn narrowed(ty: &Type, paths: &[&str]) -> Result<Type> {
    match ty.element() {
        Some(element) => Type::list_of(narrowed(element, paths)?),
        None => Type::of_fields(select(ty.fields(), paths)?),
    }
}

fn retimed(ty: &Type, unit: DType) -> Result<Type> {
    let field = |of: &Field| Ok(Field { name: of.name.clone(), ty: retimed(&of.ty, unit)? });
    match (ty.element(), ty.family()) {
        (Some(element), _) => Type::list_of(retimed(element, unit)?),
        (_, Family::Nested) => {
            Type::of_fields(ty.fields().iter().map(field).collect::<Result<_>>()?)
        }
        (_, Family::Timestamp) if *ty != Type::DATE => Ok(Type::of_dtype(unit)),
        _ => Ok(ty.clone()),
    }
}

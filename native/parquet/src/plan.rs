//! A request, matched to one file's columns.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Type as Physical;
use warpfold_core::expr::{Field, Type};
use warpfold_core::{DType, Result, invalid, unsupported};

use crate::convert::{Calendar, Conversion};
use crate::errors::{file_error, in_column};
use crate::footer::Footer;
use crate::request::{Filter, Literal, Request};
use crate::schema::{Levels, Meaning, Node, Shape, Typing};
use crate::values::width_of;

#[derive(Debug)]
pub(crate) struct Plan {
    pub footer: Arc<Footer>,
    /// One for each wanted field.
    pub columns: Vec<Reading>,
    pub leaves: Vec<Arc<LeafPlan>>,
    /// For each wanted field, its places among the leaves.
    pub spans: Vec<Range<usize>>,
    pub filter: Filter,
    pub fetch_bytes: usize,
}

/// A number is a place in [`Plan::leaves`]. That of a list or struct has its levels.
#[derive(Debug)]
pub(crate) enum Reading {
    Constant(Type, Option<Literal>),
    Leaf(usize),
    List(usize, Levels, Box<Reading>),
    Struct(usize, Levels, Vec<Reading>),
}

#[derive(Debug)]
pub(crate) struct LeafPlan {
    /// Among the file's leaves.
    pub index: usize,
    pub path: String,
    pub physical: Physical,
    pub width: Option<usize>,
    pub levels: Levels,
    /// `None` if only its levels are wanted.
    pub conversion: Option<Conversion>,
    pub keeps_dictionary: bool,
}

/// In any case. As in Java, the lower case of a sigma depends on whether it ends a word.
pub fn same_name(a: &str, b: &str) -> bool {
    match a.is_ascii() && b.is_ascii() {
        true => a.eq_ignore_ascii_case(b),
        false => a.to_lowercase() == b.to_lowercase(),
    }
}

impl Plan {
    pub fn new(
        footer: &Arc<Footer>,
        request: &Request,
        constants: &[(usize, Option<Literal>)],
    ) -> Result<Self> {
        check(&request.filter, request.fields.len())?;
        let mut planner = Planner { footer, request, leaves: Vec::new() };
        let (mut columns, mut spans) = (Vec::new(), Vec::new());
        for (at, field) in request.fields.iter().enumerate() {
            let first = planner.leaves.len();
            columns.push(match constants.iter().find(|it| it.0 == at) {
                Some((_, value)) => Reading::Constant(field.ty.clone(), value.clone()),
                None => planner.field(&footer.columns, &request.fields, at, None)?,
            });
            spans.push(first..planner.leaves.len());
        }
        Ok(Self {
            columns,
            spans,
            leaves: planner.leaves,
            footer: Arc::clone(footer),
            filter: request.filter.clone(),
            fetch_bytes: request.fetch_bytes,
        })
    }
}

fn check(filter: &Filter, fields: usize) -> Result<()> {
    match filter {
        Filter::All(parts) | Filter::Any(parts) => {
            parts.iter().try_for_each(|it| check(it, fields))
        }
        Filter::IsNull(at) | Filter::IsNotNull(at) | Filter::Within(at, ..) if *at >= fields => {
            Err(invalid!("the filter is on field {at}, but there are {fields}"))
        }
        _ => Ok(()),
    }
}

struct Planner<'a> {
    footer: &'a Footer,
    request: &'a Request,
    leaves: Vec<Arc<LeafPlan>>,
}

impl Planner<'_> {
    fn field(
        &mut self,
        nodes: &[Node],
        fields: &[Field],
        at: usize,
        parent: Option<&str>,
    ) -> Result<Reading> {
        let field = &fields[at];
        let path = parent.map_or_else(|| field.name.clone(), |of| format!("{of}.{}", field.name));
        let matches = |node: &&Node| match self.request.case_sensitive {
            true => node.name == field.name,
            false => same_name(&node.name, &field.name),
        };
        let found: Vec<_> = nodes.iter().filter(matches).collect();
        let Some(first) = found.first() else {
            return Ok(Reading::Constant(field.ty.clone(), None));
        };
        if let Some(other) = found.iter().find(|other| other.name != first.name) {
            let both = format!("both {:?} and {:?} match it", first.name, other.name);
            return Err(in_column(&path, file_error(both)));
        }
        // Fields of the very same name are matched in order.
        let earlier = fields[..at].iter().filter(|other| other.name == field.name).count();
        self.node(found.get(earlier).unwrap_or(first), &field.ty, &path, parent.is_none())
    }

    fn node(&mut self, node: &Node, ty: &Type, path: &str, is_top: bool) -> Result<Reading> {
        let first = self.leaves.len();
        let mismatch = || {
            let found = node.field(Typing::Spark).ty;
            in_column(path, file_error(format!("it is {found}, which cannot be read as {ty}")))
        };
        let reading = match (&node.shape, ty.element()) {
            (Shape::Refused(what), _) => {
                return Err(in_column(path, unsupported!("{what} is not supported")));
            }
            (Shape::Leaf(Meaning::Nothing), _) => return Ok(Reading::Constant(ty.clone(), None)),
            (&Shape::Leaf(meaning), _) => {
                let schema = self.footer.metadata.file_metadata().schema_descr();
                let physical = schema.column(node.leaf).physical_type();
                let conversion = Conversion::new(meaning, physical, self.calendar(meaning), ty);
                self.add_leaf(node.leaf, path, Some(conversion.ok_or_else(mismatch)?), is_top)?;
                Reading::Leaf(first)
            }
            (Shape::List(element), Some(ty)) => {
                Reading::List(first, node.levels, self.node(element, ty, path, false)?.into())
            }
            (Shape::Struct(nodes), _) if ty.dtype() == DType::STRUCT => {
                let fields =
                    (0..ty.fields().len()).map(|at| self.field(nodes, ty.fields(), at, Some(path)));
                Reading::Struct(first, node.levels, fields.collect::<Result<_>>()?)
            }
            _ => return Err(mismatch()),
        };
        // With no wanted value below it, a list or struct still has nulls and lengths.
        if self.leaves.len() == first {
            self.add_leaf(node.leaf, path, None, false)?;
        }
        Ok(reading)
    }

    fn add_leaf(
        &mut self,
        index: usize,
        path: &str,
        conversion: Option<Conversion>,
        is_top: bool,
    ) -> Result<()> {
        if self.footer.encrypted.contains(&index) {
            return Err(in_column(path, unsupported!("encryption is not supported")));
        }
        let column = self.footer.metadata.file_metadata().schema_descr().column(index);
        let is_string = conversion.as_ref().is_some_and(|it| it.dtype() == DType::STRING);
        self.leaves.push(Arc::new(LeafPlan {
            index,
            path: path.into(),
            physical: column.physical_type(),
            width: width_of(&column),
            levels: Levels {
                repetition: column.max_rep_level() as u8,
                present: column.repeated_ancestor_def_level() as u8,
                valid: column.max_def_level() as u8,
            },
            conversion,
            keeps_dictionary: is_top && is_string && self.request.dictionaries,
        }));
        Ok(())
    }

    /// Spark wrote the hybrid calendar until 3.0, or 3.1 for INT96, and since then says if it does.
    fn calendar(&self, meaning: Meaning) -> Calendar {
        let property = |key| self.footer.property(&format!("org.apache.spark.{key}"));
        let (since, marker) = match meaning {
            Meaning::Date | Meaning::Timestamp { zoned: true, .. } => ([3, 0], "legacyDateTime"),
            Meaning::Int96 => ([3, 1], "legacyINT96"),
            _ => return Calendar::Gregorian,
        };
        let is_old =
            |version: &str| version.split('.').map_while(|it| it.parse::<u32>().ok()).lt(since);
        if !property("version").is_some_and(|it| is_old(it) || property(marker).is_some()) {
            return Calendar::Gregorian;
        }
        let zone = property("timeZone").unwrap_or(&self.request.time_zone);
        let is_utc = matches!(zone.trim_start_matches("Etc/"), "UTC" | "GMT" | "Z" | "+00:00");
        Calendar::Hybrid((meaning != Meaning::Date && !is_utc).then(|| zone.into()))
    }
}

//! Giving terms the columns that they read.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use warpfold_core::buffer::Location;
use warpfold_core::expr::{Lane, Op, Source, Table, Term, rewrite};
use warpfold_core::{Backend, Column, DType, Layout, Result, invalid};

use super::hoist::{Dictionary, hoist};
use crate::derive;

pub(super) struct Bound {
    /// For each root.
    pub terms: Vec<Term>,
    /// For each root, whether it is true for every row because inputs have no masks.
    pub always_true: Vec<bool>,
}

impl Bound {
    pub fn new(backend: &dyn Backend, table: &[Column], roots: &[Term]) -> Result<Self> {
        let mut binder = Binder {
            table,
            tables: upload_tables(backend, roots)?,
            columns: HashMap::new(),
            dictionaries: Vec::new(),
            reads_mask: false,
        };
        let mut terms = rewrite(roots, |term, operands| binder.bind(term, &operands, false))?;
        let always_true = terms.iter().map(|term| term.as_constant() == Some(1)).collect();
        // A device compiles each program, so it gets only two: one for no masks, and one for any.
        if binder.reads_mask && backend.location() != Location::Host {
            terms = rewrite(roots, |term, operands| binder.bind(term, &operands, true))?;
        }
        Ok(Self {
            terms: hoist(backend, terms, &binder.dictionaries, table[0].rows())?,
            always_true,
        })
    }
}

/// What has a column's mask, and its value if it is flat.
type Input = (Arc<Column>, Option<Term>);

struct Binder<'a> {
    table: &'a [Column],
    /// By their addresses.
    tables: HashMap<usize, Arc<Column>>,
    /// By their paths.
    columns: HashMap<Arc<[usize]>, Input>,
    dictionaries: Vec<Dictionary>,
    reads_mask: bool,
}

impl Binder<'_> {
    fn bind(&mut self, term: &Term, operands: &[Term], keeps_masks: bool) -> Result<Term> {
        let operands: Vec<_> = operands.iter().collect();
        let reading =
            |column| Term::reading(Source::Column(column), term.op(), term.lane(), &operands);
        match term.source() {
            Some(Source::Table(table)) => {
                Ok(reading(self.tables[&Arc::as_ptr(table).addr()].clone()))
            }
            Some(Source::Path(path, dtype)) => {
                let column = column_at(self.table, path, *dtype)?;
                let (masked, value) = self
                    .columns
                    .entry(path.clone())
                    .or_insert_with(|| read(column, &mut self.dictionaries));
                if term.op() == Op::Value {
                    return Ok(value.clone().expect("it is flat"));
                }
                let has_mask = masked.validity().is_some();
                self.reads_mask |= has_mask;
                Ok(if has_mask || keeps_masks {
                    reading(masked.clone())
                } else {
                    Term::boolean(true)
                })
            }
            _ => Ok(term.with_operands(&operands)),
        }
    }
}

fn read(column: &Column, dictionaries: &mut Vec<Dictionary>) -> Input {
    let (lane, parts) = (Lane::of(column.dtype()), derive::parts(column));
    let (Some((indices, values)), Some(lane)) = (parts, lane) else {
        let column = Arc::new(column.clone());
        return (column.clone(), lane.map(|_| Term::value_of(&column)));
    };
    let indices = Arc::new(indices);
    if values.rows() == 0 {
        return (indices, Some(Term::constant(lane, 0)));
    }
    let dictionary = Dictionary::new(Term::value_of(&indices), values);
    let value = dictionary.value.clone();
    dictionaries.push(dictionary);
    (indices, Some(value))
}

pub(super) fn column_at<'a>(
    table: &'a [Column],
    path: &[usize],
    dtype: DType,
) -> Result<&'a Column> {
    let top = crate::column_at(table, path[0], "an expression's")?;
    let field = |column: &'a Column, &at: &usize| {
        column.stored_children().get(at).filter(|_| column.dtype() == DType::STRUCT)
    };
    path[1..].iter().try_fold(top, field).filter(|column| column.dtype() == dtype).ok_or_else(
        || {
            let part = if path.len() > 1 { "a struct with a field of " } else { "" };
            invalid!(
                "column {} is {}; the expression takes it for {part}{dtype}",
                path[0],
                top.type_name()
            )
        },
    )
}

/// Puts them all in the backend with one transfer.
fn upload_tables(backend: &dyn Backend, roots: &[Term]) -> Result<HashMap<usize, Arc<Column>>> {
    let (mut bytes, mut placed) = (Vec::<u8>::new(), HashMap::new());
    let mut append = |part: &[u8]| {
        bytes.resize(bytes.len().next_multiple_of(size_of::<i128>()), 0);
        bytes.extend(part);
        (bytes.len() - part.len(), part.len())
    };
    rewrite(roots, |term, _| {
        if let Some(Source::Table(table)) = term.source() {
            let Table { dtype, values, offsets } = &**table;
            let place = || (*dtype, append(values), append(bytemuck::cast_slice(offsets)));
            placed.entry(Arc::as_ptr(table).addr()).or_insert_with(place);
        }
        Ok(())
    })?;
    if placed.is_empty() {
        return Ok(HashMap::new());
    }
    let buffer = backend.upload(bytes.len(), &mut |at, chunk| {
        chunk.copy_from_slice(&bytes[at..][..chunk.len()]);
        Ok(())
    })?;
    let column = |dtype, values: (usize, usize), offsets: (usize, usize)| {
        let [bytes, offsets] = [values, offsets].map(|(start, len)| buffer.slice(start, len));
        if dtype != DType::STRING {
            return Column::fixed(dtype, bytes, None);
        }
        let rows = offsets.len() / size_of::<i32>() - 1;
        // SAFETY: a table's offsets ascend from 0 to the end of its values.
        unsafe {
            Column::new(dtype, rows, Layout::Strings { offsets, span: 0..bytes.len(), bytes }, None)
        }
    };
    Ok(placed
        .into_iter()
        .map(|(id, (dtype, values, offsets))| (id, column(dtype, values, offsets).into()))
        .collect())
}

//! Columns with names and logical types, and how they print.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use warpfold_core::dtype::Family;
use warpfold_core::expr::Field;
use warpfold_core::{Backend, Column, DType, Layout, Result, invalid};
use warpfold_ops::slice::slice;
use warpfold_ops::transfer::{Part, export};

use crate::schema::{check_columns, check_names, find, type_name, type_of};
use crate::value::{Value, read};

/// A longer table prints half as many rows from each end.
const MOST_ROWS: usize = 20;
const MOST_CHARACTERS: usize = 48;

/// What a query reads or gives. Cloning it shares its data.
#[derive(Clone)]
pub struct NamedTable {
    backend: Arc<dyn Backend>,
    schema: Vec<Field>,
    columns: Vec<Column>,
}

impl NamedTable {
    /// Each column has the type that admits whatever it can hold.
    pub fn new(backend: Arc<dyn Backend>, columns: Vec<(String, Column)>) -> Result<Self> {
        let field = |(name, of): &(String, _)| Ok(Field { name: name.clone(), ty: type_of(of)? });
        let schema = columns.iter().map(field).collect::<Result<_>>()?;
        Self::with_schema(backend, schema, columns.into_iter().map(|(_, of)| of).collect())
    }

    pub fn with_schema(
        backend: Arc<dyn Backend>,
        schema: Vec<Field>,
        columns: Vec<Column>,
    ) -> Result<Self> {
        check_names(schema.iter().map(|field| &*field.name))?;
        check_columns(&schema, &columns)?;
        check_location(&*backend, &columns)?;
        Ok(Self { backend, schema, columns })
    }

    pub fn schema(&self) -> &[Field] {
        &self.schema
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[find(self.schema.iter().map(|field| &*field.name), name)?])
    }

    pub fn row_count(&self) -> usize {
        self.columns[0].rows()
    }

    /// For each column that is a dictionary of strings, the bytes of the longest; 0 for the others.
    pub fn longest_entries(&self) -> Result<Vec<usize>> {
        let longest = |column: &Column| {
            let (Layout::Dictionary { values, .. }, DType::STRING) =
                (column.layout(), column.dtype())
            else {
                return Ok(0);
            };
            let mut offsets = Vec::new();
            export(&*self.backend, values, &mut |part, _, chunk| {
                offsets.extend_from_slice(if part == Part::Offsets { chunk } else { &[] });
                Ok(())
            })?;
            let offsets: Vec<u32> = bytemuck::pod_collect_to_vec(&offsets);
            Ok(offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) as usize)
        };
        let outcome = self.columns.iter().map(longest).collect();
        self.backend.wait().and(outcome)
    }

    /// Copies every row to the host.
    pub fn rows(&self) -> Result<Vec<Vec<Value>>> {
        self.read(0..self.row_count())
    }

    /// Aligned under the names and types. A long table shows its ends.
    pub fn to_text(&self) -> Result<String> {
        let rows = self.row_count();
        let mut lines: Vec<Vec<String>> = vec![
            self.schema.iter().map(|field| cell(&field.name)).collect(),
            self.schema.iter().map(|field| cell(&type_name(&field.ty))).collect(),
        ];
        let texts = |row: Vec<Value>| row.iter().map(|value| cell(&value.to_string())).collect();
        let head = if rows > MOST_ROWS { MOST_ROWS / 2 } else { rows };
        lines.extend(self.read(0..head)?.into_iter().map(texts));
        if head < rows {
            lines.push(vec!["...".into(); self.schema.len()]);
            lines.extend(self.read(rows - head..rows)?.into_iter().map(texts));
        }
        let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).max();
        let widths: Vec<_> = (0..self.schema.len()).filter_map(width).collect();
        lines.insert(2, widths.iter().map(|&width| "-".repeat(width)).collect());
        let mut text = String::new();
        for line in lines {
            let padded = |(at, cell): (usize, &String)| match self.schema[at].ty.family() {
                Family::Integer | Family::Float | Family::Decimal => {
                    format!("{cell:>0$}", widths[at])
                }
                _ => format!("{cell:<0$}", widths[at]),
            };
            text += line.iter().enumerate().map(padded).collect::<Vec<_>>().join("  ").trim_end();
            text.push('\n');
        }
        Ok(format!("{text}({rows} row{})", if rows == 1 { "" } else { "s" }))
    }

    fn read(&self, range: Range<usize>) -> Result<Vec<Vec<Value>>> {
        let (backend, mut rows) = (&*self.backend, vec![Vec::new(); range.len()]);
        let outcome: Result<()> =
            self.columns.iter().zip(&self.schema).try_for_each(|(of, field)| {
                let values = read(backend, &slice(backend, of, range.clone())?, &field.ty)?;
                rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
                Ok(())
            });
        outcome.and(backend.wait()).map(|()| rows)
    }
}

pub(crate) fn check_location(backend: &dyn Backend, columns: &[Column]) -> Result<()> {
    let home = backend.location();
    match columns.iter().filter_map(Column::location).find(|&at| at != home) {
        Some(at) => {
            Err(invalid!("a column is in {at:?} memory; this engine works in {home:?} memory"))
        }
        None => Ok(()),
    }
}

/// One line, with nothing that a terminal would obey.
fn cell(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars().take(MOST_CHARACTERS + 1) {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    match shown.chars().count() > MOST_CHARACTERS {
        true => shown.chars().take(MOST_CHARACTERS - 3).chain("...".chars()).collect(),
        false => shown,
    }
}

impl fmt::Display for NamedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text().unwrap_or_else(|why| format!("(an unreadable table: {why})")))
    }
}

impl fmt::Debug for NamedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

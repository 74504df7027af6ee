//! An index of the build side's keys, of any types.

use std::fmt;
use std::slice::from_ref;

use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::fold::Keys;
use warpfold_core::join::{JoinPlan, JoinStrategy, JoinTable, RowLists};
use warpfold_core::rows::{Partition, Sequence};
use warpfold_core::{Backend, Buffer, Column, DType, Element, Result, invalid};

use super::matches::{Matches, no_rows};
use super::strategy;
use crate::derive::{Derive, parts};
use crate::dictionary::decode;
use crate::elementwise::nulls_of;
use crate::evaluate::compute;
use crate::nested::element_bytes::as_strings;
use crate::nested::{children, masked_fields};
use crate::rows::ramp;
use crate::sequence::sequence;
use crate::table_rows;
use crate::words::{self, Bounds, Digit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NullKeys {
    Equal,
    /// A null key matches nothing, but nulls inside a list or struct are equal, as in Spark.
    Unequal,
    /// As in cuDF.
    UnequalAtAnyDepth,
}

#[derive(Clone, Copy, Debug)]
pub struct IndexOptions {
    pub nulls: NullKeys,
    /// Without this it finds only one row of each key, and has no [`JoinIndex::matches`].
    pub lists_rows: bool,
    /// In place of the choice by the keys, for tests.
    pub strategy: Option<JoinStrategy>,
}

/// Any number of threads may probe it.
#[derive(Debug)]
pub struct JoinIndex {
    types: Vec<Column>,
    rows: usize,
    options: IndexOptions,
    shapes: Vec<Shape>,
    /// For each plain column, whether its nulls match.
    nulls_match: Vec<bool>,
    /// One for each plain column, if they are all words.
    digits: Vec<Digit>,
    /// `None` for no rows.
    table: Option<JoinTable>,
    /// `None` if no key is repeated, or they were not asked for.
    lists: Option<RowLists>,
}

/// How a key becomes plain columns. Unlike a group-by's, these serve a second table too.
#[derive(Debug)]
enum Shape {
    Plain,
    /// Its validity, and then its fields.
    Struct(Vec<Shape>),
    /// A string of the rows that its elements find among those of the build side.
    List(Box<JoinIndex>),
}

impl JoinIndex {
    pub fn new(backend: &dyn Backend, keys: &[Column], options: IndexOptions) -> Result<Self> {
        let mut index = Self {
            rows: table_rows(keys)?,
            types: keys.iter().map(Column::emptied).collect(),
            options,
            shapes: Vec::new(),
            nulls_match: Vec::new(),
            digits: Vec::new(),
            table: None,
            lists: None,
        };
        if index.rows > 0 {
            index.build(backend, keys)?;
        }
        Ok(index)
    }

    fn build(&mut self, backend: &dyn Backend, keys: &[Column]) -> Result<()> {
        let IndexOptions { nulls, lists_rows, strategy } = self.options;
        let inner = if nulls == NullKeys::Unequal { NullKeys::Equal } else { nulls };
        let mut plain = Vec::new();
        for key in keys {
            let shape = Shape::of(backend, key, inner)?;
            shape.flatten(backend, key, true, &mut plain)?;
            self.shapes.push(shape);
            self.nulls_match.push(nulls == NullKeys::Equal);
            self.nulls_match.resize(plain.len(), inner == NullKeys::Equal);
        }
        let mut words = Vec::new();
        if plain.iter().all(words::is_word) && strategy != Some(JoinStrategy::General) {
            for (column, &nulls_match) in plain.iter().zip(&self.nulls_match) {
                let word = words::word(backend, column)?;
                let has_null = nulls_match && word.null_count(backend)? > 0;
                self.digits.push(Digit { bounds: backend.integer_range(&word)?, has_null });
                words.push(word);
            }
        }
        let table = if !words.is_empty() && words::can_pack(&self.digits) {
            let word = words::pack(backend, &self.digits, &words)?;
            let bounds = match words::is_packed(&self.digits) {
                true => self.digits[0].bounds,
                false => backend.integer_range(&word)?,
            };
            let plan = strategy::plan(backend.memory().free_bytes(), self.rows, bounds, strategy);
            backend.build_table(Keys { columns: &[word], dropping: 1 }, plan)?
        } else {
            let dropping = self.nulls_match.iter().filter(|&&is_matched| !is_matched).count();
            let plan = JoinPlan { strategy: JoinStrategy::General, least: 0, span: 0 };
            backend.build_table(Keys { columns: &self.dropping_first(plain), dropping }, plan)?
        };
        if lists_rows && table.distinct < self.rows {
            self.lists = list_rows(backend, &table)?;
        }
        self.table = Some(table);
        Ok(())
    }

    /// If its keys are all the values of a span, once each: has `arrange` put the build side's rows
    /// in this INT32 order, after which a probe reads no table.
    pub fn arrange_by_key(
        &mut self,
        backend: &dyn Backend,
        arrange: impl FnOnce(&Column) -> Result<()>,
    ) -> Result<()> {
        let is_full = |table: &&mut JoinTable| {
            table.plan.strategy == JoinStrategy::Direct
                && [table.distinct, table.plan.span] == [self.rows; 2]
        };
        let Some(table) = self.table.as_mut().filter(is_full) else { return Ok(()) };
        let ascending = Sequence::Integer { first: table.plan.least.into(), step: 1 };
        let keys = [sequence(backend, table.keys[0].dtype(), ascending, self.rows)?];
        arrange(&backend.look_up(table, &keys)?.with_validity(None))?;
        (table.keys, table.slots, table.is_arranged) = (keys.into(), Buffer::default(), true);
        Ok(())
    }

    fn dropping_first(&self, plain: Vec<Column>) -> Vec<Column> {
        let mut columns: Vec<_> = self.nulls_match.iter().zip(plain).collect();
        columns.sort_by_key(|&(nulls_match, _)| nulls_match);
        columns.into_iter().map(|(_, column)| column).collect()
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn nulls(&self) -> NullKeys {
        self.options.nulls
    }

    /// The keys that can be matched.
    pub fn distinct_keys(&self) -> usize {
        self.table.as_ref().map_or(0, |table| table.distinct)
    }

    /// Whether each of those is known to have one row.
    pub fn is_unique(&self) -> bool {
        self.distinct_keys() == self.rows || (self.options.lists_rows && self.lists.is_none())
    }

    /// `None` for no rows.
    pub fn strategy(&self) -> Option<JoinStrategy> {
        self.table.as_ref().map(|table| table.plan.strategy)
    }

    /// Beside the keys' own.
    pub fn bytes(&self) -> usize {
        let table = self.table.iter().map(JoinTable::bytes);
        table.chain(self.lists.iter().map(|lists| lists.offsets.len() + lists.rows.len())).sum()
    }

    /// Bounds outside which this key matches nothing, and nor does its null, if they are known.
    pub fn bounds(&self, key: usize) -> Bounds {
        use Element::{I8, I16, I32, I64};
        let is_signed = matches!(self.types[key].dtype().element(), Some(I8 | I16 | I32 | I64));
        let is_flat = self.shapes.iter().all(|shape| matches!(shape, Shape::Plain));
        self.digits.get(key).filter(|digit| is_signed && is_flat && !digit.has_null)?.bounds
    }

    /// INT32: for each row, one of the build side's that has its key, or else a null. A key always
    /// finds the same one. The result has a mask only if it has nulls.
    pub fn look_up(&self, backend: &dyn Backend, keys: &[Column]) -> Result<Column> {
        self.check_types(keys)?;
        let rows = table_rows(keys)?;
        let Some(table) = self.table.as_ref().filter(|_| rows > 0) else {
            return no_rows(backend, rows);
        };
        let found = match (keys, parts(&keys[0])) {
            ([key], Some((indices, values)))
                if values.rows() < rows && !(self.nulls_match[0] && key.validity().is_some()) =>
            {
                backend.gather(&self.look_up(backend, from_ref(values))?, &indices)?
            }
            _ => backend.look_up(table, &self.table_keys(backend, table, keys)?)?,
        };
        Ok(if found.null_count(backend)? == 0 { found.with_validity(None) } else { found })
    }

    fn check_types(&self, keys: &[Column]) -> Result<()> {
        let (found, expected) = (keys.len(), self.types.len());
        if found != expected {
            return Err(invalid!(
                "one side has {found} key columns where the other has {expected}"
            ));
        }
        match keys.iter().zip(&self.types).position(|(key, ty)| !key.has_type_of(ty)) {
            Some(at) => {
                let (found, expected) = (keys[at].type_name(), self.types[at].type_name());
                Err(invalid!("key {at} is {found} on one side and {expected} on the other"))
            }
            None => Ok(()),
        }
    }

    fn table_keys(
        &self,
        backend: &dyn Backend,
        table: &JoinTable,
        keys: &[Column],
    ) -> Result<Vec<Column>> {
        let mut plain = Vec::new();
        for (shape, key) in self.shapes.iter().zip(keys) {
            shape.flatten(backend, key, false, &mut plain)?;
        }
        if table.plan.strategy == JoinStrategy::General {
            return Ok(self.dropping_first(plain));
        }
        let words = plain.iter().map(|of| words::word(backend, of)).collect::<Result<Vec<_>>>()?;
        Ok(vec![words::pack(backend, &self.digits, &words)?])
    }

    /// [`Self::look_up`] of the build side's own keys.
    pub fn look_up_own(&self, backend: &dyn Backend) -> Result<Column> {
        match &self.table {
            Some(table) => backend.look_up(table, &table.keys),
            None => no_rows(backend, 0),
        }
    }

    /// The pairs of rows whose keys are equal, given what [`Self::look_up`] found.
    pub fn matches(&self, found: Column) -> Matches {
        assert!(self.options.lists_rows, "this index has only one row of each key");
        Matches::new(found, self.lists.clone())
    }
}

impl fmt::Display for JoinIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(strategy) = self.strategy() else { return f.write_str("no rows to match") };
        let (keys, unique) = (self.distinct_keys(), if self.is_unique() { " unique" } else { "" });
        write!(
            f,
            "{} table of {keys}{unique} key{}",
            strategy.name(),
            if keys == 1 { "" } else { "s" }
        )
    }
}

/// `None` if only dropped rows kept the distinct keys below the rows.
fn list_rows(backend: &dyn Backend, table: &JoinTable) -> Result<Option<RowLists>> {
    let found = backend.look_up(table, &table.keys)?;
    let (groups, kept_rows) = (found.rows(), found.rows() - found.null_count(backend)?);
    if kept_rows == table.distinct {
        return Ok(None);
    }
    let ty = Type::of_dtype(Partition::number_type(groups));
    let numbers = or_else(backend, &found, groups as i32, ty)?;
    let rows = backend.partition(&Partition { numbers, groups, kept_rows }, None)?;
    let arranged = backend.gather(&found.with_validity(None), &rows)?;
    let offsets = backend.count_below(&arranged, &ramp(backend, 0, 1, groups + 1)?)?;
    Ok(Some(RowLists { offsets, rows: rows.row_buffer().clone() }))
}

/// INT32 rows as another type of integer without a mask, with a value in place of each null.
pub(super) fn or_else(
    backend: &dyn Backend,
    rows: &Column,
    value: i32,
    ty: Type,
) -> Result<Column> {
    compute(backend, from_ref(rows), |of| {
        let row = of[0].valid().select(of[0].term(), &Term::literal(Lane::I32, value.into()));
        let row = row.to(ty.lane().expect("an integer"));
        Ok(Expr::of_term(ty, row))
    })
}

impl Shape {
    fn of(backend: &dyn Backend, key: &Column, nulls: NullKeys) -> Result<Self> {
        Ok(match key.dtype() {
            DType::STRUCT => {
                let fields = key.stored_children().iter().map(|of| Self::of(backend, of, nulls));
                Self::Struct(fields.collect::<Result<_>>()?)
            }
            DType::LIST => {
                let options = IndexOptions { nulls, lists_rows: false, strategy: None };
                Self::List(JoinIndex::new(backend, &children(backend, key)?, options)?.into())
            }
            _ => Self::Plain,
        })
    }

    /// Of one or more rows.
    fn flatten(
        &self,
        backend: &dyn Backend,
        key: &Column,
        is_build_side: bool,
        plain: &mut Vec<Column>,
    ) -> Result<()> {
        match self {
            Self::Plain => plain.push(decode(backend, key)?),
            Self::Struct(shapes) => {
                plain.push(nulls_of(backend, key)?);
                for (shape, field) in shapes.iter().zip(masked_fields(backend, key)?) {
                    shape.flatten(backend, &field, is_build_side, plain)?;
                }
            }
            Self::List(elements) => {
                let mut found = elements.look_up(backend, &children(backend, key)?)?;
                if found.validity().is_some() {
                    // An element that matches none differs from all those of the build side.
                    let side = i32::from(is_build_side);
                    let apart = ramp(backend, -1 - side, -side, found.rows())?;
                    found = compute(backend, &[found, apart], |of| {
                        let number = of[0].valid().select(of[0].term(), of[1].term());
                        Ok(Expr::of_term(Type::INT, number))
                    })?;
                }
                plain.push(as_strings(backend, key, &found)?);
            }
        }
        Ok(())
    }
}

//! Nested values as plain trees, and their order worked out naively.

use std::cmp::Ordering;

use fastrand::Rng;
use warpfold::{Column, DType, Engine, HostColumn, Result};

use crate::reference::{Key, canonical_key};
use crate::support::{Data, Value, extremes, succeed};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Flat(DType),
    List(Box<Type>),
    Struct(Vec<Type>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    Null,
    Leaf(DType, Value),
    /// A list's elements or a struct's fields.
    Parts(Vec<Tree>),
}

impl Type {
    pub fn list(self) -> Self {
        Self::List(self.into())
    }

    fn of(host: &HostColumn) -> Self {
        match host.dtype() {
            DType::LIST => Self::of(&host.children()[0]).list(),
            DType::STRUCT => Self::Struct(host.children().iter().map(Self::of).collect()),
            dtype => Self::Flat(dtype),
        }
    }

    /// Null at each level with this chance. Values are few, so that many trees nearly match.
    pub fn random(&self, rng: &mut Rng, null_percent: u8) -> Tree {
        if rng.u8(..100) < null_percent {
            return Tree::Null;
        }
        match self {
            Self::Flat(dtype) => {
                let values = extremes(*dtype);
                let choices = if rng.bool() { 2 } else { values.len() };
                Tree::Leaf(*dtype, values[rng.usize(..choices)].clone())
            }
            Self::List(element) => {
                // Now and then, longer than a warp.
                let len = if rng.u8(..60) == 0 { 40 } else { rng.usize(..3) };
                Tree::Parts((0..len).map(|_| element.random(rng, null_percent)).collect())
            }
            Self::Struct(fields) => {
                Tree::Parts(fields.iter().map(|field| field.random(rng, null_percent)).collect())
            }
        }
    }

    pub fn random_rows(&self, rng: &mut Rng, rows: usize, null_percent: u8) -> Vec<Tree> {
        let pool: Vec<_> = (0..=rows / 3).map(|_| self.random(rng, null_percent)).collect();
        (0..rows).map(|_| pool[rng.usize(..pool.len())].clone()).collect()
    }

    /// Puts some other value under each null.
    fn to_host(&self, rng: &mut Rng, rows: &[Tree]) -> HostColumn {
        let fill = |row: &Tree| if *row == Tree::Null { self.random(rng, 0) } else { row.clone() };
        let filled: Vec<_> = rows.iter().map(fill).collect();
        let host = match self {
            Self::Flat(dtype) => Data::new(*dtype, filled.iter().map(Tree::value)).to_host(),
            Self::List(element) => {
                let (mut offsets, mut elements) = (vec![0], Vec::new());
                for row in &filled {
                    elements.extend_from_slice(row.parts());
                    offsets.push(elements.len() as i32);
                }
                HostColumn::from_lists(&offsets, element.to_host(rng, &elements))
            }
            Self::Struct(fields) => {
                let field = |(at, field): (usize, &Self)| {
                    let rows: Vec<_> = filled.iter().map(|row| row.parts()[at].clone()).collect();
                    field.to_host(rng, &rows)
                };
                HostColumn::from_fields(rows.len(), fields.iter().enumerate().map(field).collect())
            }
        };
        match rows.contains(&Tree::Null) {
            true => host.with_validity(|row| rows[row] != Tree::Null),
            false => host,
        }
    }

    /// The rows as a slice of a slice, with `margin` other rows cut from each end each time.
    pub fn upload(&self, engine: &Engine, rng: &mut Rng, rows: &[Tree], margin: usize) -> Column {
        let around = self.random_rows(rng, 2 * margin, 20);
        let host = self.to_host(rng, &[&around, rows, &around].concat());
        let trim = |column: Column| engine.slice(&column, margin..column.rows() - margin);
        succeed(engine.upload(&host).and_then(trim).and_then(trim), format_args!("{self:?}"))
    }

    /// Compares the full type, the null count and each row.
    #[track_caller]
    pub fn check(&self, engine: &Engine, got: Result<Column>, wanted: &[Tree], what: &str) {
        let what = format!("{what} of {self:?}");
        let column = succeed(got, &what);
        let host = succeed(engine.download(&column), &what);
        assert_eq!((&Self::of(&host), host.rows()), (self, wanted.len()), "{what}");
        let nulls = wanted.iter().filter(|row| **row == Tree::Null).count();
        assert_eq!(engine.null_count(&column), Ok(nulls), "{what}: nulls");
        for (row, (got, wanted)) in Tree::rows_of(&host).iter().zip(wanted).enumerate() {
            assert_eq!(got, wanted, "{what}: row {row}");
        }
    }
}

impl Tree {
    pub fn integer(dtype: DType, value: usize) -> Self {
        Self::Leaf(dtype, Value::Int(value as i128))
    }

    pub fn parts(&self) -> &[Self] {
        if let Self::Parts(parts) = self { parts } else { &[] }
    }

    fn value(&self) -> Value {
        let Self::Leaf(_, value) = self else { panic!("{self:?} is no leaf") };
        value.clone()
    }

    pub fn rows_of(host: &HostColumn) -> Vec<Self> {
        let children: Vec<_> = host.children().iter().map(Self::rows_of).collect();
        let row = |row| match host.dtype() {
            _ if !host.is_valid(row) => Self::Null,
            DType::LIST => Self::Parts(children[0][host.element_rows(row).unwrap()].to_vec()),
            DType::STRUCT => Self::Parts(children.iter().map(|field| field[row].clone()).collect()),
            dtype => Self::Leaf(dtype, Value::from_bytes(dtype, host.bytes(row).unwrap())),
        };
        (0..host.rows()).map(row).collect()
    }

    /// The form in which a group's key comes back.
    pub fn canonical(&self) -> Self {
        match self {
            Self::Null => Self::Null,
            Self::Leaf(dtype, value) => Self::Leaf(*dtype, canonical_key(*dtype, value)),
            Self::Parts(parts) => Self::Parts(parts.iter().map(Self::canonical).collect()),
        }
    }

    /// `null` is how a null compares with a value. With `signed_zeros`, -0.0 is below +0.0.
    pub fn compare(&self, other: &Self, null: Ordering, signed_zeros: bool) -> Ordering {
        match (self, other) {
            (Self::Null, Self::Null) => Ordering::Equal,
            (Self::Null, _) => null,
            (_, Self::Null) => null.reverse(),
            (Self::Leaf(_, a), Self::Leaf(_, b)) => match (a.float(), b.float()) {
                (Some(a @ 0.0), Some(b @ 0.0)) if signed_zeros => a.total_cmp(&b),
                _ => Key::of(Some(a)).cmp(&Key::of(Some(b))),
            },
            _ => {
                let (ours, theirs) = (self.parts(), other.parts());
                let mut each =
                    ours.iter().zip(theirs).map(|(a, b)| a.compare(b, null, signed_zeros));
                each.find(|order| order.is_ne()).unwrap_or(ours.len().cmp(&theirs.len()))
            }
        }
    }
}

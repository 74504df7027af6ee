//! The types that are walked, and columns of each in every shape.

use std::cmp::Ordering::Less;
use std::fmt;
use std::ops::Range;

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Family, Frame, TypeId};

use super::rules::{digest, histogram_entry, moments, name_of, pair};
use crate::folds::{cut, tame};
use crate::nested::tree::{Tree, Type};
use crate::support::Nulls::{self, NoMask, Percent};
use crate::support::{Data, Value, random_data, sized, upload_slice};

pub struct Input {
    pub ty: Type,
    pub is_dictionary: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    nulls: Nulls,
    /// How far into a longer column the rows start.
    offset: usize,
    /// Any values, among them NaN and the ends of the type. Many rows of these drown every result.
    is_wild: bool,
}

const NO_ROWS: Shape = Shape { rows: 0, nulls: NoMask, offset: 0, is_wild: false };
const PAST_A_WARP: Shape = Shape { rows: 37, nulls: Percent(20), offset: 3, is_wild: true };

impl Input {
    pub fn all() -> Vec<Self> {
        let with_scale = |&id| DType::new(id, -2).or(DType::new(id, 0)).ok();
        let [short, int, text] = [DType::INT16, DType::INT32, DType::STRING].map(Type::Flat);
        let nested = [
            int.list(),
            Type::Struct(vec![short, text.clone()]),
            moments(),
            pair(),
            digest(),
            histogram_entry(text.clone()),
            histogram_entry(text).list(),
        ];
        let plain = TypeId::ALL.iter().filter_map(with_scale).map(Type::Flat).chain(nested);
        let encoded = [DType::STRING, DType::FLOAT64, DType::decimal32(1)].map(Type::Flat);
        let plain = plain.map(|ty| Self { ty, is_dictionary: false });
        plain.chain(encoded.map(|ty| Self { ty, is_dictionary: true })).collect()
    }

    pub fn no_rows(&self, engine: &Engine) -> Sample<'_> {
        self.sample(engine, NO_ROWS)
    }

    pub fn few_rows(&self, engine: &Engine) -> Sample<'_> {
        self.sample(engine, PAST_A_WARP)
    }

    pub fn samples(&self, engine: &Engine) -> impl Iterator<Item = Sample<'_>> {
        let shape = |rows, nulls, offset| Shape { rows, nulls, offset, is_wild: false };
        let mut shapes = vec![
            NO_ROWS,
            shape(1, Percent(0), 0),
            shape(33, Percent(100), 1),
            PAST_A_WARP,
            shape(sized(8200, 260), Percent(4), 13),
        ];
        // A column without a mask costs the GPU kernels of its own, so few types have one.
        let unmasked = [DType::INT64, DType::FLOAT64, DType::STRING];
        if !matches!(self.ty, Type::Flat(dtype) if !unmasked.contains(&dtype)) {
            shapes.push(shape(65, NoMask, 0));
        }
        shapes.into_iter().map(move |shape| self.sample(engine, shape))
    }

    fn sample(&self, engine: &Engine, shape: Shape) -> Sample<'_> {
        let (rows, rng) = (shape.rows, &mut Rng::with_seed(shape.rows as u64));
        let (data, trees, column) = match self.ty {
            Type::Flat(dtype) => {
                let data = flat_values(rng, dtype, shape);
                let leaf = |value: &Value| Tree::Leaf(dtype, value.clone());
                let trees = (0..rows).map(|row| data.get(row).map_or(Tree::Null, leaf)).collect();
                let column = upload_slice(engine, &data, shape.offset, self.is_dictionary);
                (data, trees, column)
            }
            _ => {
                let percent = if let Percent(percent) = shape.nulls { percent } else { 0 };
                let pool = self.ty.random_rows(rng, rows.min(100), percent);
                let pool: Vec<_> = pool.iter().map(|tree| with_small_numbers(rng, tree)).collect();
                let trees: Vec<_> =
                    draw(rng, rows).into_iter().map(|at| pool[at].clone()).collect();
                let column = self.ty.upload(engine, rng, &trees, shape.offset);
                (stand_ins(&trees), trees, column)
            }
        };
        let segments = cut(rng, rows, &[2, 0, 1, 3, 30, 33, rows / 2 + 1]);
        // Runs of equal keys, each of which comes back later.
        let keys = (0..).zip(&segments).flat_map(|(at, rows)| rows.clone().map(move |_| at % 5));
        let keys = Data::integers(DType::INT32, keys);
        let bounds = [0].into_iter().chain(segments.iter().map(|rows| rows.end as i128));
        Sample {
            input: self,
            is_wild: shape.is_wild,
            table: [keys.upload(engine), column],
            offsets: Data::integers(DType::INT32, bounds).upload(engine),
            values: [keys, data],
            trees,
            segments,
        }
    }
}

/// Rows of a pool of at most 100, often the same one twice running.
fn draw(rng: &mut Rng, rows: usize) -> Vec<usize> {
    let mut last = 0;
    let next = |_| {
        if rng.u8(..4) > 0 {
            last = rng.usize(..rows.min(100));
        }
        last
    };
    (0..rows).map(next).collect()
}

fn flat_values(rng: &mut Rng, dtype: DType, Shape { rows, nulls, is_wild, .. }: Shape) -> Data {
    let pool = match dtype.family() {
        _ if is_wild => random_data(rng, dtype, rows, nulls),
        Family::Float => return tame(rng, dtype, rows, nulls),
        _ => tame(rng, dtype, rows.min(100), nulls),
    };
    pool.take(draw(rng, rows).into_iter())
}

/// These make sense as counts and weights too, and add up exactly.
fn with_small_numbers(rng: &mut Rng, tree: &Tree) -> Tree {
    match tree {
        Tree::Null | Tree::Leaf(DType::STRING, _) => tree.clone(),
        Tree::Leaf(DType::FLOAT64, _) => {
            Tree::Leaf(DType::FLOAT64, Value::from_float(DType::FLOAT64, rng.u8(1..9).into()))
        }
        Tree::Leaf(dtype, _) => Tree::integer(*dtype, rng.usize(..4)),
        Tree::Parts(parts) => {
            Tree::Parts(parts.iter().map(|part| with_small_numbers(rng, part)).collect())
        }
    }
}

/// Strings that compare as the nested rows do, so that the references for flat types serve these.
fn stand_ins(trees: &[Tree]) -> Data {
    let mut distinct: Vec<&Tree> = Vec::new();
    let place = |distinct: &[&Tree], tree| {
        distinct.binary_search_by(|known| known.compare(tree, Less, true))
    };
    for tree in trees {
        if let Err(at) = place(&distinct, tree) {
            distinct.insert(at, tree);
        }
    }
    let text = |tree| Value::Text(place(&distinct, tree).unwrap().to_be_bytes().into());
    let valid = Some(trees.iter().map(|tree| *tree != Tree::Null).collect());
    Data { valid, ..Data::new(DType::STRING, trees.iter().map(text)) }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = if self.is_dictionary { "dictionary of " } else { "" };
        write!(f, "{prefix}{}", name_of(&self.ty))
    }
}

pub struct Sample<'a> {
    pub input: &'a Input,
    pub is_wild: bool,
    /// INT32 keys, and the column to aggregate.
    pub table: [Column; 2],
    /// The same on the host, with strings that stand for nested rows.
    pub values: [Data; 2],
    pub trees: Vec<Tree>,
    pub segments: Vec<Range<usize>>,
    pub offsets: Column,
}

impl Sample<'_> {
    /// Frames are wider than a warp where there are many rows, unless their values are listed.
    pub fn frame(&self, is_listed: bool) -> Frame {
        Frame::rows(if self.trees.len() > 100 && !is_listed { 70 } else { 3 }, 1)
    }

    /// The row that a value of [`Self::values`] is, or stands for.
    pub fn tree_of(&self, value: &Value) -> Tree {
        match self.input.ty {
            Type::Flat(dtype) => Tree::Leaf(dtype, value.clone()),
            _ => {
                let row = self.values[1].values.iter().position(|other| other == value);
                self.trees[row.unwrap()].clone()
            }
        }
    }
}

impl fmt::Display for Sample<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} rows of {}", self.trees.len(), self.input)
    }
}

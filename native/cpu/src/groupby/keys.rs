//! Turning batches of rows into group ids.

use std::ops::Range;

use warpfold_core::Result;
use warpfold_core::fold::Keys;

use super::general::{HASH_BITS, compare_rows, hash_rows};
use super::packed::Packing;
use super::table::Table;
use crate::lanes::convert;
use crate::mask::Mask;
use crate::states::{DISCARD, FIRST_ID};

/// The keys of some rows, as words.
#[derive(Default)]
pub struct KeyBatch {
    /// `planes[w][i]` is word `w` of key `i`.
    pub planes: Vec<Vec<u64>>,
    pub rows: Vec<u32>,
}

impl KeyBatch {
    /// Keeps the keys at some ascending positions.
    fn keep(&mut self, positions: &[usize]) {
        self.planes.iter_mut().for_each(|plane| keep(plane, positions));
        keep(&mut self.rows, positions);
    }
}

fn keep<T: Copy>(values: &mut Vec<T>, positions: &[usize]) {
    for (to, &from) in positions.iter().enumerate() {
        values[to] = values[from];
    }
    values.truncate(positions.len());
}

/// How keys become words.
pub struct KeyCoding<'a> {
    pub keys: Keys<'a>,
    /// `None` for the general path.
    pub packing: Option<Packing<'a>>,
}

impl KeyCoding<'_> {
    pub fn words(&self) -> usize {
        self.packing.as_ref().map_or(1, Packing::words)
    }

    /// The bits of a word that are the same for a key in every table.
    pub fn stable_bits(&self) -> u64 {
        if self.packing.is_some() { u64::MAX } else { HASH_BITS }
    }

    pub fn encode(&self, rows: Range<usize>, batch: &mut KeyBatch) {
        batch.planes.resize(self.words(), Vec::new());
        for plane in &mut batch.planes {
            plane.clear();
            plane.resize(rows.len(), 0);
        }
        batch.rows.clear();
        batch.rows.extend(rows.start as u32..rows.end as u32);
        match &self.packing {
            Some(packing) => packing.pack(rows, &mut batch.planes),
            None => hash_rows(self.keys.columns, rows, &mut batch.planes[0]),
        }
    }
}

/// One thread's means of finding ids in tables, adding the groups that are new.
pub struct Grouper<'a> {
    coding: &'a KeyCoding<'a>,
    batch: KeyBatch,
    ids: Vec<u32>,
    /// For each key still in `batch`, its position in `ids`, and the id it was last given.
    positions: Vec<usize>,
    found: Vec<u32>,
}

impl<'a> Grouper<'a> {
    pub fn new(coding: &'a KeyCoding<'a>) -> Self {
        let batch = KeyBatch::default();
        Self { coding, batch, ids: Vec::new(), positions: Vec::new(), found: Vec::new() }
    }

    /// The ids of a batch of input rows; [`DISCARD`] for those that are dropped.
    pub fn ids_of_rows(&mut self, table: &mut Table, rows: Range<usize>) -> Result<&[u32]> {
        self.coding.encode(rows.clone(), &mut self.batch);
        let Keys { columns, drop_nulls } = self.coding.keys;
        if !drop_nulls || columns.iter().all(|column| column.validity().is_none()) {
            return self.ids_of_batch(table);
        }
        self.ids.clear();
        self.ids.resize(rows.len(), FIRST_ID as u32);
        for mask in columns.iter().filter_map(Mask::of) {
            mask.each_null(rows.clone(), |at| self.ids[at] = DISCARD);
        }
        self.positions.clear();
        self.positions.extend((0..rows.len()).filter(|&at| self.ids[at] != DISCARD));
        self.batch.keep(&self.positions);
        self.resolve_positions(table)
    }

    /// The ids of a batch of keys that are already words, with a row of each.
    pub fn ids_of_keys<'k>(
        &mut self,
        table: &mut Table,
        planes: impl Iterator<Item = &'k [u64]>,
        rows: &[u32],
    ) -> Result<&[u32]> {
        self.batch.planes.resize(self.coding.words(), Vec::new());
        planes.zip(&mut self.batch.planes).for_each(|(plane, copy)| plane.clone_into(copy));
        rows.clone_into(&mut self.batch.rows);
        self.ids_of_batch(table)
    }

    fn ids_of_batch(&mut self, table: &mut Table) -> Result<&[u32]> {
        self.ids.resize(self.batch.rows.len(), DISCARD);
        if self.coding.packing.is_some() {
            table.find_or_add(&self.batch, &mut self.ids)?;
            return Ok(&self.ids);
        }
        self.positions.clear();
        self.positions.extend(0..self.ids.len());
        self.resolve_positions(table)
    }

    fn resolve_positions(&mut self, table: &mut Table) -> Result<&[u32]> {
        while !self.positions.is_empty() {
            self.found.resize(self.positions.len(), DISCARD);
            table.find_or_add(&self.batch, &mut self.found)?;
            self.positions.iter().zip(&self.found).for_each(|(&at, &id)| self.ids[at] = id);
            if self.coding.packing.is_some() {
                break;
            }
            let collided = self.collisions(table);
            keep(&mut self.positions, &collided);
            self.batch.keep(&collided);
            self.batch.planes[0].iter_mut().for_each(|attempt| *attempt += 1);
        }
        Ok(&self.ids)
    }

    /// The keys of the batch that were given the id of another key.
    fn collisions(&self, table: &Table) -> Vec<usize> {
        let (mut holders, mut differs) = (vec![0; self.found.len()], vec![false; self.found.len()]);
        let representatives = table.representatives();
        convert(&self.found, &mut holders, |id| representatives[id as usize - FIRST_ID]);
        compare_rows(self.coding.keys.columns, &self.batch.rows, &holders, &mut differs);
        (0..differs.len()).filter(|&at| differs[at]).collect()
    }
}

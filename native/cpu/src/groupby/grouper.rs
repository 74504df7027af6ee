//! Turning batches of key words into group ids.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::{Memory, Result};

use super::general::compare_rows;
use super::keys::KeyCoding;
use super::table::Table;
use super::words::{KeyBuffer, KeyWords};
use crate::BATCH;
use crate::states::{DISCARD, FIRST_ID};

pub struct Found<'a> {
    /// One for each key.
    pub ids: &'a [u32],
    /// The positions of the keys that the table had no room for, whose id is [`DISCARD`].
    pub refused: &'a [u32],
}

/// One thread's means of finding ids in tables, adding the groups that are new.
pub struct Grouper<'a> {
    coding: &'a KeyCoding<'a>,
    ids: Vec<u32>,
    refused: Box<[u32; BATCH]>,
    /// On the general path, the keys that are trying their next word.
    retries: Option<KeyBuffer>,
}

impl<'a> Grouper<'a> {
    pub fn new(memory: &Arc<Memory>, coding: &'a KeyCoding<'a>) -> Result<Self> {
        let retries = coding.packing.is_none().then(|| KeyBuffer::new(memory, 1, BATCH));
        let (ids, refused) = (Vec::new(), Box::new([0; BATCH]));
        Ok(Self { coding, ids, refused, retries: retries.transpose()? })
    }

    pub fn ids(&mut self, table: &mut Table, keys: KeyWords) -> Result<&[u32]> {
        Ok(self.ids_within(table, keys, usize::MAX)?.ids)
    }

    /// Adds keys only while the table has fewer than `limit` groups.
    pub fn ids_within(
        &mut self,
        table: &mut Table,
        keys: KeyWords,
        limit: usize,
    ) -> Result<Found<'_>> {
        let Self { coding, ids, refused, retries } = self;
        ids.resize(keys.len(), DISCARD);
        let mut count = table.find_or_add(keys, limit, ids, refused)?;
        if let Some(retries) = retries {
            let mut positions: Vec<_> = collisions(coding, table, keys.rows, ids).collect();
            for attempt in 1.. {
                if positions.is_empty() {
                    break;
                }
                retries.clear();
                let (planes, rows) = retries.grow(positions.len());
                for (word, &at) in planes.flatten().zip(&positions) {
                    *word = keys.plane(0)[at] + attempt;
                }
                rows.iter_mut().zip(&positions).for_each(|(row, &at)| *row = keys.rows[at]);
                let (retried, mut found) = (retries.view(), vec![DISCARD; positions.len()]);
                table.find_or_add(retried, limit, &mut found, &mut [0; BATCH])?;
                for (&at, &id) in positions.iter().zip(&found) {
                    ids[at] = id;
                    if id == DISCARD {
                        refused[count] = at as u32;
                        count += 1;
                    }
                }
                let again = collisions(coding, table, retried.rows, &found);
                positions = again.map(|retry| positions[retry]).collect();
            }
        }
        Ok(Found { ids, refused: &refused[..count] })
    }
}

/// The positions of the rows that were given the id of another key.
fn collisions(
    coding: &KeyCoding,
    table: &Table,
    rows: &[u32],
    ids: &[u32],
) -> impl Iterator<Item = usize> + use<> {
    let known = table.rows(table.ids());
    let holder = |(&id, &row)| if id == DISCARD { row } else { known[id as usize - FIRST_ID] };
    let holders: Vec<_> = ids.iter().zip(rows).map(holder).collect();
    let mut differs = vec![false; rows.len()];
    compare_rows(coding.keys.columns, rows, &holders, &mut differs);
    (0..differs.len()).filter(move |&at| differs[at])
}

/// The id of each of `rows`, given those of the `keys` that were kept of them.
pub fn ids_of_rows<'a>(
    rows: &Range<usize>,
    keys: KeyWords,
    ids: &'a [u32],
    scratch: &'a mut Vec<u32>,
) -> &'a [u32] {
    if ids.len() == rows.len() {
        return ids;
    }
    scratch.clear();
    scratch.resize(rows.len(), DISCARD);
    keys.rows.iter().zip(ids).for_each(|(&row, &id)| scratch[row as usize - rows.start] = id);
    scratch
}

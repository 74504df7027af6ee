//! Groups numbered by the ids that generated their keys, so that the reference needs no hashing.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use warpfold::HostColumn;

use crate::data::Key;

/// Up to this many groups, each thread can afford states for all of them.
const FEW_GROUPS: usize = 1 << 20;

pub struct Groups {
    keys: Vec<Key>,
    group_of_row: Vec<u32>,
    /// For each possible group, whether any row is in it.
    present: Vec<bool>,
}

impl Groups {
    pub fn new(keys: &[Key], rows: usize) -> Self {
        let group_of = |row| keys.iter().fold(0, |group, key| group * key.ids + key.id(row)) as u32;
        let group_of_row: Vec<_> = (0..rows).into_par_iter().map(group_of).collect();
        let possible = keys.iter().map(|key| key.ids as usize).product();
        let present = fold(&group_of_row, possible, false, |_| true, |a, b| a | b);
        Self { keys: keys.to_vec(), group_of_row, present }
    }

    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    pub fn of_rows(&self) -> &[u32] {
        &self.group_of_row
    }

    pub fn present_count(&self) -> usize {
        self.present.par_iter().filter(|&&present| present).count()
    }

    /// For each possible group, the merge of its lifted rows.
    pub fn fold<S: Copy + Send + Sync>(
        &self,
        identity: S,
        lift: impl Fn(usize) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
    ) -> Vec<S> {
        fold(&self.group_of_row, self.present.len(), identity, lift, merge)
    }

    /// The group of each row of an answer's keys. Fails on a key that is invented or repeated.
    pub fn identify(&self, columns: &[HostColumn]) -> Result<Vec<u32>> {
        let unclaimed: Vec<_> = self.present.par_iter().map(|&is| AtomicBool::new(is)).collect();
        let mut groups = vec![0; columns[0].rows()];
        groups.par_iter_mut().enumerate().try_for_each(|(row, found)| {
            let mut group = 0;
            for (key, column) in self.keys.iter().zip(columns) {
                let id = column.bytes(row).and_then(|bytes| key.decode(bytes));
                group = group * key.ids + id.with_context(|| format!("row {row} has a bad key"))?;
            }
            let is_new = unclaimed[group as usize].swap(false, Relaxed);
            ensure!(is_new, "the key of row {row} is repeated, or is not in the input");
            *found = group as u32;
            Ok(())
        })?;
        Ok(groups)
    }
}

/// Threads share out the rows when groups are few, and the groups when they are many.
fn fold<S: Copy + Send + Sync>(
    group_of_row: &[u32],
    groups: usize,
    identity: S,
    lift: impl Fn(usize) -> S + Sync,
    merge: impl Fn(S, S) -> S + Sync,
) -> Vec<S> {
    let add = |first_row: usize, rows: &[u32], first_group: usize, states: &mut [S]| {
        for (row, &group) in (first_row..).zip(rows) {
            if let Some(state) = states.get_mut((group as usize).wrapping_sub(first_group)) {
                *state = merge(*state, lift(row));
            }
        }
    };
    let threads = rayon::current_num_threads();
    if groups <= FEW_GROUPS {
        let share = group_of_row.len().div_ceil(threads);
        let partial = |(index, rows): (usize, &[u32])| {
            let mut states = vec![identity; groups];
            add(index * share, rows, 0, &mut states);
            states
        };
        let partials: Vec<_> = group_of_row.par_chunks(share).enumerate().map(partial).collect();
        let total = |group: usize| partials.iter().map(|part| part[group]).fold(identity, &merge);
        (0..groups).into_par_iter().map(total).collect()
    } else {
        let share = groups.div_ceil(threads);
        let mut states: Vec<_> = rayon::iter::repeat_n(identity, groups).collect();
        let shares = states.par_chunks_mut(share).enumerate();
        shares.for_each(|(index, states)| add(0, group_of_row, index * share, states));
        states
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_and_many_groups_fold_alike() {
        for groups in [5, FEW_GROUPS + 5] {
            let last = groups - 1;
            let sums =
                fold(&[last as u32, 0, 2, last as u32], groups, 0, |row| row + 1, |a, b| a + b);
            assert_eq!([sums[0], sums[2], sums[last], sums.iter().sum()], [2, 3, 5, 10]);
        }
    }
}

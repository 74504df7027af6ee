//! The programs that are loaded: those that were used last, up to a limit.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_core::Result;

use crate::compiler::Program;

/// Locked while its program compiles, so that each compiles once and different ones in parallel.
type Slot<M> = Arc<Mutex<Option<Arc<M>>>>;

struct Entry<M> {
    program: Box<dyn Any + Send>,
    slot: Slot<M>,
    last_use: u64,
}

struct Table<M> {
    /// By the hash of the program. Two programs with one hash take turns.
    entries: BTreeMap<u64, Entry<M>>,
    uses: u64,
}

impl<M> Table<M> {
    fn used<P: Program>(&mut self, hash: u64, program: &P) -> Option<Slot<M>> {
        self.uses += 1;
        let entry = self.entries.get_mut(&hash);
        let entry = entry.filter(|entry| entry.program.downcast_ref() == Some(program))?;
        entry.last_use = self.uses;
        Some(Arc::clone(&entry.slot))
    }
}

/// A module that is evicted lasts until its last user lets go of it.
pub(crate) struct Modules<M> {
    capacity: usize,
    table: Mutex<Table<M>>,
}

impl<M> Modules<M> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, table: Mutex::new(Table { entries: BTreeMap::new(), uses: 0 }) }
    }

    pub fn get<P: Program>(&self, program: &P, load: impl FnOnce() -> Result<M>) -> Result<Arc<M>> {
        let (slot, evicted) = self.slot(program);
        // Unloading waits for the device, so it must not happen under a lock.
        drop(evicted);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(module) => Ok(Arc::clone(module)),
            None => Ok(Arc::clone(slot.insert(Arc::new(load()?)))),
        }
    }

    /// Waits if another thread is loading it.
    pub fn find<P: Program>(&self, program: &P) -> Option<Arc<M>> {
        let hash = hash_of(program);
        let slot = self.table.lock().unwrap_or_else(PoisonError::into_inner).used(hash, program)?;
        slot.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether the program with this hash is loaded, or some thread has set out to load it.
    pub fn knows(&self, hash: u64) -> bool {
        self.table.lock().unwrap_or_else(PoisonError::into_inner).entries.contains_key(&hash)
    }

    /// The program's slot, and the entry that made room for it.
    fn slot<P: Program>(&self, program: &P) -> (Slot<M>, Option<Entry<M>>) {
        let hash = hash_of(program);
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = table.used(hash, program) {
            return (slot, None);
        }
        let Table { entries, uses } = &mut *table;
        let (program, slot) = (Box::new(program.clone()), Slot::default());
        let mut evicted =
            entries.insert(hash, Entry { program, slot: Arc::clone(&slot), last_use: *uses });
        if entries.len() > self.capacity {
            let oldest = entries.iter().min_by_key(|(_, entry)| entry.last_use);
            evicted = oldest.map(|(&hash, _)| hash).and_then(|hash| entries.remove(&hash));
        }
        (slot, evicted)
    }
}

pub(crate) fn hash_of<P: Program>(program: &P) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((TypeId::of::<P>(), program))
}

#[cfg(test)]
mod tests {
    use warpfold_core::Error;

    use super::*;
    use crate::compiler::Fixed::{self, Columns, Marks, Rows};

    /// Each module is the number of the call that loaded it.
    fn loaded_by<const N: usize>(modules: &Modules<usize>, programs: [Fixed; N]) -> [usize; N] {
        std::array::from_fn(|call| *modules.get(&programs[call], || Ok(call)).unwrap())
    }

    #[test]
    fn the_program_that_was_used_longest_ago_makes_room() {
        let programs = [Columns, Rows, Columns, Marks, Columns, Marks, Rows, Marks, Columns];
        assert_eq!(loaded_by(&Modules::new(2), programs), [0, 1, 0, 3, 0, 3, 6, 3, 8]);
    }

    #[test]
    fn an_evicted_module_lasts_as_long_as_its_user() {
        let modules = Modules::new(1);
        let held = modules.get(&Columns, || Ok(7)).unwrap();
        assert_eq!(Arc::strong_count(&held), 2);
        loaded_by(&modules, [Rows]);
        assert_eq!(Arc::into_inner(held), Some(7));
    }

    #[test]
    fn a_program_that_failed_to_load_is_tried_again() {
        let (modules, refusal) = (Modules::new(2), Error::Cuda("refused".into()));
        assert_eq!(modules.get(&Rows, || Err(refusal.clone())), Err(refusal));
        assert_eq!(loaded_by(&modules, [Rows, Rows]), [0, 0]);
    }
}

//! The programs that are loaded.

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
}

pub(crate) struct Modules<M> {
    /// By the hash of the program.
    entries: Mutex<BTreeMap<u64, Entry<M>>>,
}

impl<M> Modules<M> {
    pub fn new() -> Self {
        Self { entries: Mutex::default() }
    }

    pub fn get<P: Program>(&self, program: &P, load: impl FnOnce() -> Result<M>) -> Result<Arc<M>> {
        let slot = self.slot(program);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(module) => Ok(Arc::clone(module)),
            None => Ok(Arc::clone(slot.insert(Arc::new(load()?)))),
        }
    }

    fn slot<P: Program>(&self, program: &P) -> Slot<M> {
        let hash =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((TypeId::of::<P>(), program));
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            entries.get(&hash).filter(|entry| entry.program.downcast_ref() == Some(program));
        if let Some(entry) = known {
            return Arc::clone(&entry.slot);
        }
        let slot = Slot::default();
        entries.insert(hash, Entry { program: Box::new(program.clone()), slot: Arc::clone(&slot) });
        slot
    }
}

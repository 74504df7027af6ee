//! The columns that Java holds. A handle is a slot and its generation, never a pointer, so a stale
//! or made-up one is refused.

use std::sync::{Mutex, MutexGuard, PoisonError};

use warpfold::Column;

use crate::guard::{Failure, Result};

static COLUMNS: Mutex<Slots<Column>> = Mutex::new(Slots::new());

fn lock() -> MutexGuard<'static, Slots<Column>> {
    // No method of `Slots` can panic between two writes.
    COLUMNS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn insert(column: Column) -> i64 {
    lock().insert(column)
}

/// The clone keeps the data alive if another thread closes the handle during the call.
pub fn column(handle: i64) -> Result<Column> {
    lock().get(handle).cloned().ok_or(Failure::DeadHandle(handle))
}

pub fn columns(handles: &[i64]) -> Result<Vec<Column>> {
    handles.iter().map(|&handle| column(handle)).collect()
}

/// Returns the column so that it is freed outside the lock.
pub fn remove(handle: i64) -> Result<Column> {
    lock().remove(handle).ok_or(Failure::DeadHandle(handle))
}

struct Slot<T> {
    generation: u32,
    value: Option<T>,
}

pub struct Slots<T> {
    slots: Vec<Slot<T>>,
    free: Vec<u32>,
}

impl<T> Slots<T> {
    pub const fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }

    pub fn insert(&mut self, value: T) -> i64 {
        let index = self.free.pop().unwrap_or_else(|| {
            let index = u32::try_from(self.slots.len()).expect("fewer than 2^32 open columns");
            // Starting at 1 leaves zero and other small numbers invalid.
            self.slots.push(Slot { generation: 1, value: None });
            index
        });
        let slot = &mut self.slots[index as usize];
        slot.value = Some(value);
        i64::from(slot.generation) << 32 | i64::from(index)
    }

    fn slot(&mut self, handle: i64) -> Option<&mut Slot<T>> {
        let slot = self.slots.get_mut(handle as u32 as usize)?;
        (slot.generation == (handle >> 32) as u32).then_some(slot)
    }

    pub fn get(&mut self, handle: i64) -> Option<&T> {
        self.slot(handle)?.value.as_ref()
    }

    pub fn remove(&mut self, handle: i64) -> Option<T> {
        let slot = self.slot(handle)?;
        let value = slot.value.take()?;
        // A slot that has used up its generations is retired, so no handle is given out twice.
        if let Some(next) = slot.generation.checked_add(1) {
            slot.generation = next;
            self.free.push(handle as u32);
        }
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::Slots;

    #[test]
    fn a_stale_handle_does_not_reach_the_next_value_in_its_slot() {
        let mut slots = Slots::new();
        let old = slots.insert("old");
        assert_eq!(slots.remove(old), Some("old"));
        let new = slots.insert("new");
        assert_eq!(new as u32, old as u32);
        assert_eq!(slots.get(old), None);
        assert_eq!(slots.remove(old), None);
        assert_eq!(slots.get(new), Some(&"new"));
    }

    #[test]
    fn guessing_the_next_generation_does_not_free_a_slot_twice() {
        let mut slots = Slots::new();
        let handle = slots.insert(1);
        slots.remove(handle);
        assert_eq!(slots.remove(handle + (1 << 32)), None);
        assert_ne!(slots.insert(2) as u32, slots.insert(3) as u32);
    }

    #[test]
    fn a_slot_is_retired_after_its_last_generation() {
        let mut slots = Slots::new();
        let first = slots.insert(1);
        slots.remove(first);
        slots.slots[0].generation = u32::MAX;
        let last = slots.insert(2);
        assert_eq!(slots.remove(last), Some(2));
        assert_eq!(slots.insert(3) as u32, 1);
        assert_eq!(slots.get(last), None);
    }
}

//! Shows that whatever grows with rows or groups on the CPU comes from the counted allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use warpfold::BackendChoice;

use crate::inputs::Inputs;
use crate::operations::Family;

const ROWS: usize = 160_000;
/// Room for the buffers of the rows in hand and the lists of partitions, but not for an index a row.
const MOST_UNCOUNTED: isize = 630_000;

thread_local! {
    /// This thread's uncounted bytes, and the most that there have been.
    static UNCOUNTED: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Watcher;

#[global_allocator]
static WATCHER: Watcher = Watcher;

/// Counted blocks, of columns and of spills, are taken from the system as 128-bit words.
fn note(layout: Layout, sign: isize) {
    if layout.align() != align_of::<u128>() {
        let (live, peak) = UNCOUNTED.get();
        let live = live + sign * layout.size() as isize;
        UNCOUNTED.set((live, peak.max(live)));
    }
}

// SAFETY: each call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // The counted allocator's blocks are zeroed, so this is not one, however it is aligned.
        let (live, peak) = UNCOUNTED.get();
        UNCOUNTED.set((live, peak.max(live + layout.size() as isize)));
        note(layout, 1);
        // SAFETY: the caller promises the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(layout, 1);
        // SAFETY: the caller promises the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, bytes: *mut u8, layout: Layout) {
        note(layout, -1);
        // SAFETY: the caller promises the same.
        unsafe { System.dealloc(bytes, layout) }
    }
}

pub fn check(family: Family) {
    // With one thread, all the work is done on this one.
    let engine = &crate::engine(BackendChoice::Cpu, 1);
    let mut excesses = Vec::new();
    family(engine, &Inputs::new(engine, ROWS).unwrap(), &mut |name, call| {
        UNCOUNTED.set((0, 0));
        call().unwrap_or_else(|error| panic!("{name}: {error}"));
        let (_, peak) = UNCOUNTED.get();
        // These group every element of every frame, up to three a row, so they have more partitions.
        let scale = if name.starts_with("Window COLLECT_SET") { 3 } else { 1 };
        excesses.extend((peak > scale * MOST_UNCOUNTED).then(|| format!("{name}: {peak}")));
    });
    assert!(excesses.is_empty(), "too many uncounted bytes: {excesses:#?}");
}

#[test]
#[should_panic(expected = "too many uncounted bytes")]
fn an_index_for_each_row_is_noticed() {
    check(|_, inputs, visit| {
        visit("a vector", &|| {
            std::hint::black_box(vec![0_u32; inputs.rows]);
            Ok(Vec::new())
        });
    });
}

//! Memory from the system, in a form that can be given back to it.

use std::ptr::NonNull;

use memmap2::MmapMut;

pub const CACHE_LINE: usize = 64;
/// From this size a block has a mapping of its own. glibc would serve blocks of up to 32 MB from
/// its arenas, which hold on to what is freed, so the process would outgrow the memory limit.
const LEAST_MAPPED: usize = 256 << 10;
const HUGE_PAGE: usize = 2 << 20;
const WORD: usize = size_of::<u128>();

/// Initialised bytes, aligned for any element. A new block holds zeros.
pub struct Block {
    /// Whole words within `_owner`.
    words: NonNull<[u128]>,
    len: usize,
    _owner: Owner,
}

#[expect(dead_code, reason = "held only to be freed")]
enum Owner {
    Heap(Vec<u128>),
    Mapping(MmapMut),
}

// SAFETY: `words` points only into `_owner`, which any thread may use or free.
unsafe impl Send for Block {}
// SAFETY: a shared block gives only shared words.
unsafe impl Sync for Block {}

impl Default for Block {
    fn default() -> Self {
        let words = NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
        Self { words, len: 0, _owner: Owner::Heap(Vec::new()) }
    }
}

impl Block {
    pub fn small(len: usize) -> Option<Self> {
        Self::on_heap(len, WORD)
    }

    /// Starts on a cache line. Its pages are first touched by the threads that fill it.
    pub fn large(len: usize) -> Option<Self> {
        if len < LEAST_MAPPED { Self::on_heap(len, CACHE_LINE) } else { Self::mapped(len) }
    }

    fn on_heap(len: usize, alignment: usize) -> Option<Self> {
        let mut heap = bytemuck::try_zeroed_vec((len + alignment - WORD).div_ceil(WORD)).ok()?;
        let words = NonNull::from(aligned(&mut heap, alignment));
        Some(Self { words, len, _owner: Owner::Heap(heap) })
    }

    fn mapped(len: usize) -> Option<Self> {
        let alignment = if len >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        let padded = len.checked_add(alignment)?.checked_next_multiple_of(WORD)?;
        let mut mapping = MmapMut::map_anon(padded).ok()?;
        let words = aligned(bytemuck::cast_slice_mut(&mut mapping), alignment);
        prefer_huge_pages(&mut bytemuck::cast_slice_mut(words)[..len]);
        Some(Self { words: NonNull::from(words), len, _owner: Owner::Mapping(mapping) })
    }

    /// The bytes that were asked for.
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn words(&self) -> &[u128] {
        // SAFETY: the words live as long as `_owner`, do not move with it, and have no other user.
        unsafe { self.words.as_ref() }
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [u128] {
        // SAFETY: as in `words`, and the borrow of `self` is exclusive.
        unsafe { self.words.as_mut() }
    }
}

fn aligned(words: &mut [u128], alignment: usize) -> &mut [u128] {
    let skipped = words.as_ptr().addr().wrapping_neg() % alignment / WORD;
    &mut words[skipped..]
}

/// With small pages, faulting a result in takes longer than computing it.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    let len = bytes.len() / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within `bytes`, and this advice changes no contents. A refusal
        // only leaves the pages small.
        unsafe { libc::madvise(bytes.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}

/// Gives the pages of freed heap blocks back to the system, which glibc does only when asked.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's locks, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

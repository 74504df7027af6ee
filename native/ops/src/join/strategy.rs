//! The choice of a table for keys that are one word.

use warpfold_core::join::{JoinPlan, JoinStrategy};

use crate::words::{Bounds, span};

/// A direct table takes 4 bytes for each value of its span, and a bitmap a quarter of a byte. Up to
/// these many values a row, neither is larger than a hash table.
const DIRECT_SPAN_A_ROW: u128 = 4;
const BITMAP_SPAN_A_ROW: u128 = 128;
/// And up to these many in all, they fit a cache.
const CACHED_DIRECT_SPAN: u128 = 1 << 14;
const CACHED_BITMAP_SPAN: u128 = 1 << 23;
/// A bitmap this sparse is still quicker than a hash, since probing keys often come in order.
const SPARSE_SPAN_A_ROW: u128 = 512;
/// For those reasons they take at most a sixteenth of the free memory.
const FREE_BYTES_A_SLOT: u128 = 64;
const FREE_BYTES_A_BIT: u128 = 4;
const MOST_SPAN: u128 = 1 << 32;
/// A strategy that is forced takes no wider a span than this.
const MOST_FORCED_SPAN: u128 = 1 << 24;

/// For a word of these rows and bounds. A forced strategy that cannot take them gives way to a hash.
pub fn plan(
    free_bytes: usize,
    rows: usize,
    bounds: Bounds,
    forced: Option<JoinStrategy>,
) -> JoinPlan {
    let (rows, span, free) = (rows as u128, span(bounds), free_bytes as u128);
    let direct = CACHED_DIRECT_SPAN.min(free / FREE_BYTES_A_SLOT).max(DIRECT_SPAN_A_ROW * rows);
    let roomy = CACHED_BITMAP_SPAN.max(SPARSE_SPAN_A_ROW * rows);
    let bitmap = roomy.min(free / FREE_BYTES_A_BIT).max(BITMAP_SPAN_A_ROW * rows);
    let strategy = match forced {
        Some(strategy) if span <= MOST_FORCED_SPAN => strategy,
        _ if forced.is_some() || span > MOST_SPAN => JoinStrategy::Hash,
        _ if span <= direct => JoinStrategy::Direct,
        _ if span <= bitmap => JoinStrategy::Bitmap,
        _ => JoinStrategy::Hash,
    };
    let least = bounds.map_or(0, |(least, _)| least);
    JoinPlan { strategy, least, span: span.min(MOST_SPAN) as usize }
}

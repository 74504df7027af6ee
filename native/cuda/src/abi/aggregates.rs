//! The inputs and states of a fold, and the columns of their parts.

use warpfold_core::{Buffer, Column, fold};

declarations! {
    "aggregates/states.cuh" {
        const LARGE_EXPONENT: i32 = fold::LARGE_EXPONENT;
        const LARGE_SHIFT: i32 = fold::LARGE_SHIFT;
        const BIN_BITS: u32 = fold::BIN_BITS;
        const KEPT_BINS: u32 = fold::KEPT_BINS;
    }

    "aggregates/pass.cuh" {
        struct Inputs<'a> { columns: [Column; dyn COLUMN_COUNT] }
        struct Plane<'a> {
            cells: *mut u64,
            words: usize, // In a cell.
            anchors: *const u64,
        }
        // One for each state, and at least one.
        struct GlobalStates<'a> { planes: [Plane<'a>; dyn PLANE_COUNT] }
    }

    "aggregates/finish.cu" {
        // As many as fit a kernel's parameters with room to spare.
        const OUTPUTS_PER_LAUNCH: usize = 8;
        const POSITIVE_INFINITY: u32 = fold::POSITIVE_INFINITY;
        const NEGATIVE_INFINITY: u32 = fold::NEGATIVE_INFINITY;
        enum Step: u64 {
            Integer, FloatOfInteger, Float, OrderedFloat, Row, ValueAtRow, Wraps, LowestBin,
            Infinities, Digits, Dividend, LargeDividend, Mean, Residual, M2, M3, M4, Cross, Key,
        }
        struct Output<'a> {
            values: *mut void, // Null when the state's own array serves as the result.
            mask: *mut u32,    // Null when the result is never null.
            width: usize,
            step: Step,
            planes: [*const u64; 6], // The state's arrays. A key's first has a row of each group.
            brought: *const u64,     // The sum of the summaries' own M2s or crosses, if any.
            limbs: usize,            // Of the first array.
            flipped_bits: u64,       // Undoes the stored form of its first word.
            counts: *const u64,      // For the mask.
            bin: usize,              // Of digits.
            input: &Column,
        }
        struct Outputs<'a> { count: usize, items: [Output<'a>; OUTPUTS_PER_LAUNCH] }
        kernel finish(groups: *const u32, rows: u32, #[grid_constant] outputs: Outputs<'a>);
        kernel settle_centres(centres: *mut f64, weights: *const u64, lowest: *const u64,
            highest: *const u64, groups: u32);
        kernel keys_of_indices(indices: *const u32, rows: u32, first_key: u64, null_index: u32,
            width: u32, keys: *mut void, mask: *mut u32);
        // A key column's bytes within some packed keys, each of so many `words`.
        struct PackedColumn<'a> {
            packed: *const u32, words: usize, rows: usize, byte: usize, width: usize,
        }
        kernel unpack_values(from: PackedColumn<'a>, null_bit: u32, values: *mut void,
            mask: *mut u32);
        kernel unpack_strings(from: PackedColumn<'a>, strings: *mut String, mask: *mut u32);
    }
}

impl Plane<'_> {
    pub const NONE: Self = Self { cells: Buffer::EMPTY, words: 0, anchors: Buffer::EMPTY };
}

//! Sampling, numbering, partitioning and folding groups.

use warpfold_core::Column;
use warpfold_core::fold::Keys;

use super::aggregates::{GlobalStates, Inputs};
use super::common::{KeyColumn, KeyTable};

declarations! {
    "groupby/selection.cuh" {
        struct Selection<'a> {
            listed: *const u32, // When null, the rows from 0.
            count: usize,
        }
        pod MissTally {
            count: u32,
            abandoned: u32, // Set when the kernel's work must be discarded.
        }
        struct Misses<'a> {
            tally: *mut MissTally,
            rows: *mut u32, // Null when another pass lists them.
            capacity: usize,
            // `rows` then has a bit for every row, and a warp must hold aligned rows.
            as_bitmap: bool,
        }
    }

    "groupby/row_table.cuh" {
        // This many descriptions travel as parameters, which saves a copy.
        const FEW_KEYS: usize = 4;
        struct GroupingKeys<'a> {
            uploaded: KeyTable<'a>, // Has no columns when there are few.
            few: [KeyColumn<'a>; FEW_KEYS],
            dropping: usize,
        }
        struct RowTable<'a> {
            slots: *mut u32,
            size: usize, // Twice the number of positions.
        }
    }

    "groupby/packed_keys.cuh" {
        struct KeyReader<'a> { columns: [Column; dyn KEY_COUNT], dropping: usize }
    }

    "groupby/sample.cu" {
        // A group's class says how often it was sampled: once, twice, up to 4 times, and so on.
        const CLASSES: usize = 24;
        pod Census {
            groups: u32,
            equal_neighbours: u32, // Sampled rows whose next row has the same key.
            misses: MissTally,     // Of a fold that is queued before the census is read.
            longest_string: u32,
            top_count: u32,
            alarm: u64,            // Of the same fold.
            least_complement: u64, // This and the next are of the first key's ordered bits.
            greatest: u64,
            groups_in_class: [u32; CLASSES],
            rows_in_class: [u32; CLASSES],
            ranked_in_class: [u32; CLASSES],
        }
        kernel sample_groups(#[grid_constant] keys: GroupingKeys<'a>, selection: Selection<'a>,
            count: u32, seed: u64, table: RowTable<'a>, counts: *mut u32, census: *mut Census,
            representatives: *mut u32, slots: *mut u32);
        kernel take_census(#[grid_constant] keys: GroupingKeys<'a>, counts: *const u32,
            representatives: *const u32, slots: *const u32, census: *mut Census);
        kernel rank_groups(counts: *const u32, representatives: *const u32, slots: *const u32,
            census: *mut Census, ranked: *mut u32);
        kernel sample_widths(values: &Column, width: u32, selection: Selection<'a>, seed: u64,
            wide: *mut u32);
    }

    "groupby/group_ids.cu" {
        kernel find_groups(#[grid_constant] keys: GroupingKeys<'a>, selection: Selection<'a>,
            table: RowTable<'a>, groups: *mut u32, representatives: *mut u32, ids: *mut u32);
        kernel resolve_ids(ids: *mut u32, count: u32);
        kernel mark_slice(#[grid_constant] keys: GroupingKeys<'a>, selection: Selection<'a>,
            seed: u64, slice: u32, slices: u32, marks: *mut u32);
        kernel mark_runs(#[grid_constant] keys: GroupingKeys<'a>, rows: u32, marks: *mut u32);
        kernel check_key_order(#[grid_constant] keys: GroupingKeys<'a>, rows: u32, seen: *mut u32);
        kernel hash_keys(keys: KeyTable<'a>, rows: u32, seed: u64, bits: u32, buckets: *mut u8);
    }

    "groupby/marks.cu" {
        kernel count_marks(marks: *const uint4, quads: u32, block_counts: *mut u32,
            total: *mut u32);
        kernel list_marks(marks: *const uint4, quads: u32, block_counts: *const u32,
            selection: Selection<'a>, rows: *mut u32, ranks: *mut u32);
    }

    "groupby/mark_runs.cu" {
        // The rows that a thread compares.
        const MARK_ROWS: usize = 8;
        kernel mark_packed_runs(#[grid_constant] reader: KeyReader<'a>, rows: u32, marks: *mut u32);
    }

    "groupby/fold_by_id.cu" {
        struct Numbering<'a> {
            ids: *const u32, // By position, or by run. When null, each run is a group.
            // Unless null: a bit at the start of each run, and the bits set before every 128 rows.
            marks: *const uint4,
            ranks: *const u32,
        }
        kernel fold_by_id(#[grid_constant] inputs: Inputs<'a>, selection: Selection<'a>,
            numbering: Numbering<'a>, #[grid_constant] states: GlobalStates<'a>);
    }

    "groupby/fold_shared.cu" {
        struct SharedLayout {
            entries: usize, slots: usize, classes: usize,
            hot_entries: usize, hot_copy_bits: usize, copy_bits: usize, cells: usize,
            keys_at: usize, groups_at: usize, states_at: usize, bytes: usize,
        }
        struct Known<'a> {
            representatives: *const u32, // A row of each group. The hot ones come first.
            count: usize,
            // Unless null, the true count, which was not yet known at the launch. If that is more,
            // the kernel does nothing.
            counted: *const u32,
        }
        kernel fold_shared(#[grid_constant] reader: &dyn KeyReader,
            #[grid_constant] inputs: Inputs<'a>, rows: u32, known: Known<'a>,
            #[grid_constant] layout: SharedLayout, #[grid_constant] totals: GlobalStates<'a>,
            #[grid_constant] misses: Misses<'a>);
    }

    "groupby/fold_direct.cu" {
        // The index `range` stands for the null key.
        struct DirectLayout {
            first_key: u64, range: usize, drop_nulls: bool,
            cells: usize, states_at: usize, bytes: usize,
        }
        kernel fold_direct(#[grid_constant] key: &Column, #[grid_constant] inputs: Inputs<'a>,
            rows: u32, #[grid_constant] layout: DirectLayout,
            #[grid_constant] totals: GlobalStates<'a>, seen: *mut u32,
            #[grid_constant] misses: Misses<'a>);
    }

    "groupby/records.cuh" {
        struct Partitions<'a> {
            records: *mut Unit,
            sizes: *mut u32,    // Counts the records that did not fit too.
            starts: *const u32, // Of each, and the end of the last. When null, all have `room`.
            room: usize,
        }
        pod Progress {
            overflowed: u32,     // A partition had too little room.
            too_wide: u32,       // A value does not fit the half that its record has for it.
            watched_groups: u32, // Distinct keys among those that the sketch watches.
            groups: u32,         // Written out, or that would have been.
            failed: u32,         // A partition's keys could not be told apart by their hashes.
        }
    }

    "groupby/skim.cuh" {
        struct Heavy<'a> {
            representatives: *const u32,
            count: usize,
            // An earlier attempt has filled the totals, so the rows are only left out.
            folded: bool,
            totals: GlobalStates<'a>,
        }
    }

    "groupby/scatter.cuh" {
        const SCATTER_THREADS: usize = 512;
        // The most partitions that one level makes of one parent.
        const MOST_CHILDREN: usize = 1024;
        // The sketch of the distinct keys watches one key in 2 to this power.
        const WATCH_BITS: u32 = 10;
        // The high half of a hash picks one of `partitions`. Each parent has `children` of them.
        struct Fan { seed: u64, partitions: usize, children: usize }
        kernel scatter_rows(#[grid_constant] reader: KeyReader<'a>,
            #[grid_constant] inputs: Inputs<'a>, selection: Selection<'a>, fan: Fan,
            #[grid_constant] target: Partitions<'a>, sketch: *mut u32, progress: *mut Progress,
            #[grid_constant] misses: Misses<'a>, #[grid_constant] heavy: Heavy<'a>);
        kernel scatter_records(#[grid_constant] source: Partitions<'a>, tiles: u32, fan: Fan,
            #[grid_constant] target: Partitions<'a>, progress: *mut Progress);
    }

    "groupby/partition_table.cuh" {
        // The values of a table's 16-bit tag. Its entries are numbered in 16 bits too.
        const TAGS: usize = 1 << 16;
        struct TableLayout {
            entries: usize, slots: usize, states_at: usize, keys_at: usize, bytes: usize,
            first_width: usize, // Of the range of tags that is tried first.
        }
    }

    "groupby/fold_partitions.cu" {
        const MOST_FOLD_THREADS: usize = 1024;
        kernel fold_partitions(#[grid_constant] inputs: Inputs<'a>,
            #[grid_constant] source: Partitions<'a>, seed: u64,
            #[grid_constant] layout: TableLayout, entries: *mut u16,
            #[grid_constant] totals: GlobalStates<'a>,
            keys: *mut void, capacity: u32, progress: *mut Progress);
    }
}

impl<'a> KeyReader<'a> {
    pub fn of(Keys { columns, dropping }: Keys<'a>) -> Self {
        Self { columns, dropping }
    }
}

//! Building the tables that find a row by its key, and probing them.

use std::sync::Arc;

use warpfold_core::fold::Keys;
use warpfold_core::join::{JoinPlan, JoinStrategy, JoinTable};
use warpfold_core::{Buffer, Column, DType, Result};

use crate::abi::{
    self, Entering, HashTable, JOIN_ITEMS, JOIN_THREADS, KeySpan, RowTable, TableParts, WordKeys,
};
use crate::compiler::Fixed;
use crate::copy::{mask_bytes, validity};
use crate::driver::{Grid, Module};
use crate::forecast::Odds;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;
use crate::rows::offsets_of_sizes;

/// Fewer rows get twice the buckets, which then still fit a cache and are seldom full.
const FEW_ROWS: usize = 1 << 19;

/// On an H200, 100 million writes at random to a table of 400 MB take 6 ms.
const CACHED_BYTES: usize = 64 << 20;

/// A table's distinct keys, and its two buffers.
type Built = (usize, [Buffer; 2]);

fn words(column: &Column) -> WordKeys<'_> {
    WordKeys { column, rows: column.rows(), is_wide: column.dtype() == DType::INT64 }
}

fn span(plan: JoinPlan) -> KeySpan {
    KeySpan { least: plan.least, size: plan.span }
}

fn tiles(items: usize) -> Grid {
    let blocks = items.div_ceil(JOIN_THREADS * JOIN_ITEMS);
    Grid { blocks, threads: JOIN_THREADS, shared_bytes: 0 }
}

fn bucket_bits(rows: usize) -> usize {
    rows.ilog2() as usize + 1 + usize::from(rows < FEW_ROWS)
}

pub(crate) fn integer_range(gpu: &Gpu, column: &Column) -> Result<Option<(i64, i64)>> {
    let (module, bounds) = (tables_module(gpu)?, &gpu.pool.zeroed(16)?);
    // SAFETY: the column is INT32 or INT64, and both bounds are zeroed.
    unsafe {
        module.launch(tiles(column.rows()), abi::find_range { keys: words(column), bounds })?
    };
    let [below, above] = gpu.read::<[i64; 2]>(bounds)?;
    Ok(Some((!below ^ i64::MIN, above ^ i64::MIN)).filter(|(least, most)| least <= most))
}

pub(crate) fn build_table(gpu: &Gpu, keys: Keys, plan: JoinPlan) -> Result<JoinTable> {
    let (distinct, buffers) = match plan.strategy {
        JoinStrategy::Direct => build_direct(gpu, words(&keys.columns[0]), span(plan)),
        JoinStrategy::Bitmap => build_bitmap(gpu, words(&keys.columns[0]), span(plan)),
        JoinStrategy::Hash => build_hash(gpu, words(&keys.columns[0])),
        JoinStrategy::General => build_general(gpu, keys),
    }?;
    Ok(JoinTable::new(plan, keys.columns, distinct, buffers))
}

/// The keys that enter a table, and their rows unless those are their places.
struct Ordered(Column, Buffer);

impl Ordered {
    /// By the part of the table that each goes to, if that is too large for the cache.
    fn for_table(gpu: &Gpu, keys: WordKeys, parts: TableParts, table_bytes: usize) -> Result<Self> {
        let own = Self(keys.column.clone(), Buffer::default());
        if table_bytes <= CACHED_BYTES || gpu.pool.memory().free_bytes() < 2 * 12 * keys.rows {
            return Ok(own);
        }
        let (module, grid) = (tables_module(gpu)?, tiles(keys.rows));
        let totals = &gpu.pool.zeroed(4 * JOIN_THREADS)?;
        // SAFETY: the shift leaves each valid key a part below JOIN_THREADS, which has a zeroed total.
        unsafe { module.launch(grid, abi::count_parts { keys, parts, totals })? };
        let cursors = &offsets_of_sizes(gpu, totals)?;
        let count = gpu.read::<u32>(&cursors.slice(4 * JOIN_THREADS, 4))? as usize;
        if count == 0 {
            return Ok(own);
        }
        let (parted_keys, parted_rows) =
            (&gpu.pool.allocate(8 * count)?, &gpu.pool.allocate(4 * count)?);
        // SAFETY: each part's cursor is at the start of room for the keys that were counted for it.
        unsafe {
            module.launch(
                grid,
                abi::scatter_parts { keys, parts, cursors, parted_keys, parted_rows },
            )?
        };
        Ok(Self(Column::fixed(DType::INT64, parted_keys.clone(), None), parted_rows.clone()))
    }

    fn view(&self) -> Entering<'_> {
        Entering { keys: words(&self.0), rows: &self.1 }
    }
}

fn build_direct(gpu: &Gpu, keys: WordKeys, span: KeySpan) -> Result<Built> {
    let module = tables_module(gpu)?;
    let [distinct, slots] = gpu.zeroed_together([4, 4 * (span.size + 1)])?;
    let shift = ((span.size | 1).ilog2() + 1).saturating_sub(JOIN_THREADS.ilog2()) as usize;
    let ordered =
        Ordered::for_table(gpu, keys, TableParts { is_hashed: false, span, shift }, slots.len())?;
    let from = ordered.view();
    // SAFETY: there is a zeroed slot for each place, and for the one after the last.
    unsafe {
        module
            .launch(Grid::over(from.keys.rows), abi::fill_direct { from, span, slots: &slots })?;
        let count = abi::count_direct { span, slots: &slots, distinct: &distinct };
        module.launch(tiles(span.size + 1), count)?;
    }
    Ok((gpu.read::<u32>(&distinct)? as usize, [slots, Buffer::default()]))
}

fn build_bitmap(gpu: &Gpu, keys: WordKeys, span: KeySpan) -> Result<Built> {
    let (module, count) = (tables_module(gpu)?, span.size / 32 + 1);
    let (entries, sizes) = (&gpu.pool.zeroed(8 * count)?, &gpu.pool.allocate(4 * count)?);
    // SAFETY: there is a zeroed bit for each place, and a size for each entry.
    unsafe {
        module.launch(Grid::over(keys.rows), abi::fill_bitmap { keys, span, entries })?;
        module.launch(Grid::over(count), abi::count_bitmap { entries, count, sizes })?;
    }
    let starts = &offsets_of_sizes(gpu, sizes)?;
    let distinct = gpu.read::<u32>(&starts.slice(4 * count, 4))? as usize;
    let rows = gpu.pool.allocate(4 * distinct)?;
    // SAFETY: each entry has a start, and each valid key a set bit, whose rank is below `distinct`.
    unsafe {
        module.launch(Grid::over(count), abi::rank_bitmap { entries, count, starts })?;
        module
            .launch(Grid::over(keys.rows), abi::place_rows { keys, span, entries, rows: &rows })?;
    }
    Ok((distinct, [entries.clone(), rows]))
}

fn build_hash(gpu: &Gpu, keys: WordKeys) -> Result<Built> {
    let (module, bits) = (tables_module(gpu)?, bucket_bits(keys.rows));
    let [entries, overflow, left_out] = gpu.zeroed_together([16 << bits, 8 * keys.rows, 4])?;
    let table = HashTable { keys, entries: &entries, bits, overflow: &overflow };
    let (span, shift) = (KeySpan { least: 0, size: 0 }, 64 - JOIN_THREADS.ilog2() as usize);
    let ordered =
        Ordered::for_table(gpu, keys, TableParts { is_hashed: true, span, shift }, entries.len())?;
    let (from, count) = (ordered.view(), ordered.0.rows());
    // SAFETY: both tables are zeroed, and have the sizes that `HashTable` asks for.
    unsafe {
        module.launch(Grid::over(count), abi::fill_hash { from, table, left_out: &left_out })?
    };
    Ok((count - gpu.read::<u32>(&left_out)? as usize, [entries, overflow]))
}

fn build_general(gpu: &Gpu, keys: Keys) -> Result<Built> {
    let (module, rows) = (tables_module(gpu)?, keys.rows());
    let [slots, left_out] = gpu.zeroed_together([8 * rows, 4])?;
    let (keys, table) = (GroupingKeys::new(gpu, keys)?, RowTable { slots: &slots, size: 2 * rows });
    let fill = abi::fill_general { keys: keys.view(), rows, table, left_out: &left_out };
    // SAFETY: the table is zeroed, and has two slots for each row.
    unsafe { module.launch(Grid::over(rows), fill)? };
    Ok((rows - gpu.read::<u32>(&left_out)? as usize, [slots, Buffer::default()]))
}

pub(crate) fn look_up(gpu: &Gpu, table: &JoinTable, columns: &[Column]) -> Result<Column> {
    let (module, rows) = (tables_module(gpu)?, columns[0].rows());
    let (found, mask) = (&gpu.pool.allocate(4 * rows)?, &gpu.pool.allocate(mask_bytes(rows))?);
    let JoinTable { plan, keys: held, slots, extra, .. } = table;
    let (keys, span, grid) = (words(&columns[0]), span(*plan), tiles(rows));
    // SAFETY: the table was built above for its strategy, from keys of these types, and both outputs
    // have a place for each row.
    unsafe {
        match plan.strategy {
            JoinStrategy::Direct => {
                let slots = if table.is_arranged { Buffer::EMPTY } else { slots };
                module.launch(grid, abi::probe_direct { keys, span, slots, found, mask })?;
            }
            JoinStrategy::Bitmap => {
                let probe =
                    abi::probe_bitmap { keys, span, entries: slots, rows: extra, found, mask };
                module.launch(grid, probe)?;
            }
            JoinStrategy::Hash => {
                let (held, bits) = (words(&held[0]), bucket_bits(held[0].rows()));
                let table = HashTable { keys: held, entries: slots, bits, overflow: extra };
                module.launch(grid, abi::probe_hash { keys, table, found, mask })?;
            }
            JoinStrategy::General => {
                let table = RowTable { slots, size: 2 * held[0].rows() };
                let described = |columns| GroupingKeys::new(gpu, Keys { columns, dropping: 0 });
                let (keys, held) = (described(columns)?, described(held)?);
                let (keys, held) = (keys.view(), held.view());
                let probe = abi::probe_general { keys, rows, held, table, found, mask };
                module.launch(Grid::over(rows), probe)?;
            }
        }
    }
    Ok(Column::fixed(DType::INT32, found.clone(), validity(mask.clone())))
}

fn tables_module(gpu: &Gpu) -> Result<Arc<Module>> {
    gpu.prepare(&Fixed::JoinTables, |forecast| {
        forecast.add(Odds::Sure, [Fixed::Columns]);
        forecast.add(Odds::Even, [Fixed::Rows]);
    });
    gpu.module(Fixed::JoinTables)
}

//! A column chunk's dictionary.

use std::sync::Arc;

use parquet::basic::Type as Physical;
use warpfold_core::{Backend, Column, DType, Layout, Result};
use warpfold_ops::gather::gather;

use crate::convert::Conversion;
use crate::encoding::Decoder;
use crate::errors::damaged;
use crate::host::HostBuffer;
use crate::page::{Encoding, Page};
use crate::plan::LeafPlan;
use crate::spread;
use crate::values::Values;

/// Sorting a larger dictionary costs more than its users save.
pub(crate) const MOST_KEPT: usize = 1 << 14;

/// Whether the values of a chunk of this many `rows` come as a dictionary of its `entries`. Those
/// must be used twice on average.
pub(crate) fn is_kept(leaf: &LeafPlan, entries: usize, rows: u64) -> bool {
    leaf.keeps_dictionary && (1..=MOST_KEPT).contains(&entries) && 2 * entries as u64 <= rows
}

/// The distinct entries in ascending order, and each entry's `u32` place among those.
pub(crate) fn ranked(backend: &dyn Backend, entries: &Values) -> Result<(Values, HostBuffer)> {
    let mut order = HostBuffer::zeroed::<u32>(backend, entries.count)?;
    let mut ranks = HostBuffer::zeroed::<u32>(backend, entries.count)?;
    let (order, entry) = (order.typed_mut::<u32>(), |at: u32| entries.get(at as usize));
    order.iter_mut().zip(0..).for_each(|(slot, at)| *slot = at);
    order.sort_unstable_by_key(|&at| entry(at));
    let mut count = 0;
    for place in 0..order.len() {
        let at = order[place];
        if count == 0 || entry(order[count - 1]) != entry(at) {
            order[count] = at;
            count += 1;
        }
        ranks.typed_mut()[at as usize] = count as u32 - 1;
    }
    let mut values = Values::new(entries.width);
    values.gather(backend, entries, &order[..count]).map(|()| (values, ranks))
}

/// # Safety
/// `values` must be what [`ranked`] gave, and each valid row of the INT32 `ranks` a place among them.
pub(crate) unsafe fn of_ranks(ranks: &Column, values: Arc<Column>) -> Column {
    let dtype = values.dtype();
    let layout = Layout::Dictionary { indices: ranks.row_buffer().clone(), values };
    // SAFETY: the caller vouches for the indices, and for the values' order.
    unsafe { Column::new(dtype, ranks.rows(), layout, ranks.validity().cloned()) }
}

pub(crate) struct Dictionary {
    /// As stored: in any order, and perhaps repeated.
    pub entries: Values,
    is_kept: bool,
    /// Made for the first batch that needs it.
    prepared: Option<Prepared>,
}

struct Prepared {
    values: Arc<Column>,
    /// If it is kept, each entry's `u32` row among the values, which are distinct and ascending.
    ranks: HostBuffer,
}

impl Dictionary {
    /// The chunk has this many `rows`.
    pub fn new(backend: &dyn Backend, page: &Page, leaf: &LeafPlan, rows: u64) -> Result<Self> {
        let (bytes, count) = (page.decompress(backend)?, page.values);
        let bits = if leaf.physical == Physical::BOOLEAN { 1 } else { 8 * leaf.width.unwrap_or(4) };
        if count.saturating_sub(1).saturating_mul(bits.max(1)) > 8 * bytes.len() {
            return Err(damaged!("a dictionary claims {count} values in {} bytes", bytes.len()));
        }
        // Old writers name the indices' encoding here.
        let encoding =
            if page.encoding == Encoding::Dictionary { Encoding::Plain } else { page.encoding };
        let mut entries = Values::new(leaf.width);
        Decoder::new(encoding, leaf.physical, bytes, count)?.read(backend, count, &mut entries)?;
        Ok(Self { entries, is_kept: is_kept(leaf, count, rows), prepared: None })
    }

    pub fn check(&self, indices: &[u32]) -> Result<()> {
        // A count has 31 bits. This needs no vector instruction that some processors lack.
        let count = self.entries.count as u32;
        let last = count.wrapping_sub(1);
        if indices.iter().fold(0, |any, &index| any | index | last.wrapping_sub(index)) >> 31 == 0 {
            return Ok(());
        }
        let highest = indices.iter().max().unwrap_or(&0);
        Err(damaged!("an index is {highest} in a dictionary of {count}"))
    }

    /// As [`spread::column`], of `indices` that have passed [`Self::check`].
    pub fn column(
        &mut self,
        backend: &dyn Backend,
        conversion: &Conversion,
        mut indices: Values,
        levels: &[u8],
        valid: u8,
    ) -> Result<Column> {
        let prepared =
            self.prepared.take().map_or_else(|| self.prepare(backend, conversion), Ok)?;
        let Prepared { values, ranks } = self.prepared.insert(prepared);
        if self.is_kept {
            let ranks = ranks.typed::<u32>();
            indices.bytes.typed_mut::<u32>().iter_mut().for_each(|it| *it = ranks[*it as usize]);
        }
        let indices = spread::column(backend, DType::INT32, indices, levels, valid)?;
        if !self.is_kept {
            return gather(backend, values, &indices);
        }
        // SAFETY: `prepare` ranked the entries, and each valid index has become its entry's rank.
        Ok(unsafe { of_ranks(&indices, values.clone()) })
    }

    fn prepare(&self, backend: &dyn Backend, conversion: &Conversion) -> Result<Prepared> {
        let (values, ranks) = match self.is_kept {
            true => ranked(backend, &self.entries)?,
            false => (self.entries.copied(backend)?, HostBuffer::default()),
        };
        let values = conversion.apply(backend, values)?;
        let values = spread::column(backend, conversion.dtype(), values, &[], 0)?.into();
        Ok(Prepared { values, ranks })
    }
}

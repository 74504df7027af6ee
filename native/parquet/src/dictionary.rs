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

/// A dictionary is kept only if it is this small, and its entries are used twice on average.
/// Sorting a larger one costs more than its users save.
const MOST_KEPT: usize = 1 << 14;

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
        let pays = (1..=MOST_KEPT).contains(&count) && 2 * count as u64 <= rows;
        Ok(Self { entries, is_kept: leaf.keeps_dictionary && pays, prepared: None })
    }

    pub fn check(&self, indices: &[u32]) -> Result<()> {
        match indices.iter().fold(0, |highest, &index| index.max(highest)) as usize {
            highest if highest < self.entries.count => Ok(()),
            highest => {
                Err(damaged!("an index is {highest} in a dictionary of {}", self.entries.count))
            }
        }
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
        let layout =
            Layout::Dictionary { indices: indices.row_buffer().clone(), values: values.clone() };
        // SAFETY: each valid index is a rank among the values, which `prepare` sorted and made distinct.
        Ok(unsafe {
            Column::new(values.dtype(), indices.rows(), layout, indices.validity().cloned())
        })
    }

    fn prepare(&self, backend: &dyn Backend, conversion: &Conversion) -> Result<Prepared> {
        let entries = &self.entries;
        let mut order = HostBuffer::zeroed::<u32>(backend, entries.count)?;
        let (order, mut ranks) = (order.typed_mut::<u32>(), HostBuffer::default());
        order.iter_mut().zip(0..).for_each(|(slot, at)| *slot = at);
        let mut count = entries.count;
        if self.is_kept {
            let entry = |at: u32| entries.get(at as usize);
            order.sort_unstable_by_key(|&at| entry(at));
            let ranks = ranks.grow::<u32>(backend, entries.count)?;
            count = 0;
            for place in 0..order.len() {
                let at = order[place];
                if count == 0 || entry(order[count - 1]) != entry(at) {
                    order[count] = at;
                    count += 1;
                }
                ranks[at as usize] = count as u32 - 1;
            }
        }
        let mut values = Values::new(entries.width);
        values.gather(backend, entries, &order[..count])?;
        let values = conversion.apply(backend, values)?;
        let values = spread::column(backend, conversion.dtype(), values, &[], 0)?.into();
        Ok(Prepared { values, ranks })
    }
}

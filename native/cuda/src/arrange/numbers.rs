//! Finding each row's key among the distinct keys.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, Result};

use super::partition::PartitionShape;
use super::tile::Tile;
use super::words::Words;
use crate::abi;
use crate::compiler::Program;
use crate::driver::Grid;
use crate::forecast::Odds;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

const BUCKET_BYTES: usize = 16;
/// Few keys get two buckets each, and many get one.
const SPARE_BUCKETS: usize = 1024;

/// On an H100, 100 million INT64 keys take 0.33 ms in 100 groups and 0.91 in a million. Half the
/// items add 0.3 ms to each, and so do 60% of the buckets to the second.
const TILE: Tile = Tile { threads: 256, items: 8, blocks: 4 };

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Numbers;

impl Program for Numbers {
    fn file(&self) -> &'static str {
        "arrange/numbers.cu"
    }

    fn definitions(&self) -> String {
        TILE.definitions()
    }
}

pub(crate) fn number_rows(gpu: &Gpu, keys: Keys, distinct: &[Column]) -> Result<Buffer> {
    let partitions = [8, 4].map(|width| PartitionShape::new(width, gpu.device.shared_bytes));
    gpu.prepare(&Numbers, |forecast| forecast.add(Odds::Even, partitions));
    let (rows, groups) = (keys.rows(), distinct[0].rows());
    let size = groups + groups.min(SPARE_BUCKETS);
    let buckets = gpu.pool.zeroed(size * BUCKET_BYTES)?;
    let numbers = Words::allocate(gpu, rows, groups.ilog2() + 1)?;
    let distinct = GroupingKeys::new(gpu, Keys { columns: distinct, dropping: 0 })?;
    let keys = GroupingKeys::new(gpu, keys)?;
    let (keys, distinct) = (keys.view(), distinct.view());
    let table = abi::NumberTable { buckets: &buckets, size, groups };
    let module = gpu.module(Numbers)?;
    let grid = Grid { blocks: rows.div_ceil(TILE.rows()), threads: TILE.threads, shared_bytes: 0 };
    // SAFETY: the table is zeroed and has room for every key, both sets of keys have the same
    // types, and there is a number for each row.
    unsafe {
        module.launch(Grid::over(groups), abi::enter_numbers { distinct, table })?;
        module.launch(
            grid,
            abi::look_up_numbers { keys, count: rows, distinct, table, numbers: numbers.view() },
        )?;
    }
    Ok(numbers.data)
}

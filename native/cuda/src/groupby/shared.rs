//! The fused fold of known groups in shared memory: its layout and its launch.

use warpfold_core::Result;
use warpfold_core::fold::Keys;

use super::packing::Packing;
use super::passes::{PassShape, StateLayout};
use super::selection::Misses;
use super::states::DeviceState;
use super::thresholds::*;
use super::totals::Totals;
use crate::abi::{self, Inputs, KeyReader, Known, SharedLayout};
use crate::compiler::Program;
use crate::driver::{Argument, Grid};
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

/// One such block on each multiprocessor, so that there are as few tables as can be.
pub(super) const THREADS: usize = 1024;

/// The groups of all the classes are numbered in 16 bits.
const MOST_ENTRIES: usize = u16::MAX as usize / MOST_CLASSES;
/// More than the alignment of a table's parts takes, with the widest states.
const PADDING_BYTES: usize = 1 << 10;

/// What the kernel is compiled for. The number of groups is an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SharedShape {
    /// `None` for keys that are hashed, and compared in place.
    pub packing: Option<Packing>,
    pub pass: PassShape,
    /// Whether lanes with the same group merge before they touch its states.
    pub combine: bool,
}

impl SharedShape {
    fn rows_per_thread(&self) -> usize {
        self.packing.as_ref().map_or(1, |packing| self.pass.rows_per_thread(packing.words()))
    }
}

impl Program for SharedShape {
    fn file(&self) -> &'static str {
        "groupby/fold_shared.cu"
    }

    fn definitions(&self) -> String {
        let keys = match &self.packing {
            Some(packing) => packing.definitions() + "#include \"groupby/packed_keys.cuh\"\n",
            None => "#include \"groupby/hashed_keys.cuh\"\n".into(),
        };
        keys + &tile_definitions(&self.pass, self.rows_per_thread(), self.combine)
    }
}

/// What `groupby/tiles.cuh` asks for.
pub(super) fn tile_definitions(pass: &PassShape, rows_per_thread: usize, combine: bool) -> String {
    pass.definitions()
        + &format!(
            "constexpr u32 THREADS = {THREADS}, ROWS_PER_THREAD = {rows_per_thread};\nconstexpr bool COMBINE = {combine};\n"
        )
}

/// How known groups are folded. The first `hot` of them get more copies of their states.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct KnownPlan {
    pub packing: Option<Packing>,
    pub groups: usize,
    pub hot: usize,
    /// The parts into which the groups are split, each with a table of its own.
    pub classes: usize,
    pub top_share: f64,
    pub clustering: f64,
    /// Overrides the choice of whether lanes combine.
    pub combine: Option<bool>,
    /// `None` for any number, which needs a single class.
    pub miss_capacity: Option<usize>,
}

fn key_bytes(packing: Option<&Packing>) -> usize {
    packing.map_or(8, |packing| 4 * packing.words())
}

/// The bytes of a table for each entry, but for its states: key, slots and, with classes, group.
fn entry_overhead(packing: Option<&Packing>, is_split: bool) -> usize {
    key_bytes(packing) + 2 * FEWEST_SLOTS_PER_GROUP + 2 * usize::from(is_split)
}

/// The groups that one table can hold, whatever its plan.
pub(super) fn table_capacity(
    packing: Option<&Packing>,
    states: &StateLayout,
    shared_bytes: usize,
) -> usize {
    let entry = entry_overhead(packing, true) + states.widest_input();
    ((shared_bytes - HOT_BYTES) / entry).min(MOST_ENTRIES)
}

impl KnownPlan {
    /// Of one table. Classes differ in size by chance, so each has room to spare.
    pub fn entries(&self) -> usize {
        let share = (self.groups - self.hot).div_ceil(self.classes);
        (self.hot + share + 6 * share.isqrt()).min(self.groups)
    }

    /// The bytes that a table has for each entry's states.
    fn room(&self, shared_bytes: usize) -> usize {
        let kept = if self.hot > 0 { HOT_BYTES } else { PADDING_BYTES };
        let overhead = entry_overhead(self.packing.as_ref(), self.classes > 1);
        ((shared_bytes - kept) / self.entries()).saturating_sub(overhead)
    }

    pub fn fits(&self, states: &StateLayout, shared_bytes: usize) -> bool {
        (1..=MOST_ENTRIES).contains(&self.entries())
            && self.room(shared_bytes) >= states.widest_input().max(1)
    }

    fn layout(&self, pass: &PassShape, shared_bytes: usize, rows_per_block: usize) -> SharedLayout {
        let (entries, state_bytes) = (self.entries(), pass.shared_bytes());
        let with =
            |slots, hot_copies, copies| self.layout_with(slots, hot_copies, copies, state_bytes);
        let fewest_slots = FEWEST_SLOTS_PER_GROUP * entries;
        // Setting up must not cost a block more than its rows do.
        let wanted_slots = (entries * SLOTS_PER_GROUP).min(MOST_SLOTS).min(rows_per_block);
        let spare = shared_bytes.saturating_sub(with(fewest_slots, 1, 1).bytes + HOT_BYTES);
        let slots = wanted_slots.clamp(fewest_slots, fewest_slots + spare / 2);

        let bare = with(slots, 1, 1).bytes;
        let budget = (shared_bytes / 2).max(bare + HOT_BYTES).min(shared_bytes);
        let fits = |layout: &SharedLayout| {
            layout.bytes <= budget && layout.cells <= entries.max(rows_per_block / 2)
        };
        let halvings =
            |from: usize| std::iter::successors(Some(from), |&n| (n > 1).then_some(n / 2));
        let (most_hot, most_cold) = match pass.states().any(DeviceState::retries) {
            true => (
                ((self.top_share * COPIES_FOR_ALL_ROWS as f64) as usize)
                    .next_power_of_two()
                    .max(32),
                32,
            ),
            false => (32, 1),
        };
        let hot_copies =
            halvings(most_hot).find(|&copies| fits(&with(slots, copies, 1))).unwrap_or(1);
        halvings(most_cold)
            .map(|copies| with(slots, hot_copies, copies))
            .find(fits)
            .unwrap_or(with(slots, hot_copies, 1))
    }

    fn layout_with(
        &self,
        slots: usize,
        hot_copies: usize,
        copies: usize,
        state_bytes: usize,
    ) -> SharedLayout {
        let (entries, classes, hot_entries) = (self.entries(), self.classes, self.hot);
        let [hot_copy_bits, copy_bits] = [hot_copies, copies].map(|copies| copies.ilog2() as usize);
        let aligned = |bytes: usize| bytes.next_multiple_of(16);
        let cells =
            (hot_entries * hot_copies + (entries - hot_entries) * copies).next_multiple_of(4);
        let keys_at = aligned(slots * 2);
        let groups_at = keys_at + aligned((entries + 1) * key_bytes(self.packing.as_ref()));
        let states_at = groups_at + if classes > 1 { aligned((entries + 1) * 2) } else { 0 };
        let bytes = states_at + cells * state_bytes;
        SharedLayout {
            entries,
            slots,
            classes,
            hot_entries,
            hot_copy_bits,
            copy_bits,
            cells,
            keys_at,
            groups_at,
            states_at,
            bytes,
        }
    }

    fn combining_pays(&self, pass: &PassShape, layout: &SharedLayout) -> bool {
        // Other lanes of the warp that are expected to want the same cell.
        let rivals =
            |share: f64, copy_bits: usize| share * (32_usize >> copy_bits).saturating_sub(1) as f64;
        let bits = if self.hot == self.groups { layout.hot_copy_bits } else { layout.copy_bits };
        let most_rivals =
            rivals(self.top_share, layout.hot_copy_bits).max(rivals(self.clustering, bits));
        pass.states().any(DeviceState::retries) && most_rivals > MOST_RIVALS
    }
}

/// Folds the rows of the known groups into their zeroed totals, and lists the rest. Says whether
/// lanes combined.
pub(super) fn fold_known(
    gpu: &Gpu,
    (keys, described): (Keys, &GroupingKeys),
    totals: &Totals,
    plan: &KnownPlan,
    known: Known,
    misses: &Misses,
) -> Result<bool> {
    let (rows, device) = (keys.rows(), &gpu.device);
    let reader: &dyn Argument =
        if plan.packing.is_some() { &KeyReader::of(keys) } else { &described.view() };
    let room = plan.room(device.shared_bytes);
    let (mut misses, mut combined) = (misses.clone(), false);
    totals.each_pass(gpu, room, |pass, totals| {
        let inputs = Inputs { columns: &pass.inputs(gpu)? };
        let mut shape =
            SharedShape { packing: plan.packing.clone(), pass: pass.shape, combine: false };
        let teams = rows
            .div_ceil(THREADS * shape.rows_per_thread())
            .min(device.multiprocessors / plan.classes)
            .max(1);
        let layout = plan.layout(&shape.pass, device.shared_bytes, rows / teams);
        debug_assert!(layout.bytes <= device.shared_bytes);
        shape.combine = plan.combine.unwrap_or_else(|| plan.combining_pays(&shape.pass, &layout));
        combined |= shape.combine;
        let grid =
            Grid { blocks: teams * plan.classes, threads: THREADS, shared_bytes: layout.bytes };
        let module = gpu.module(shape)?;
        // SAFETY: the shape was made from these columns, which all have `rows` rows. The layout and
        // the totals have room for the plan's groups, and the table always keeps a free slot.
        unsafe {
            module.launch(
                grid,
                abi::fold_shared {
                    reader,
                    inputs,
                    rows,
                    known,
                    layout,
                    totals,
                    misses: misses.view(),
                },
            )?
        };
        misses = misses.unlisted();
        Ok(())
    })?;
    Ok(combined)
}

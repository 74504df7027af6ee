//! Every choice that the GPU's group-by makes, and its thresholds. A choice affects only the time
//! that a call takes. The measurements are in `docs/performance.md`.

use super::ids::Census;
use super::packing::Packing;
use super::passes::{Pass, PassShape, StateLayout};
use super::shared::{SharedLayout, SharedShape};
use super::states::DeviceState;

/// Enough to see, with few exceptions, every one of 5,000 equally common groups.
pub(super) const SAMPLE_ROWS: usize = 1 << 16;
/// Past this share of rows in unseen groups, the general path might as well take them all.
const MOST_UNSEEN: f64 = 0.25;
/// Slots are 16 bits wide and number the groups from 1.
const MOST_GROUPS: usize = 1 << 14;
/// A warp probes again if any of its 32 keys is displaced, so the table should be nearly empty.
const SLOTS_PER_GROUP: usize = 64;
const FEWEST_SLOTS_PER_GROUP: usize = 2;
const MOST_SLOTS: usize = 1 << 15;

/// What a sample says about the rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub longest_string: usize,
    /// The share of all rows whose group the sample has not seen.
    unseen: f64,
    /// The chance that two neighbouring rows have the same key.
    pub crowding: f64,
}

impl Estimate {
    pub fn new(census: Census, sampled: usize, rows: usize) -> Self {
        // Good and Turing: unseen groups hold about as many rows as those seen just once.
        let seen_once = f64::from(census.groups - census.repeated_groups);
        Self {
            longest_string: census.longest_string as usize,
            unseen: seen_once / sampled as f64 * (1.0 - sampled as f64 / rows as f64),
            crowding: f64::from(census.equal_neighbours) / sampled as f64,
        }
    }

    pub fn covers_most_rows(&self) -> bool {
        self.unseen <= MOST_UNSEEN
    }

    /// Room for the rows that the sample missed, with a wide margin.
    pub fn miss_capacity(&self, rows: usize) -> usize {
        ((4.0 * self.unseen * rows as f64) as usize + rows / 1024 + SAMPLE_ROWS).min(rows)
    }
}

pub(super) struct SharedPass<'a> {
    pub pass: Pass<'a>,
    pub shape: SharedShape,
    pub layout: SharedLayout,
}

/// A fold of known groups in shared memory.
pub(super) struct SharedRequest {
    pub packing: Packing,
    pub groups: usize,
    pub crowding: f64,
    /// Overrides the choice of whether lanes combine.
    pub combine: Option<bool>,
    /// The most that a block can have.
    pub shared_bytes: usize,
}

impl SharedRequest {
    /// `None` if the groups do not fit.
    pub fn plan<'a>(&self, states: &StateLayout<'a>) -> Option<Vec<SharedPass<'a>>> {
        if !(1..=MOST_GROUPS).contains(&self.groups) {
            return None;
        }
        let fewest_slots = (self.groups * FEWEST_SLOTS_PER_GROUP).next_power_of_two().max(8);
        let bare = self.layout(fewest_slots, 1, 0);
        let room = self.shared_bytes.checked_sub(bare.bytes)? / bare.cells;
        states.passes(room).into_iter().map(|pass| self.plan_pass(pass, fewest_slots)).collect()
    }

    fn plan_pass<'a>(&self, pass: Pass<'a>, fewest_slots: usize) -> Option<SharedPass<'a>> {
        let state_bytes = pass.shape.shared_bytes();
        let fits = |slots, copies, bytes| self.layout(slots, copies, state_bytes).bytes <= bytes;
        let halvings =
            |from: usize| std::iter::successors(Some(from), |&n| (n > 1).then_some(n / 2));
        let wanted_slots = (self.groups * SLOTS_PER_GROUP).next_power_of_two().min(MOST_SLOTS);
        let slots = halvings(wanted_slots)
            .take_while(|&slots| slots >= fewest_slots)
            .find(|&slots| fits(slots, 1, self.shared_bytes))?;
        let roomy = self.shared_bytes / 2;
        let copies = halvings(32).find(|&copies| fits(slots, copies, roomy)).unwrap_or(1);
        let shape = SharedShape {
            packing: self.packing.clone(),
            combine: self
                .combine
                .unwrap_or_else(|| combining_pays(&pass.shape, self.crowding, copies)),
            rows_per_thread: rows_per_thread(&self.packing, &pass.shape),
            pass: pass.shape.clone(),
        };
        Some(SharedPass { pass, shape, layout: self.layout(slots, copies, state_bytes) })
    }

    fn layout(&self, slots: usize, copies: usize, state_bytes: usize) -> SharedLayout {
        SharedLayout::new(self.groups, slots, copies, self.packing.words() * 4, state_bytes)
    }
}

fn combining_pays(pass: &PassShape, crowding: f64, copies: usize) -> bool {
    // Other lanes of the warp that are expected to want the same cell.
    let rivals = crowding * (32 / copies - 1) as f64;
    pass.states().any(DeviceState::retries) && rivals > 1.0
}

/// As many as the registers hold, so that enough loads are in flight; fewer for many states, whose
/// code is repeated for each row.
pub(super) fn rows_per_thread(packing: &Packing, pass: &PassShape) -> usize {
    const REGISTERS: usize = 32;
    let value_registers =
        |element: Option<warpfold_core::Element>| element.map_or(0, |e| e.width().div_ceil(4));
    let inputs = pass
        .inputs
        .iter()
        .map(|input| value_registers(input.element) + usize::from(input.nullable));
    let registers = packing.words() + inputs.sum::<usize>();
    (REGISTERS / registers).min(24 / pass.states().count().max(1)).clamp(1, 8)
}

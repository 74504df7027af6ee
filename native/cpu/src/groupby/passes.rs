//! A wide request, a few states at a time: every thread holds every state of a pass.

use warpfold_core::fold::{Folded, KeyedFold, Output, State};
use warpfold_core::rows::SortKey;
use warpfold_core::{Column, DType, Result};

use crate::CpuBackend;
use crate::gather::gather;
use crate::sort::sort_order;
use crate::states::Accumulators;

/// Its first output is each group's first row, by which the passes' results are lined up.
#[derive(Clone)]
struct FoldPass {
    states: Vec<State>,
    outputs: Vec<Output>,
}

impl FoldPass {
    fn new() -> Self {
        Self { states: vec![State::FirstRow], outputs: vec![Output::value(0, DType::INT32)] }
    }

    fn with(mut self, fold: &KeyedFold, output: Output) -> Self {
        let states = &mut self.states;
        let mut place = |state: usize| {
            states.iter().position(|&own| own == fold.states[state]).unwrap_or_else(|| {
                states.push(fold.states[state]);
                states.len() - 1
            })
        };
        let (state, valid_count) = (place(output.state), output.valid_count.map(place));
        self.outputs.push(Output { state, valid_count, ..output });
        self
    }
}

/// Each keeps within `room` bytes of states a group, unless one output alone does not.
fn cut(cpu: &CpuBackend, fold: &KeyedFold, room: usize) -> Vec<FoldPass> {
    let fits = |pass: &FoldPass| {
        Accumulators::new(&cpu.memory, fold.inputs, &pass.states).bytes_a_group() <= room
    };
    let mut passes: Vec<FoldPass> = Vec::new();
    for &output in fold.outputs {
        match passes.last().map(|last| last.clone().with(fold, output)).filter(fits) {
            Some(longer) => *passes.last_mut().expect("it has a last") = longer,
            None => passes.push(FoldPass::new().with(fold, output)),
        }
    }
    passes
}

/// Has `solve` fold each pass of a request that has outputs.
pub fn fold_in_passes(
    cpu: &CpuBackend,
    fold: &KeyedFold,
    room: usize,
    solve: impl Fn(&KeyedFold) -> Result<Folded>,
) -> Result<Folded> {
    let mut whole = Folded { keys: Vec::new(), outputs: Vec::new(), strategy: "" };
    for FoldPass { states, outputs } in cut(cpu, fold, room) {
        let Folded { mut keys, mut outputs, strategy } =
            solve(&KeyedFold { states: &states, outputs: &outputs, ..*fold })?;
        let first_rows = outputs.remove(0);
        if !whole.keys.is_empty() {
            keys.clear();
        }
        if first_rows.rows() > 0 {
            let key = SortKey { column: first_rows, descending: false, nulls_first: false };
            let order = Column::fixed(DType::INT32, sort_order(cpu, &[key])?, None);
            for column in keys.iter_mut().chain(&mut outputs) {
                *column = gather(cpu, column, &order)?;
            }
        }
        whole.keys.extend(keys);
        whole.outputs.extend(outputs);
        whole.strategy = strategy;
    }
    Ok(whole)
}

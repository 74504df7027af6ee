//! Cuts a request's states into passes over the rows.
//!
//! A pass takes a few inputs with all their states, so each input is loaded once, and the passes
//! of a wide request share their compiled code.

use warpfold_core::fold::{Fold, KeyedFold, State, StatePart, Total};
use warpfold_core::{Column, DType, Element, Result};

use super::states::DeviceState;
use crate::abi::Mask;
use crate::compiler::type_name;
use crate::gpu::Gpu;
use crate::overflow::Alarm;

/// Beyond these a kernel runs out of registers, and takes too long to compile.
const MOST_INPUTS: usize = 8;
const MOST_STATES: usize = 12;

/// What an input gives for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// No state reads the values.
    RowNumbers,
    Values {
        element: Element,
        dictionary: bool,
    },
    /// The first bytes of plain strings.
    Strings,
    /// The columns of [`State::MergedMoments`].
    Summaries {
        width: usize,
    },
    /// Those of [`State::CoMoments`].
    Pairs {
        width: usize,
    },
}

impl Source {
    /// The 32-bit words of one value, not counting a row's number.
    pub fn words(self) -> usize {
        match self {
            Self::RowNumbers => 0,
            Self::Values { element, .. } => element.width().div_ceil(4),
            Self::Strings => 2,
            Self::Summaries { width } => 2 * width.max(4),
            Self::Pairs { width } => 2 * width,
        }
    }

    /// Whether it is a wide integer, whose upper half is most often just its sign.
    pub fn may_be_halved(self) -> bool {
        matches!(self, Self::Values { element: Element::I64 | Element::I128, dictionary: false })
    }

    /// The states that it has after those of its folds.
    pub fn own_states(self) -> Vec<DeviceState> {
        match self {
            Self::Summaries { .. } => vec![DeviceState::SumOfM2s],
            Self::Pairs { width } => DeviceState::of_pairs(width > 2),
            _ => Vec::new(),
        }
    }

    fn columns(self) -> usize {
        if let Self::Summaries { width } | Self::Pairs { width } = self { width } else { 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputShape {
    pub source: Source,
    pub mask: Mask,
    pub states: Vec<DeviceState>,
}

impl InputShape {
    /// Whether the alarm follows its columns, as one more.
    fn is_watched(&self) -> bool {
        self.states.iter().any(|state| matches!(state, DeviceState::WatchedSum { .. }))
    }
}

/// What a pass's kernel is compiled for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PassShape {
    pub inputs: Vec<InputShape>,
}

impl PassShape {
    pub fn states(&self) -> impl Iterator<Item = DeviceState> {
        self.inputs.iter().flat_map(|input| input.states.iter().copied())
    }

    pub fn shared_bytes(&self) -> usize {
        self.states().map(DeviceState::shared_bytes).sum()
    }

    /// The rows that a thread of a fused fold takes at a time: as many as the registers hold, so
    /// that enough loads are in flight, but fewer for many states, whose code each row repeats.
    pub fn rows_per_thread(&self, key_words: usize) -> usize {
        const REGISTERS: usize = 24;
        let inputs = self
            .inputs
            .iter()
            .map(|input| input.source.words() + usize::from(input.mask.is_nullable()));
        let by_registers = REGISTERS / (key_words + inputs.sum::<usize>());
        by_registers.min(16 / self.states().count().max(1)).clamp(1, 6)
    }

    /// What `aggregates/pass.cuh` asks for.
    pub fn definitions(&self) -> String {
        let mut text = String::from(
            "#include \"aggregates/two_round.cuh\"\n#include \"aggregates/watched_sum.cuh\"\n",
        );
        let (mut inputs, mut states) = (String::new(), String::new());
        let (mut column, mut bytes) = (0, vec![0]);
        for (i, shape) in self.inputs.iter().enumerate() {
            let InputShape { source, mask, states: own } = shape;
            let input = match source {
                Source::RowNumbers => format!("RowNumbers<Mask::{mask:?}>"),
                Source::Values { element, dictionary } => {
                    format!("Values<{}, Mask::{mask:?}, {dictionary}>", type_name(*element))
                }
                Source::Strings => format!("Strings<Mask::{mask:?}>"),
                Source::Summaries { width } => format!("Summaries<{width}>"),
                Source::Pairs { width: 2 } => format!("Pairs<Mask::{mask:?}>"),
                Source::Pairs { .. } => "PairSummaries".into(),
            };
            text += &format!("using Input{i} = {input};\n");
            inputs += &format!(" X({i}, {column})");
            let (input, first) = (format!("Input{i}"), bytes.len() - 1);
            for (at, state) in own.iter().enumerate() {
                // A pass of the second round alone finds its anchors in global memory.
                let anchor_of =
                    |at: usize| bytes[(first + at).saturating_sub(own[at].anchor_distance())];
                let (s, byte, anchor) = (first + at, bytes[first + at], anchor_of(at));
                let name = match (source, state) {
                    (_, DeviceState::Cross) => {
                        let of_first =
                            own.iter().position(|state| state.round() == 2).unwrap_or(at);
                        format!("Cross<{input}, {}, {}>", first + of_first, anchor_of(of_first))
                    }
                    (Source::Pairs { .. }, _) if *state != DeviceState::SumOfCrosses => {
                        let side = usize::from(own[..at].contains(state));
                        let of_side = state.type_name(&format!("{input}::Side"));
                        format!("OnSide<{input}, {side}, {of_side}>")
                    }
                    _ => state.type_name(&input),
                };
                text += &format!("using State{s} = {name};\n");
                states += &format!(" X({s}, {i}, {column}, {byte}, {anchor})");
                bytes.push(byte + state.shared_bytes());
            }
            column += source.columns() + usize::from(shape.is_watched());
        }
        let last_round = self.states().map(DeviceState::round).max().unwrap_or(1);
        text + &format!(
            "constexpr u32 COLUMN_COUNT = {column}, STATE_COUNT = {}, LAST_ROUND = {last_round};\n\
             #define FOR_EACH_INPUT(X){inputs}\n#define FOR_EACH_STATE(X){states}\n",
            bytes.len() - 1
        )
    }
}

#[derive(Debug)]
pub(crate) struct FoldPass<'a> {
    pub shape: PassShape,
    columns: Vec<&'a Column>,
    alarm: Alarm,
    /// Each state's index in [`StateLayout::states`].
    pub indices: Vec<usize>,
}

impl FoldPass<'_> {
    /// The columns of its [`crate::abi::Inputs`].
    pub fn inputs(&self, gpu: &Gpu) -> Result<Vec<Column>> {
        let (mut own, mut columns) = (self.columns.iter().copied().cloned(), Vec::new());
        for input in &self.shape.inputs {
            columns.extend(own.by_ref().take(input.source.columns()));
            if input.is_watched() {
                columns.push(Column::fixed(DType::UINT32, self.alarm.word(gpu)?, None));
            }
        }
        Ok(columns)
    }

    /// Those of the inputs that [`Source::may_be_halved`].
    pub fn wide_integers(&self) -> Vec<&Column> {
        let sources = self.shape.inputs.iter().map(|input| input.source);
        let of_columns = sources.flat_map(|source| std::iter::repeat_n(source, source.columns()));
        let wide = of_columns.zip(&self.columns).filter(|(source, _)| source.may_be_halved());
        wide.map(|(_, &column)| column).collect()
    }

    fn has_room(&self, other: &Self, shared_bytes: usize) -> bool {
        self.shape.inputs.len() < MOST_INPUTS
            && self.indices.len() + other.indices.len() <= MOST_STATES
            && self.shape.shared_bytes() + other.shape.shared_bytes() <= shared_bytes
    }
}

/// A request's states, by input.
pub(crate) struct StateLayout<'a> {
    /// Each with the first column of its input.
    pub states: Vec<(DeviceState, &'a Column)>,
    /// For each of [`KeyedFold::states`], the index of its first part in `states`.
    pub first_parts: Vec<usize>,
    /// A pass for each input. Never empty.
    inputs: Vec<FoldPass<'a>>,
    /// Must be checked before the results are used.
    pub alarm: Alarm,
}

impl<'a> StateLayout<'a> {
    pub fn new(fold: &KeyedFold<'a>) -> Self {
        // States of the rows themselves go with one more input, whose column is never read.
        let of_rows = fold.inputs.len();
        let mut by_input = vec![Vec::new(); of_rows + 1];
        let mut layout = Self {
            states: Vec::new(),
            first_parts: vec![0; fold.states.len()],
            inputs: Vec::new(),
            alarm: Alarm::default(),
        };
        let folded = folded_inputs(fold);
        let mask = Mask::of_all(folded.iter().map(|&input| &fold.inputs[input]));
        // Which counts are asked for depends on which inputs have masks. So where only some have,
        // every input is counted, and one program serves all such batches.
        let counted_input = |state| match state {
            _ if mask != Mask::Either => None,
            State::Of { input, fold: Fold::Count } => Some(input),
            State::Rows => {
                folded.iter().copied().find(|&input| fold.inputs[input].validity().is_none())
            }
            _ => None,
        };
        let served: Vec<_> =
            (0..fold.states.len()).map(|index| moments_in_place_of(fold, index)).collect();
        for (index, &state) in fold.states.iter().enumerate() {
            match state {
                _ if served[index].is_some() || counted_input(state).is_some() => {}
                State::Rows => by_input[of_rows].push((index, Fold::Count)),
                State::FirstRow => by_input[of_rows].push((index, Fold::Min)),
                State::Of { input, fold } => by_input[input].push((index, fold)),
                State::MergedMoments { first, width } => {
                    let columns: Vec<_> = fold.inputs[first..first + width].iter().collect();
                    let source = Source::Summaries { width };
                    let moments = if width > 4 { Fold::HigherMoments } else { Fold::Moments };
                    layout.add_input(source, Mask::Present, &columns, &[(index, moments)]);
                }
                State::CoMoments { first, width } => {
                    let columns: Vec<_> = fold.inputs[first..first + width].iter().collect();
                    layout.first_parts[index] = layout.states.len();
                    let has_all = width == 2 && columns.iter().all(|of| of.validity().is_none());
                    let mask = if has_all { Mask::Absent } else { Mask::Present };
                    layout.add_input(Source::Pairs { width }, mask, &columns, &[]);
                }
            }
        }
        let mut counts = vec![0; of_rows];
        for &input in &folded {
            let (column, folds) = (&fold.inputs[input], &by_input[input]);
            if folds.is_empty() && mask != Mask::Either {
                continue;
            }
            let source = match column.dtype().element() {
                _ if folds.iter().all(|&(_, fold)| fold == Fold::Count) => Source::RowNumbers,
                Some(element) => Source::Values { element, dictionary: column.is_dictionary() },
                None => Source::Strings,
            };
            layout.add_input(source, mask, &[column], folds);
            counts[input] = layout.states.len() - 1;
        }
        if !by_input[of_rows].is_empty() || layout.inputs.is_empty() {
            layout.add_input(
                Source::RowNumbers,
                Mask::Absent,
                &[&fold.keys.columns[0]],
                &by_input[of_rows],
            );
        }
        for (index, moments) in served.into_iter().enumerate() {
            layout.first_parts[index] = match counted_input(fold.states[index]) {
                Some(input) => counts[input],
                None => layout.first_parts[moments.unwrap_or(index)],
            };
        }
        layout
    }

    /// With [`Mask::Either`], its last state is a count.
    fn add_input(
        &mut self,
        source: Source,
        mask: Mask,
        columns: &[&'a Column],
        folds: &[(usize, Fold)],
    ) {
        let element =
            if let Source::Values { element, .. } = source { element } else { Element::U32 };
        let first = self.states.len();
        for &(index, fold) in folds {
            self.first_parts[index] = self.states.len();
            self.states.extend(
                DeviceState::of(fold, element).into_iter().map(|state| (state, columns[0])),
            );
        }
        self.states.extend(source.own_states().into_iter().map(|state| (state, columns[0])));
        if mask == Mask::Either {
            self.states.push((DeviceState::Count, columns[0]));
        }
        let states = self.states[first..].iter().map(|&(state, _)| state).collect();
        let shape = PassShape { inputs: vec![InputShape { source, mask, states }] };
        self.inputs.push(FoldPass {
            shape,
            columns: columns.to_vec(),
            alarm: self.alarm.clone(),
            indices: (first..self.states.len()).collect(),
        });
    }

    pub fn rounds(&self) -> std::ops::RangeInclusive<u8> {
        1..=self.states.iter().map(|(state, _)| state.round()).max().unwrap_or(1)
    }

    /// Those of each round in turn, where shared memory is no limit.
    pub fn pass_shapes(&self) -> impl Iterator<Item = PassShape> {
        self.rounds().flat_map(|round| self.passes(Some(round), usize::MAX)).map(|pass| pass.shape)
    }

    /// The most shared memory that one input's states take in one round.
    pub fn widest_input(&self) -> usize {
        let passes = self.rounds().flat_map(|round| self.passes(Some(round), 0));
        passes.map(|pass| pass.shape.shared_bytes()).max().unwrap_or(0)
    }

    /// The passes of one round, or of both at once; there is always a first. Each keeps within
    /// `shared_bytes` a group, unless one input alone does not.
    pub fn passes(&self, round: Option<u8>, shared_bytes: usize) -> Vec<FoldPass<'a>> {
        let in_round = |state: &DeviceState| round.is_none_or(|round| state.round() == round);
        let mut passes: Vec<FoldPass> = Vec::new();
        for input in &self.inputs {
            let mut shape = input.shape.clone();
            shape.inputs[0].states.retain(in_round);
            let indices =
                input.indices.iter().copied().filter(|&index| in_round(&self.states[index].0));
            let (columns, alarm) = (input.columns.clone(), self.alarm.clone());
            let own = FoldPass { shape, columns, alarm, indices: indices.collect() };
            match passes.last_mut() {
                _ if own.indices.is_empty() && !self.states.is_empty() => {}
                Some(pass) if pass.has_room(&own, shared_bytes) => {
                    pass.shape.inputs.extend(own.shape.inputs);
                    pass.columns.extend(own.columns);
                    pass.indices.extend(own.indices);
                }
                _ => passes.push(own),
            }
        }
        passes
    }
}

/// The inputs, but for those that are only parts of moments or pairs, which see to their own masks.
fn folded_inputs(fold: &KeyedFold) -> Vec<usize> {
    let mut is_folded = vec![true; fold.inputs.len()];
    for state in fold.states {
        if let State::MergedMoments { first, width } | State::CoMoments { first, width } = *state {
            is_folded[first..first + width].fill(false);
        }
    }
    for state in fold.states {
        if let State::Of { input, .. } = *state {
            is_folded[input] = true;
        }
    }
    (0..is_folded.len()).filter(|&input| is_folded[input]).collect()
}

/// A float sum that only makes a mean is not needed beside its column's moments, whose first round
/// finds that mean. Returns their index.
fn moments_in_place_of(fold: &KeyedFold, state: usize) -> Option<usize> {
    let State::Of { input, fold: Fold::Sum(Total::Float64) | Fold::LargeSum } = fold.states[state]
    else {
        return None;
    };
    let find =
        |wanted| fold.states.iter().position(|&other| other == State::Of { input, fold: wanted });
    let (moments, sum) = (find(Fold::Moments)?, find(Fold::Sum(Total::Float64))?);
    let mut of_sum = fold.outputs.iter().filter(|output| output.state == sum);
    of_sum.all(|output| output.part == StatePart::Dividend).then_some(moments)
}

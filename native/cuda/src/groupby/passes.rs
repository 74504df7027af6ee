//! Cuts a request's states into passes over the rows, and places them in global memory.
//!
//! A pass takes a few inputs with all their states, so each input is loaded once, and the passes
//! of a wide request share their compiled code.

use warpfold_core::fold::{Fold, KeyedFold, State};
use warpfold_core::{Column, Element};

use super::states::DeviceState;
use crate::compiler::type_name;

/// Beyond these a kernel runs out of registers, and takes too long to compile.
const MOST_INPUTS: usize = 8;
const MOST_STATES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputShape {
    /// `None` when no state reads the values.
    pub element: Option<Element>,
    pub nullable: bool,
    pub dictionary: bool,
    pub states: Vec<DeviceState>,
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

    /// What `aggregates/pass.cuh` asks for.
    pub fn definitions(&self) -> String {
        let mut text = format!(
            "#include \"aggregates/states.cuh\"\nconstexpr u32 INPUT_COUNT = {};\n",
            self.inputs.len()
        );
        let (mut inputs, mut states) = (String::new(), String::new());
        let (mut number, mut byte, mut word) = (0, 0, 0);
        for (i, InputShape { element, nullable, dictionary, states: own }) in
            self.inputs.iter().enumerate()
        {
            let input = match element {
                Some(element) => {
                    format!("Values<{}, {nullable}, {dictionary}>", type_name(*element))
                }
                None => format!("RowNumbers<{nullable}>"),
            };
            text += &format!("using Input{i} = {input};\n");
            inputs += &format!(" X({i})");
            for state in own {
                text +=
                    &format!("using State{number} = {};\n", state.type_name(&format!("Input{i}")));
                states += &format!(" X({number}, {i}, {byte}, {word})");
                (number, byte, word) =
                    (number + 1, byte + state.shared_bytes(), word + state.global_words());
            }
        }
        text + &format!("#define FOR_EACH_INPUT(X){inputs}\n#define FOR_EACH_STATE(X){states}\n")
    }
}

#[derive(Debug, Default)]
pub(super) struct Pass<'a> {
    pub shape: PassShape,
    pub columns: Vec<&'a Column>,
    /// Where its states start among a group's words.
    pub first_word: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PlacedState<'a> {
    pub state: DeviceState,
    /// Its first word among a group's.
    pub word: usize,
    pub input: &'a Column,
}

/// A request's states, by input.
pub(super) struct StateLayout<'a> {
    /// In the order of [`KeyedFold::states`].
    pub placed: Vec<PlacedState<'a>>,
    /// Words of global memory for each group.
    pub stride: usize,
    /// In the order of their words. Never empty.
    inputs: Vec<(InputShape, &'a Column)>,
}

impl<'a> StateLayout<'a> {
    pub fn new(fold: &KeyedFold<'a>) -> Self {
        // States of the rows themselves go with an extra input, whose column is never read.
        let unread = &fold.keys.columns[0];
        let mut by_input = vec![Vec::new(); fold.inputs.len() + 1];
        for (index, state) in fold.states.iter().enumerate() {
            let (input, fold) = match *state {
                State::Rows => (fold.inputs.len(), Fold::Count),
                State::FirstRow => (fold.inputs.len(), Fold::Min),
                State::Of { input, fold } => (input, fold),
            };
            by_input[input].push((index, fold));
        }

        let (mut placed, mut inputs, mut stride) = (Vec::new(), Vec::new(), 0);
        for (input, folds) in by_input.iter().enumerate() {
            let column = fold.inputs.get(input);
            if folds.is_empty() && (column.is_some() || !inputs.is_empty()) {
                continue;
            }
            let read = column.filter(|_| folds.iter().any(|&(_, fold)| fold != Fold::Count));
            let mut shape = InputShape {
                element: read.and_then(|column| column.dtype().element()),
                nullable: column.is_some_and(|column| column.validity().is_some()),
                dictionary: read.is_some_and(Column::is_dictionary),
                states: Vec::new(),
            };
            let input = column.unwrap_or(unread);
            for &(index, fold) in folds {
                let state = DeviceState::of(fold, shape.element.unwrap_or(Element::U32));
                placed.push((index, PlacedState { state, word: stride, input }));
                stride += state.global_words();
                shape.states.push(state);
            }
            inputs.push((shape, input));
        }
        placed.sort_by_key(|&(index, _)| index);
        Self { placed: placed.into_iter().map(|(_, state)| state).collect(), stride, inputs }
    }

    /// At least one pass. Each keeps within `shared_bytes` a group, unless one input alone does not.
    pub fn passes(&self, shared_bytes: usize) -> Vec<Pass<'a>> {
        let mut passes = Vec::new();
        let mut pass = Pass::default();
        for (input, column) in &self.inputs {
            let bytes: usize = input.states.iter().map(|state| state.shared_bytes()).sum();
            let fits = pass.columns.len() < MOST_INPUTS
                && pass.shape.states().count() + input.states.len() <= MOST_STATES
                && pass.shape.shared_bytes() + bytes <= shared_bytes;
            if !fits && !pass.columns.is_empty() {
                let first_word = pass.first_word
                    + pass.shape.states().map(DeviceState::global_words).sum::<usize>();
                passes.push(std::mem::replace(&mut pass, Pass { first_word, ..Pass::default() }));
            }
            pass.shape.inputs.push(input.clone());
            pass.columns.push(column);
        }
        passes.push(pass);
        passes
    }
}

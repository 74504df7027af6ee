//! The inputs that several cases share.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use warpfold::{Column, Engine};

use crate::cases::Case;
use crate::data::Input;
use crate::upload::upload;

/// The columns in the backend's memory, by input and rows, kept while a case still needs them.
#[derive(Default)]
pub struct Uploaded(HashMap<(Input, usize), Column>);

impl Uploaded {
    pub fn table(&mut self, engine: &Engine, case: &Case) -> warpfold::Result<Vec<Column>> {
        let column = |input| match self.0.entry((input, case.rows)) {
            Entry::Occupied(entry) => Ok(entry.get().clone()),
            Entry::Vacant(entry) => Ok(entry.insert(upload(engine, input, case.rows)?).clone()),
        };
        case.operation.inputs().into_iter().map(column).collect()
    }

    pub fn keep_inputs_of(&mut self, cases: &[Case]) {
        self.0.retain(|(input, rows), _| {
            cases.iter().any(|case| case.rows == *rows && case.operation.inputs().contains(input))
        });
    }
}

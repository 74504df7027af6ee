//! Checks every row of an answer against a plain computation that shares no code with the library.

mod aggregates;
mod column;
pub mod digest;
mod elementwise;
mod expressions;
mod folds;
mod groups;
mod joins;
mod lists;
mod order;
mod pairs;
pub mod rolling;
mod shuffle;

use anyhow::{Context, Result, ensure};
use warpfold::HostColumn;

use self::column::{ExpectedColumn, check_shape};
use crate::data::{Input, Key};
use crate::operation::Operation;
pub use groups::Groups;

/// The right answer to a case, computed once for any number of strategies.
pub struct Expected(Answer);

enum Answer {
    Elementwise { rows: usize, column: ExpectedColumn },
    InOrder { rows: usize, columns: Vec<ExpectedColumn> },
    Grouped { groups: Groups, in_order: bool, columns: Vec<ExpectedColumn> },
}

impl Expected {
    pub fn of(operation: &Operation, rows: usize) -> Result<Self> {
        Ok(Self(match *operation {
            Operation::Round { values, places, mode } => {
                Answer::Elementwise { rows, column: elementwise::round(values, places, mode) }
            }
            Operation::PopCount(values) => {
                Answer::Elementwise { rows, column: elementwise::pop_count(values) }
            }
            Operation::Rolling(window) => {
                Answer::Elementwise { rows, column: rolling::expected(window, rows, 0..rows) }
            }
            Operation::Expression(expression) => {
                let (rows, columns) = expressions::of(expression, rows);
                Answer::InOrder { rows, columns }
            }
            Operation::Partition { key, partitions } => {
                Answer::InOrder { rows, columns: shuffle::of(key, partitions, rows) }
            }
            Operation::Join(join) => Answer::Elementwise { rows, column: joins::of(join) },
            Operation::Fold(fold) => {
                let (rows, columns) = folds::of(fold, rows);
                Answer::InOrder { rows, columns }
            }
            Operation::OfPairs { key, pair, ref aggregation } => {
                let groups = Groups::new(&[key], rows);
                let columns = vec![pairs::of(&groups, pair, aggregation)?];
                Answer::Grouped { groups, in_order: false, columns }
            }
            Operation::GroupBy { ref keys, ref aggregations, keys_sorted } => {
                let groups = Groups::new(keys, rows);
                let columns = aggregations
                    .iter()
                    .map(|(values, aggregation)| aggregates::of(&groups, *values, aggregation))
                    .collect::<Result<_>>()?;
                Answer::Grouped { groups, in_order: keys_sorted, columns }
            }
        }))
    }

    pub fn check(&self, answer: &[HostColumn]) -> Result<()> {
        match &self.0 {
            Answer::Elementwise { rows, column } => {
                ensure!(answer.len() == 1, "{} columns, not 1", answer.len());
                column.check(&answer[0], *rows, |row| row)
            }
            Answer::InOrder { rows, columns } => {
                ensure!(
                    answer.len() == columns.len(),
                    "{} columns, not {}",
                    answer.len(),
                    columns.len()
                );
                columns
                    .iter()
                    .zip(answer)
                    .try_for_each(|(column, got)| column.check(got, *rows, |row| row))
            }
            Answer::Grouped { groups, in_order, columns } => {
                let width = groups.keys().len() + columns.len();
                ensure!(answer.len() == width, "{} columns, not {width}", answer.len());
                let (keys, results) = answer.split_at(groups.keys().len());
                check_key_shapes(groups.keys(), keys, groups.present_count())?;
                let ids = groups.identify(keys)?;
                ensure!(!in_order || ids.is_sorted(), "the groups are not in input order");
                for (index, (expected, result)) in columns.iter().zip(results).enumerate() {
                    expected
                        .check(result, ids.len(), |row| ids[row] as usize)
                        .with_context(|| format!("aggregation {index}"))?;
                }
                Ok(())
            }
        }
    }
}

fn check_key_shapes(keys: &[Key], columns: &[HostColumn], rows: usize) -> Result<()> {
    keys.iter()
        .zip(columns)
        .try_for_each(|(&key, column)| check_shape(column, Input::Key(key).dtype(), rows))
}

//! What a case does, and the public call that does it.

use warpfold::shuffle::Route;
use warpfold::{
    Aggregation, BitCount, Column, Engine, GroupBy, GroupByOptions, Grouped, OnOverflow, Result,
    RoundMode,
};

use crate::data::{Input, Key, Values};
use crate::expressions::Expression;
use crate::folds::Fold;
use crate::joins::Lookup;
use crate::rolling::Rolling;

pub enum Operation {
    Round {
        values: Values,
        places: i32,
        mode: RoundMode,
    },
    PopCount(Values),
    Rolling(Rolling),
    Expression(Expression),
    Fold(Fold),
    Join(Lookup),
    /// Of the key and a long.
    Partition {
        key: Key,
        partitions: usize,
    },
    GroupBy {
        keys: Vec<Key>,
        aggregations: Vec<(Values, Aggregation)>,
        keys_sorted: bool,
    },
    /// A group-by of a struct of two columns.
    OfPairs {
        key: Key,
        pair: [Values; 2],
        aggregation: Aggregation,
    },
}

pub struct Answer {
    pub columns: Vec<Column>,
    /// Empty for an operation that has no strategies.
    pub strategy: &'static str,
}

impl From<Grouped> for Answer {
    fn from(Grouped { columns, strategy }: Grouped) -> Self {
        Self { columns, strategy }
    }
}

/// Makes the timed call on a table of [`Operation::inputs`].
pub type Call = Box<dyn Fn(&Engine, &[Column]) -> Result<Answer>>;

impl Operation {
    /// The columns that it reads, each once.
    pub fn inputs(&self) -> Vec<Input> {
        match self {
            Self::Round { values, .. } | Self::PopCount(values) => vec![Input::Values(*values)],
            Self::Rolling(rolling) => rolling.inputs(),
            Self::Expression(expression) => expression.inputs(),
            Self::Fold(fold) => fold.inputs(),
            Self::Join(join) => join.inputs(),
            Self::Partition { key, .. } => vec![Input::Key(*key), Input::Values(Values::Longs)],
            Self::OfPairs { key, pair: [first, second], .. } => {
                vec![Input::Key(*key), Input::Values(*first), Input::Values(*second)]
            }
            Self::GroupBy { keys, aggregations, .. } => {
                let mut inputs: Vec<_> = keys.iter().copied().map(Input::Key).collect();
                for &(values, _) in aggregations {
                    if !inputs.contains(&Input::Values(values)) {
                        inputs.push(Input::Values(values));
                    }
                }
                inputs
            }
        }
    }

    pub fn has_strategies(&self) -> bool {
        matches!(self, Self::GroupBy { .. } | Self::OfPairs { .. })
    }

    pub fn call(&self, strategy: Option<&str>) -> Call {
        let one_column = |column| Answer { columns: vec![column], strategy: "" };
        match *self {
            Self::Round { places, mode, .. } => Box::new(move |engine, table| {
                engine.round(&table[0], places, mode, OnOverflow::Fail).map(one_column)
            }),
            Self::Fold(fold) => Box::new(move |engine, table| {
                Ok(Answer { columns: fold.call(engine, table)?, strategy: "" })
            }),
            Self::Expression(expression) => Box::new(move |engine, table| {
                Ok(Answer { columns: expression.call(engine, table)?, strategy: "" })
            }),
            Self::Join(join) => Box::new(move |engine, table| {
                join.call(engine, table).map(|(columns, strategy)| Answer { columns, strategy })
            }),
            Self::Partition { partitions, .. } => Box::new(move |engine, table| {
                let arranged = engine.partition(table, Route::Hash(&table[..1]), partitions)?;
                Ok(Answer { columns: arranged.columns, strategy: "" })
            }),
            Self::PopCount(_) => Box::new(move |engine, table| {
                engine.count_bits(&table[0], BitCount::Ones).map(one_column)
            }),
            Self::Rolling(rolling) => {
                let request = rolling.request();
                Box::new(move |engine, table| {
                    engine.windows(table, &request).map(|columns| Answer { columns, strategy: "" })
                })
            }
            Self::OfPairs { ref aggregation, .. } => {
                let strategy = strategy.map(str::to_owned);
                let request = GroupBy {
                    keys: vec![0],
                    aggregations: vec![(1, aggregation.clone())],
                    options: GroupByOptions { strategy, ..Default::default() },
                };
                Box::new(move |engine, table| {
                    let pairs = engine.make_struct(table[0].rows(), &table[1..])?;
                    engine.group_by(&[table[0].clone(), pairs], &request).map(Answer::from)
                })
            }
            Self::GroupBy { ref keys, ref aggregations, keys_sorted } => {
                let inputs = self.inputs();
                let on_column = |(values, aggregation): &(Values, Aggregation)| {
                    let index = inputs.iter().position(|&input| input == Input::Values(*values));
                    (index.expect("every aggregated column is an input"), aggregation.clone())
                };
                let strategy = strategy.map(str::to_owned);
                let request = GroupBy {
                    keys: (0..keys.len()).collect(),
                    aggregations: aggregations.iter().map(on_column).collect(),
                    options: GroupByOptions { keys_sorted, strategy, ..Default::default() },
                };
                Box::new(move |engine, table| engine.group_by(table, &request).map(Answer::from))
            }
        }
    }
}

//! The time of one sum as the groups double, which must show no cliff.

mod plot;
pub mod points;
pub mod rules;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use warpfold::Engine;

pub use self::plot::Plot;
use self::points::{Distribution, Point, SumType};
use crate::measure::{Clock, Measurement, Print};
use crate::sums::Summands;

const LAST_POWER: u32 = 26;

#[derive(Args, PartialEq)]
pub struct Sweep {
    /// The first k for which 2^k and 2^k + 1 groups are timed
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=30))]
    pub from: u32,

    /// The last k; the sweep also ends where the groups pass the rows
    #[arg(long, default_value_t = LAST_POWER, value_parser = clap::value_parser!(u32).range(..=30))]
    pub to: u32,

    /// The types of the values
    #[arg(long, value_delimiter = ',', default_value = "int64,float64,decimal128")]
    pub types: Vec<SumType>,

    /// The distributions of the keys
    #[arg(long, value_delimiter = ',', default_value = "uniform,zipf")]
    pub keys: Vec<Distribution>,
}

impl Sweep {
    pub const RECORDED: &str = "docs/benchmarks/sweep-h100.tsv";

    pub fn whole() -> Self {
        let (types, keys) = (SumType::value_variants(), Distribution::value_variants());
        Self { from: 0, to: LAST_POWER, types: types.to_vec(), keys: keys.to_vec() }
    }

    /// Prints the table, and each broken rule to standard error. Returns how many are broken.
    pub fn run(
        &self,
        engine: &Engine,
        rows: usize,
        clock: Clock,
        print: &mut Print,
    ) -> Result<usize> {
        print(&format!("type\tkeys\tgroups\t{}", Measurement::HEADER))?;
        let points = self.measure(engine, rows, clock, print)?;
        let mut broken = 0;
        for (ratios, limit) in
            [(rules::doublings(&points), rules::DOUBLING), (rules::skews(&points), rules::SKEW)]
        {
            for (what, ratio) in ratios.iter().filter(|(_, ratio)| *ratio > limit) {
                eprintln!("BROKEN: {what}: {ratio:.2} times, where {limit} is allowed");
                broken += 1;
            }
        }
        Ok(broken)
    }

    pub fn measure(
        &self,
        engine: &Engine,
        rows: usize,
        clock: Clock,
        print: &mut Print,
    ) -> Result<Vec<Point>> {
        let mut counts: Vec<u64> =
            (self.from..=self.to).flat_map(|k| [1 << k, (1 << k) + 1]).collect();
        counts.dedup();
        counts.retain(|&groups| groups <= rows as u64);
        ensure!(!counts.is_empty(), "no number of groups lies between --from, --to and --rows");
        let values: Vec<_> = self.types.iter().map(|sum_type| sum_type.values()).collect();
        let summands = Summands::new(engine, &values, rows)?;
        let mut points = Vec::new();
        for groups in counts {
            for &distribution in &self.keys {
                let sums = summands.by(distribution.key(groups))?;
                for (index, &sum_type) in self.types.iter().enumerate() {
                    let label = format!("{}\t{}\t{groups}", sum_type.name(), distribution.name());
                    let measured = sums.measure(index..index + 1, clock).context(label.clone())?;
                    print(&format!("{label}\t{measured}"))?;
                    let median_ms = measured.median_ms();
                    points.push(Point { sum_type, distribution, groups, median_ms });
                }
            }
        }
        Ok(points)
    }
}

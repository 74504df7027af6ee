//! Draws a sweep.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Sweep;
use super::points::{Distribution, SumType};
use crate::chart::{Chart, Curve, Point, read_table};

const RECORDED_PICTURE: &str = "docs/benchmarks/sweep-h100.svg";

#[derive(Args)]
pub struct Plot {
    /// The table that a sweep wrote
    #[arg(long, default_value = Sweep::RECORDED)]
    pub table: PathBuf,

    /// libcudf's times on the reference workloads
    #[arg(long, default_value = "docs/benchmarks/libcudf-h100.tsv")]
    pub libcudf: PathBuf,
}

impl Plot {
    pub fn draw(&self, output: Option<&Path>) -> Result<()> {
        let ours = read_table(&self.table, ["type", "keys", "result_rows"])?;
        let mut curves = Vec::new();
        for (colour, sum_type) in SumType::value_variants().iter().enumerate() {
            for &distribution in Distribution::value_variants() {
                let names = [sum_type.name(), distribution.name()];
                let own = ours.iter().filter(|(cells, _)| cells[..2] == names);
                let points =
                    own.map(|([.., groups], ms)| point(groups, *ms)).collect::<Result<_>>()?;
                let is_dashed = distribution == Distribution::Zipf;
                curves.push(Curve { name: names.join(", "), colour, is_dashed, points });
            }
        }
        let mut theirs = read_table(&self.libcudf, ["case", "result_rows"])?;
        theirs.retain(|([case, _], _)| case.starts_with("groupby/sum_sparse_"));
        let chart = Chart {
            caption: "Time of one grouped sum, with sparse INT64 keys",
            x_description: "groups in the result",
            x_base: 2,
            curves,
            dots_name: "libcudf, INT64, uniform",
            dots: theirs
                .iter()
                .map(|([_, groups], ms)| point(groups, *ms))
                .collect::<Result<_>>()?,
        };
        chart.draw(output.unwrap_or(Path::new(RECORDED_PICTURE)))
    }
}

fn point(groups: &str, ms: f64) -> Result<Point> {
    Ok((groups.parse::<f64>()?.log2(), ms))
}

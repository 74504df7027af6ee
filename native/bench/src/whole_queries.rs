//! Draws the Spark benchmark's table.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use plotters::prelude::*;

use crate::chart::{COLOURS, read_columns};

const RECORDED_PICTURE: &str = "docs/benchmarks/whole-queries.svg";

/// In the order of their columns. The peers' marks are hollow.
const ENGINES: [(&str, usize, bool); 4] = [
    ("Comet", 0, false),
    ("warpfold on the CPU", 0, true),
    ("spark-rapids", 2, false),
    ("warpfold on the GPU", 2, true),
];

#[derive(Args)]
pub struct PlotQueries {
    /// The times of plain Spark, Comet, spark-rapids and both backends
    #[arg(long, default_value = "docs/benchmarks/whole-queries.tsv")]
    pub table: PathBuf,
}

impl PlotQueries {
    pub fn draw(&self, output: Option<&Path>) -> Result<()> {
        let (names, speedups): (Vec<_>, Vec<_>) = self.speedups()?.into_iter().unzip();
        ensure!(!names.is_empty(), "the table has no rows");
        let all = || speedups.iter().flatten().copied();
        let span = all().fold(1.0, f64::min) / 1.2..all().fold(1.0, f64::max) * 1.5;
        let ticks = [0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0].into_iter();
        let ticks = ticks.filter(|tick| span.contains(tick)).collect();

        let path = output.unwrap_or(Path::new(RECORDED_PICTURE));
        let area = SVGBackend::new(path, (900, 460)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption("Whole queries from Parquet, in Spark", ("sans-serif", 22))
            .margin(15)
            .x_label_area_size(50)
            .y_label_area_size(55)
            .build_cartesian_2d(-1..names.len() as i32, span.log_scale().with_key_points(ticks))?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .x_labels(names.len() + 2)
            .label_style(("sans-serif", 15))
            .x_label_style(("sans-serif", 13))
            .x_desc("H2O's group-bys (H) and TPC-H's queries (T)")
            .axis_desc_style(("sans-serif", 16))
            .y_desc("times as fast as plain Spark")
            .x_label_formatter(&|&at| names.get(at as usize).cloned().unwrap_or_default())
            .y_label_formatter(&|times| times.to_string())
            .draw()?;
        for (column, (name, colour, filled)) in ENGINES.into_iter().enumerate() {
            let style = ShapeStyle { color: COLOURS[colour].into(), filled, stroke_width: 2 };
            let mark = |(at, row): (i32, &[f64; 4])| Circle::new((at, row[column]), 5, style);
            chart
                .draw_series((0..).zip(&speedups).map(mark))?
                .label(name)
                .legend(move |(x, y)| Circle::new((x + 8, y), 5, style));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperRight)
            .background_style(WHITE)
            .label_font(("sans-serif", 15))
            .draw()?;
        area.present().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Each query's name, and how many times as fast as plain Spark each of [`ENGINES`] is.
    fn speedups(&self) -> Result<Vec<(String, [f64; 4])>> {
        let columns = ["case", "comet_ms", "cpu_ms", "rapids_ms", "gpu_ms"];
        let row = |([case, times @ ..], spark): ([String; 5], f64)| {
            let mut speedups = [0.0; 4];
            for (speedup, time) in speedups.iter_mut().zip(times) {
                *speedup = spark / time.parse::<f64>()?;
            }
            Ok((case.replace("h2o_", "H").replace("tpch_", "T"), speedups))
        };
        read_columns(&self.table, columns, "spark_ms")?.into_iter().map(row).collect()
    }
}

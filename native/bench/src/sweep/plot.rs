//! Draws a sweep.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::{Distribution, SumType, Sweep};

const RECORDED_PICTURE: &str = "docs/benchmarks/sweep-h100.svg";
/// For each [`SumType`]; colour-blind readers can tell these apart.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(0, 158, 115), RGBColor(213, 94, 0)];

#[derive(Args)]
pub struct Plot {
    /// The table that a sweep wrote
    #[arg(long, default_value = Sweep::RECORDED)]
    pub table: PathBuf,

    /// libcudf's times on the reference workloads
    #[arg(long, default_value = "docs/benchmarks/libcudf-h100.tsv")]
    pub libcudf: PathBuf,
}

/// A time in milliseconds, against the base-2 logarithm of the groups.
struct Mark {
    series: String,
    position: (f64, f64),
}

impl Plot {
    pub fn draw(&self, output: Option<&Path>) -> Result<()> {
        let ours = read(&self.table, &["type", "keys"])?;
        let mut theirs = read(&self.libcudf, &["case"])?;
        theirs.retain(|mark| mark.series.starts_with("groupby/sum_sparse_"));
        ensure!(!ours.is_empty(), "{} has no rows", self.table.display());
        let times = || ours.iter().chain(&theirs).map(|mark| mark.position.1);
        // The room at the top is for the legend.
        let span = times().fold(f64::MAX, f64::min) / 1.5..times().fold(0.0, f64::max) * 5.0;
        let ticks = ticks().filter(|tick| span.contains(tick)).collect();
        let widest = ours.iter().chain(&theirs).map(|mark| mark.position.0).fold(1.0, f64::max);

        let path = output.unwrap_or(Path::new(RECORDED_PICTURE));
        let area = SVGBackend::new(path, (900, 520)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption("Time of one grouped sum, with sparse INT64 keys", ("sans-serif", 22))
            .margin(15)
            .x_label_area_size(45)
            .y_label_area_size(55)
            .build_cartesian_2d(0.0..widest + 0.5, span.log_scale().with_key_points(ticks))?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_labels(14)
            .label_style(("sans-serif", 15))
            .x_desc("groups in the result")
            .y_desc("milliseconds")
            .x_label_formatter(&|power| format!("2^{power}"))
            .y_label_formatter(&|ms| ms.to_string())
            .draw()?;
        for (sum_type, colour) in SumType::value_variants().iter().zip(COLOURS) {
            for &distribution in Distribution::value_variants() {
                let name = format!("{}, {}", sum_type.name(), distribution.name());
                let marks = ours.iter().filter(|mark| mark.series == name);
                let line: Vec<_> = marks.map(|mark| mark.position).collect();
                let (style, gap) = (colour.stroke_width(2), 4 * distribution as i32);
                let series = match distribution {
                    Distribution::Uniform => chart.draw_series(LineSeries::new(line, style))?,
                    Distribution::Zipf => {
                        chart.draw_series(DashedLineSeries::new(line, 6, gap, style))?
                    }
                };
                series.label(name).legend(move |(x, y)| {
                    DashedPathElement::new([(x, y), (x + 24, y)], 6, gap, style)
                });
            }
        }
        let dot = |centre| Circle::new(centre, 4, BLACK.filled());
        chart
            .draw_series(theirs.iter().map(|mark| Circle::new(mark.position, 4, BLACK.filled())))?
            .label("libcudf, INT64, uniform")
            .legend(move |(x, y)| dot((x + 12, y)));
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .background_style(WHITE)
            .legend_area_size(35)
            .label_font(("sans-serif", 15))
            .draw()?;
        area.present().with_context(|| format!("cannot write {}", path.display()))
    }
}

fn ticks() -> impl Iterator<Item = f64> {
    let tick = |power, digit| f64::from(digit) * 10_f64.powi(power) / 1000.0;
    (0..8).flat_map(move |power| [1, 2, 5].map(|digit| tick(power, digit)))
}

/// Reads a table with a header, in which the cells of the `series` columns name a row's curve.
fn read(path: &Path, series: &[&str]) -> Result<Vec<Mark>> {
    let marks = || -> Result<_> {
        let text = fs::read_to_string(path)?;
        let header = text.lines().next().unwrap_or_default();
        let mark = |line: &str| {
            let cell = |name: &str| {
                let mut cells = header.split('\t').zip(line.split('\t'));
                let found = cells.find_map(|(column, cell)| (column == name).then_some(cell));
                found.with_context(|| format!("{line:?} has no {name}"))
            };
            let names = series.iter().map(|name| cell(name)).collect::<Result<Vec<_>>>()?;
            let position =
                (cell("result_rows")?.parse::<f64>()?.log2(), cell("median_ms")?.parse()?);
            Ok(Mark { series: names.join(", "), position })
        };
        text.lines().skip(1).map(mark).collect()
    };
    marks().with_context(|| format!("cannot read {}", path.display()))
}

//! The time of a window as it widens, which must hardly grow.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use regex_lite::Regex;
use warpfold::{Column, Engine};

use crate::cases::Case;
use crate::chart::{Chart, Curve, read_table};
use crate::check::rolling::check_rows;
use crate::measure::{Clock, Measurement, Print, measure};
use crate::operation::Operation;
use crate::rolling::{Framing, Rolling, Statistic};
use crate::uploaded::Uploaded;

const WIDTHS: [usize; 5] = [10, 100, 1000, 10_000, 100_000];
const STATISTICS: [Statistic; 6] = {
    use Statistic::*;
    [Sum, Mean, Min, Max, Std, Median]
};
/// Checked at each end of a result. The reference cases check theirs in full.
const CHECKED_ROWS: usize = 1 << 14;

#[derive(Args)]
pub struct Widths {
    /// Times only the windows whose line starts with a match, such as "sum.*range"
    #[arg(long)]
    pub only: Option<Regex>,
}

impl Widths {
    pub const RECORDED: &str = "docs/benchmarks/widths-h100.tsv";

    /// Prints the table, and each broken rule to standard error. Returns how many are broken.
    pub fn run(
        &self,
        engine: &Engine,
        rows: usize,
        clock: Clock,
        print: &mut Print,
    ) -> Result<usize> {
        print(&format!("statistic\tframing\twidth\t{}", Measurement::HEADER))?;
        let mut cases = cases(rows);
        cases.retain(|(_, case)| self.only.as_ref().is_none_or(|only| only.is_match(&case.name)));
        let (windows, cases): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        let (mut uploaded, mut times) = (Uploaded::default(), Vec::new());
        for (index, (rolling, case)) in windows.into_iter().zip(&cases).enumerate() {
            uploaded.keep_inputs_of(&cases[index..]);
            let (table, call) = (uploaded.table(engine, case)?, case.operation.call(None));
            let check = |answer: &[Column]| check_ends(engine, rolling, &answer[0]);
            let measured = measure(engine, clock, || call(engine, &table), check)
                .context(case.name.clone())?;
            print(&format!("{}\t{measured}", case.name))?;
            times.push((rolling, measured.median_ms()));
        }
        let broken = broken_rules(&times);
        broken.iter().for_each(|rule| eprintln!("BROKEN: {rule}"));
        Ok(broken.len())
    }
}

fn cases(rows: usize) -> Vec<(Rolling, Case)> {
    use Framing::*;
    let bounded = WIDTHS
        .into_iter()
        .flat_map(|width| [Fixed, Grouped, Range, Centred].map(|framing| (framing, width)));
    let mut cases = Vec::new();
    for (framing, width) in bounded.chain([(Running, rows), (Whole, rows)]) {
        for statistic in STATISTICS {
            if statistic != Statistic::Median || (framing == Fixed && width <= 10_000) {
                let rolling = Rolling { statistic, framing, width };
                let name = format!("{}\t{framing:?}\t{width}", statistic.name()).to_lowercase();
                cases.push((rolling, Case { name, rows, operation: Operation::Rolling(rolling) }));
            }
        }
    }
    cases
}

fn check_ends(engine: &Engine, rolling: Rolling, answer: &Column) -> Result<()> {
    let rows = answer.rows();
    let ends = [0..CHECKED_ROWS.min(rows), rows.saturating_sub(CHECKED_ROWS)..rows];
    // Following an unbounded window to the last row would take far longer than all its calls.
    let count = if rolling.width == rows { 1 } else { ends.len() };
    ends.into_iter().take(count).try_for_each(|cut| {
        check_rows(rolling, rows, cut.clone(), &engine.download(&engine.slice(answer, cut)?)?)
    })
}

/// The width of the fixed window that this one is held against, and how many times as long it may take.
fn allowance(rolling: Rolling) -> Option<(usize, f64)> {
    match (rolling.statistic, rolling.framing, rolling.width) {
        (Statistic::Median, _, 10_000) => Some((100, 4.0)),
        (Statistic::Median, ..) => None,
        (_, Framing::Grouped | Framing::Range | Framing::Centred, width) => Some((width, 3.0)),
        (_, Framing::Fixed, ..100_000) => None,
        _ => Some((10, 2.0)),
    }
}

fn broken_rules(times: &[(Rolling, f64)]) -> Vec<String> {
    let judge = |&(rolling, ms): &(Rolling, f64)| {
        let (width, limit) = allowance(rolling)?;
        let base = Rolling { framing: Framing::Fixed, width, ..rolling };
        let ratio = ms / times.iter().find(|(other, _)| *other == base)?.1;
        (ratio > limit).then(|| {
            format!("{rolling:?}: {ratio:.2} times fixed width {width}, where {limit} is allowed")
        })
    };
    times.iter().filter_map(judge).collect()
}

#[derive(Args)]
pub struct PlotWidths {
    /// The table that `widths` wrote
    #[arg(long, default_value = Widths::RECORDED)]
    pub table: PathBuf,

    /// libcudf's times on the reference workloads
    #[arg(long, default_value = "docs/benchmarks/libcudf-h100.tsv")]
    pub libcudf: PathBuf,
}

impl PlotWidths {
    pub fn draw(&self, output: Option<&Path>) -> Result<()> {
        let ours = read_table(&self.table, ["statistic", "framing", "width"])?;
        let mut curves = Vec::new();
        let drawn =
            [Statistic::Sum, Statistic::Max, Statistic::Mean, Statistic::Std, Statistic::Median];
        for (colour, name) in drawn.map(Statistic::name).into_iter().enumerate() {
            for framings in [&["fixed", "running"][..], &["range"]] {
                let own = ours.iter().filter(|([statistic, framing, _], _)| {
                    *statistic == name && framings.contains(&&**framing)
                });
                let points =
                    own.map(|([.., width], ms)| point(width, *ms)).collect::<Result<Vec<_>>>()?;
                let is_dashed = framings == ["range"];
                if !points.is_empty() {
                    let name = format!("{name}{}", if is_dashed { ", by range" } else { "" });
                    curves.push(Curve { name, colour, is_dashed, points });
                }
            }
        }
        let theirs = read_table(&self.libcudf, ["case"])?;
        let dots = theirs.iter().filter_map(|([case], ms)| {
            Some(point(case.strip_prefix("rolling/")?.rsplit('_').next()?, *ms))
        });
        let chart = Chart {
            caption: "Time of a rolling statistic; the last point is an unbounded window",
            x_description: "rows in the window",
            x_base: 10,
            curves,
            dots_name: "libcudf, sum_int64 and max_float64",
            dots: dots.collect::<Result<_>>()?,
        };
        chart.draw(output.unwrap_or(Path::new("docs/benchmarks/widths-h100.svg")))
    }
}

fn point(width: &str, ms: f64) -> Result<(f64, f64)> {
    Ok((width.parse::<f64>()?.log10(), ms))
}

#[cfg(test)]
mod tests {
    use warpfold::{BackendChoice, Settings};

    use super::*;

    #[test]
    fn every_window_passes_its_check_and_can_be_drawn() {
        let engine = Engine::new(&Settings { backend: BackendChoice::Cpu, ..Settings::default() });
        let (clock, mut table) = (Clock { warm_ups: 0, repetitions: 1 }, String::new());
        let mut print = |line: &str| {
            table.extend([line, "\n"]);
            Ok(())
        };
        Widths { only: None }.run(&engine.unwrap(), 3001, clock, &mut print).unwrap();
        assert_eq!(table.lines().count(), 1 + cases(3001).len());

        let folder = tempfile::tempdir().unwrap();
        let [ours, libcudf, picture] =
            ["ours", "theirs", "svg"].map(|name| folder.path().join(name));
        std::fs::write(&ours, table).unwrap();
        std::fs::write(&libcudf, "case\tmedian_ms\nrolling/sum_int64_10\t0.8\n").unwrap();
        PlotWidths { table: ours, libcudf }.draw(Some(&picture)).unwrap();
        assert!(std::fs::read_to_string(picture).unwrap().contains("std_float64, by range"));
    }

    #[test]
    fn a_window_is_held_against_the_fixed_one_that_its_rule_names() {
        let sum = |framing, width, ms| (Rolling { statistic: Statistic::Sum, framing, width }, ms);
        let times = [
            sum(Framing::Fixed, 10, 1.0),
            sum(Framing::Fixed, 100_000, 2.5),
            sum(Framing::Range, 10, 3.5),
            sum(Framing::Range, 100_000, 7.0),
            sum(Framing::Running, 1 << 20, 1.9),
        ];
        let broken = broken_rules(&times);
        assert!(
            broken.len() == 2 && broken[0].contains("2.50") && broken[1].contains("3.50"),
            "{broken:?}"
        );
    }
}

//! Draws times on logarithmic axes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

/// Colour-blind readers can tell these apart.
pub const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];

/// The logarithm of a size, and a time in milliseconds.
pub type Point = (f64, f64);

pub struct Curve {
    pub name: String,
    pub colour: usize,
    pub is_dashed: bool,
    pub points: Vec<Point>,
}

pub struct Chart {
    pub caption: &'static str,
    pub x_description: &'static str,
    /// Of the sizes' logarithms.
    pub x_base: u32,
    pub curves: Vec<Curve>,
    /// Another library's times.
    pub dots: Vec<Point>,
    pub dots_name: &'static str,
}

impl Chart {
    pub fn draw(&self, path: &Path) -> Result<()> {
        let ours = || self.curves.iter().flat_map(|curve| &curve.points);
        ensure!(ours().next().is_some(), "the table has no rows");
        let times = || ours().chain(&self.dots).map(|point| point.1);
        // The room at the top is for the legend.
        let room = 1.26_f64.powi(self.curves.len() as i32 + 1);
        let span = times().fold(f64::MAX, f64::min) / 1.5..times().fold(0.0, f64::max) * room;
        let ticks = ticks().filter(|tick| span.contains(tick)).collect();
        let widest = ours().chain(&self.dots).map(|point| point.0).fold(1.0, f64::max);

        let area = SVGBackend::new(path, (900, 520)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .caption(self.caption, ("sans-serif", 22))
            .margin(15)
            .x_label_area_size(45)
            .y_label_area_size(55)
            .build_cartesian_2d(0.0..widest + 0.5, span.log_scale().with_key_points(ticks))?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .x_labels(14)
            .label_style(("sans-serif", 15))
            .x_desc(self.x_description)
            .y_desc("milliseconds")
            .x_label_formatter(&|power| format!("{}^{power}", self.x_base))
            .y_label_formatter(&|ms| ms.to_string())
            .draw()?;
        for Curve { name, colour, is_dashed, points } in &self.curves {
            let (style, gap) = (COLOURS[*colour].stroke_width(2), 4 * i32::from(*is_dashed));
            let series = match is_dashed {
                false => chart.draw_series(LineSeries::new(points.clone(), style))?,
                true => chart.draw_series(DashedLineSeries::new(points.clone(), 6, gap, style))?,
            };
            series
                .label(name)
                .legend(move |(x, y)| DashedPathElement::new([(x, y), (x + 24, y)], 6, gap, style));
        }
        let dot = |centre| Circle::new(centre, 4, BLACK.filled());
        chart
            .draw_series(self.dots.iter().map(|&point| Circle::new(point, 4, BLACK.filled())))?
            .label(self.dots_name)
            .legend(move |(x, y)| dot((x + 12, y)));
        chart
            .configure_series_labels()
            .position(self.legend_position())
            .background_style(WHITE)
            .legend_area_size(35)
            .label_font(("sans-serif", 15))
            .draw()?;
        area.present().with_context(|| format!("cannot write {}", path.display()))
    }

    /// On the side away from the slowest dot.
    fn legend_position(&self) -> SeriesLabelPosition {
        let widest = self.curves.iter().flat_map(|curve| &curve.points).map(|point| point.0);
        let slowest = self.dots.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        match slowest.is_some_and(|dot| 2.0 * dot.0 < widest.fold(0.0, f64::max)) {
            true => SeriesLabelPosition::UpperRight,
            false => SeriesLabelPosition::UpperLeft,
        }
    }
}

fn ticks() -> impl Iterator<Item = f64> {
    let tick = |power, digit| f64::from(digit) * 10_f64.powi(power) / 1000.0;
    (0..8).flat_map(move |power| [1, 2, 5].map(|digit| tick(power, digit)))
}

/// For each row of a table with a header, the cells of some columns and the median time.
pub fn read_table<const N: usize>(
    path: &Path,
    columns: [&str; N],
) -> Result<Vec<([String; N], f64)>> {
    read_columns(path, columns, "median_ms")
}

/// The same with the time in another column.
pub fn read_columns<const N: usize>(
    path: &Path,
    columns: [&str; N],
    time: &str,
) -> Result<Vec<([String; N], f64)>> {
    let rows = || -> Result<_> {
        let text = fs::read_to_string(path)?;
        let header = text.lines().next().unwrap_or_default();
        let row = |line: &str| {
            let cell = |name: &str| {
                let mut cells = header.split('\t').zip(line.split('\t'));
                let found = cells.find_map(|(column, cell)| (column == name).then_some(cell));
                found.with_context(|| format!("{line:?} has no {name}"))
            };
            let cells = columns.iter().map(|name| cell(name)).collect::<Result<Vec<_>>>()?;
            Ok((std::array::from_fn(|at| cells[at].to_owned()), cell(time)?.parse()?))
        };
        text.lines().skip(1).map(row).collect()
    };
    rows().with_context(|| format!("cannot read {}", path.display()))
}

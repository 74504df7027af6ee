//! Segmented scans.

use warpfold_core::scan::ScanResult;
use warpfold_core::scan::{Running, Scan};
use warpfold_core::{Element, Result};

use crate::abi::{self, FirstRow, Offsets};
use crate::compiler::{Program, type_name};
use crate::driver::Grid;
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;
use crate::overflow::first_row;
use crate::segments::offsets::mark_heads;

const THREADS: usize = 256;
/// The shared memory for a thread's rows, of which five blocks fit a large multiprocessor. On an
/// H100, 100 million INT64s take 0.65 ms so, and 0.73 with four blocks of larger tiles.
const WORDS_A_THREAD: usize = 42;

/// What a scan's kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScanShape {
    running: Running,
    /// The output's, if no value is read.
    input: Element,
    output: Element,
    nullable: bool,
    backward: bool,
    checked: bool,
}

impl ScanShape {
    fn new(scan: &Scan) -> Self {
        let &Scan { input, running, output, backward, checked, .. } = scan;
        let element = input.dtype().element().filter(|_| running.reads_values());
        let nullable = input.validity().is_some();
        Self { running, input: element.unwrap_or(output), output, nullable, backward, checked }
    }

    /// The 32-bit words of a partial result.
    fn words(self) -> usize {
        match self.running {
            Running::Rank => 2,
            Running::Sum | Running::Product if self.input.is_float() => 2,
            _ => self.output.width().div_ceil(4),
        }
    }

    /// The rows that a thread scans; an odd number.
    fn items(self) -> usize {
        (WORDS_A_THREAD / self.words().max(2)) | 1
    }
}

impl Program for ScanShape {
    fn file(&self) -> &'static str {
        "scan/scan.cu"
    }

    fn definitions(&self) -> String {
        let Self { running, nullable, backward, checked, .. } = *self;
        let input = type_name(self.input);
        let name = match running {
            Running::Sum => format!("RunningTotal<{input}, Out, false>"),
            Running::Product => format!("RunningTotal<{input}, Out, true>"),
            Running::Min => "RunningExtreme<Out, true>".into(),
            Running::Max => "RunningExtreme<Out, false>".into(),
            Running::WeightedMean => unreachable!("it has a kernel of its own"),
            Running::Count => "RunningCount<false>".into(),
            Running::DenseRank => "RunningCount<true>".into(),
            Running::LastValid => "LastValid<BACKWARD>".into(),
            Running::Rank | Running::PercentRank => format!("{running:?}"),
        };
        format!(
            "#include \"scan/running.cuh\"\n\
             constexpr bool NULLABLE = {nullable}, BACKWARD = {backward}, CHECKED = {checked};\n\
             constexpr u32 THREADS = {THREADS}, ITEMS = {};\n\
             using Out = {};\nusing Running = {name};\nstatic_assert(sizeof(Running::Partial) == {});\n",
            self.items(),
            type_name(self.output),
            4 * self.words()
        )
    }
}

pub(crate) fn forecast(scan: &Scan, forecast: &mut Forecast) {
    let is_usual = scan.running != Running::WeightedMean;
    forecast.add(Odds::Sure, is_usual.then(|| ScanShape::new(scan)));
}

pub(crate) fn scan(gpu: &Gpu, scan: &Scan) -> Result<ScanResult> {
    let &Scan { input, segments, exclusive, backward, .. } = scan;
    if scan.running == Running::WeightedMean {
        return weighted_mean(gpu, scan);
    }
    let (shape, rows) = (ScanShape::new(scan), input.rows());
    let module = gpu.module(shape)?;
    let grid =
        Grid { blocks: rows.div_ceil(THREADS * shape.items()), threads: THREADS, shared_bytes: 0 };
    let output = gpu.pool.allocate(rows * shape.output.width())?;
    let marks = mark_heads(gpu, segments, rows, backward)?;
    let sizes = [(1 + grid.blocks * shape.words()) * 8, if shape.checked { 4 } else { 0 }];
    let [reports, overflow] = gpu.zeroed_together(sizes)?;
    // SAFETY: the shape was made from the input, the marks and the output cover its rows, each
    // tile has a zeroed report, and a checked scan a word for its overflow.
    unsafe {
        module.launch(
            grid,
            abi::scan_tiles {
                input,
                rows,
                marks: &marks,
                offsets: Offsets::of(segments),
                exclusive,
                reports: abi::Reports { words: &reports },
                output: &output,
                overflow: FirstRow { complement: &overflow },
            },
        )?
    };
    Ok(ScanResult { values: output, first_overflow: first_row(gpu, &overflow)? })
}

/// Its partial results are too large for the tiles of the others, so it keeps only the values there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct WeightedMean;

impl WeightedMean {
    const ITEMS: usize = WORDS_A_THREAD / 2;
}

impl Program for WeightedMean {
    fn file(&self) -> &'static str {
        "scan/weighted_mean.cu"
    }

    fn definitions(&self) -> String {
        format!("constexpr u32 THREADS = {THREADS}, ITEMS = {};\n", Self::ITEMS)
    }
}

fn weighted_mean(gpu: &Gpu, &Scan { input, segments, weights, .. }: &Scan) -> Result<ScanResult> {
    let (module, rows) = (gpu.module(WeightedMean)?, input.rows());
    let blocks = rows.div_ceil(THREADS * WeightedMean::ITEMS);
    let output = gpu.pool.allocate(rows * size_of::<f64>())?;
    let marks = mark_heads(gpu, segments, rows, false)?;
    let reports = gpu.pool.zeroed((1 + blocks * abi::WEIGHTED_WORDS) * 8)?;
    // SAFETY: the input is of doubles, the marks and the output cover its rows, and each tile has a
    // zeroed report.
    unsafe {
        module.launch(
            Grid { blocks, threads: THREADS, shared_bytes: 0 },
            abi::scan_weighted_mean {
                input,
                rows,
                marks: &marks,
                latest: weights.latest,
                decay: weights.decay,
                reports: abi::Reports { words: &reports },
                output: &output,
            },
        )?
    };
    Ok(ScanResult { values: output, first_overflow: None })
}

#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use Element::*;
    use Running::*;
    let shapes = [
        (Sum, I8, I64),
        (Sum, I128, I128),
        (Product, F32, F32),
        (Min, F64, F64),
        (Max, I16, I16),
        (LastValid, I32, I32),
        (DenseRank, I32, I32),
        (PercentRank, F64, F64),
    ];
    let totals = [(Sum, I64, I64), (Sum, I128, I128), (Sum, I8, I8), (Product, U64, I64)];
    let shape = |((running, input, output), checked)| {
        let (nullable, backward) = (input != I128, running == LastValid);
        ScanShape { running, input, output, nullable, backward, checked }.source()
    };
    let unchecked = shapes.into_iter().map(|shape| (shape, false));
    let sources = unchecked.chain(totals.map(|shape| (shape, true))).map(shape);
    sources.chain([self::WeightedMean.source()]).collect()
}

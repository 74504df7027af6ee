//! Segmented scans.
//!
//! A thread totals a morsel, adds up the totals of those before it, and scans the morsel while it
//! is still in cache. So memory is read once.

mod running;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::cast_slice_mut;
use warpfold_core::scan::ScanResult;
use warpfold_core::scan::{Running, Scan};
use warpfold_core::{Element, Result};

use self::running::{CheckedTotal, Count, Extreme, LastValid, Product, Scanned, Sum, WeightedMean};
use crate::CpuBackend;
use crate::array::Bytes;
use crate::lanes::{Float, Native, convert, element_of, entries, read, write_wrapping};
use crate::mask::Mask;
use crate::processor::{prefetch_stream, vectorized};
use crate::segments::Bounds;
use crate::states::extremes::Ranked;
use crate::workers::{MORSEL, pieces};

/// Short, so that the next rows are on their way from memory while these are worked on.
const SCAN_BATCH: usize = 256;

pub fn scan(cpu: &CpuBackend, scan: &Scan) -> Result<ScanResult> {
    let &Scan { input, running, backward, .. } = scan;
    let below = |last: Option<usize>, segment: &Range<usize>| {
        last.map_or(0, |last| (last - segment.start) as u32)
    };
    match running {
        Running::Sum | Running::Product if element_of(input).is_float() => match running {
            Running::Sum => run(cpu, scan, Sum::<f64>::default()),
            _ => run(cpu, scan, Product::<f64>::default()),
        },
        Running::Sum if scan.checked => match element_of(input) {
            Element::I128 => run(cpu, scan, CheckedTotal::<i128, false>::new(scan.output)),
            Element::U64 => run(cpu, scan, CheckedTotal::<u64, false>::new(scan.output)),
            _ => run(cpu, scan, CheckedTotal::<i64, false>::new(scan.output)),
        },
        Running::Product if scan.checked => match element_of(input) {
            Element::U64 => run(cpu, scan, CheckedTotal::<u64, true>::new(scan.output)),
            _ => run(cpu, scan, CheckedTotal::<i64, true>::new(scan.output)),
        },
        Running::Sum if scan.output == Element::I128 => run(cpu, scan, Sum::<i128>::default()),
        Running::Sum => run(cpu, scan, Sum::<i64>::default()),
        Running::Product => run(cpu, scan, Product::<i64>::default()),
        Running::Min | Running::Max => match scan.output {
            Element::F32 | Element::F64 => extreme::<f64>(cpu, scan),
            Element::I128 => extreme::<i128>(cpu, scan),
            Element::U64 => extreme::<u64>(cpu, scan),
            _ => extreme::<i64>(cpu, scan),
        },
        Running::WeightedMean => run(cpu, scan, WeightedMean(scan.weights)),
        Running::Count => run(cpu, scan, Count::<false>),
        Running::DenseRank => run(cpu, scan, Count::<true>),
        Running::LastValid => {
            let result = |last: Option<usize>, row, _: &Range<usize>| last.unwrap_or(row) as u32;
            run(cpu, scan, LastValid { backward, result })
        }
        Running::Rank => {
            let result = |last, _, segment: &Range<usize>| below(last, segment) + 1;
            run(cpu, scan, LastValid { backward, result })
        }
        Running::PercentRank => {
            let result = |last, _, segment: &Range<usize>| {
                f64::from(below(last, segment)) / (segment.len() - 1).max(1) as f64
            };
            run(cpu, scan, LastValid { backward, result })
        }
    }
}

fn extreme<L: Ranked>(cpu: &CpuBackend, scan: &Scan) -> Result<ScanResult> {
    match scan.running {
        Running::Max => run(cpu, scan, Extreme::<L, true>::new(scan.output)),
        _ => run(cpu, scan, Extreme::<L, false>::new(scan.output)),
    }
}

fn run<S: Scanned>(cpu: &CpuBackend, scan: &Scan, scanned: S) -> Result<ScanResult> {
    let (rows, width) = (scan.input.rows(), scan.output.width());
    let mut output = Bytes::for_overwrite(&cpu.memory, rows * width)?;
    let size = if cpu.workers.threads_for(rows) > 1 { MORSEL } else { rows };
    let mut parts: Vec<_> = pieces(0..rows, size).zip(output.chunks_mut(size * width)).collect();
    if scan.backward {
        parts.reverse();
    }
    let morsel = |(rows, _): &(Range<usize>, _)| Morsel {
        rows: rows.clone(),
        total: OnceLock::new(),
        before: OnceLock::new(),
    };
    let morsels = parts.iter().map(morsel).collect();
    let (bounds, first_overflow) = (Bounds::new(scan.segments, rows), AtomicUsize::new(rows));
    let operator = ScanOperator { scan, scanned, bounds, morsels, first_overflow };
    cpu.workers.each(rows, parts.into_iter().enumerate(), |(index, (rows, output))| {
        if index + 1 < operator.morsels.len() {
            operator.total(index);
        }
        operator.write(rows, operator.before(index), output);
    });
    let first_overflow = Some(operator.first_overflow.into_inner()).filter(|&row| row < rows);
    Ok(ScanResult { values: output.into_buffer(), first_overflow })
}

struct Morsel<T> {
    rows: Range<usize>,
    /// The state of its last segment's rows within it, and whether that segment starts there.
    total: OnceLock<(T, bool)>,
    /// The state after the morsels before it.
    before: OnceLock<T>,
}

struct ScanOperator<'a, S: Scanned> {
    scan: &'a Scan<'a>,
    scanned: S,
    bounds: Bounds<'a>,
    /// In the order of the scan.
    morsels: Vec<Morsel<S::State>>,
    first_overflow: AtomicUsize,
}

impl<S: Scanned> ScanOperator<'_, S> {
    #[cold]
    fn note_overflow(&self, row: usize) {
        if row < self.first_overflow.load(Relaxed) {
            self.first_overflow.fetch_min(row, Relaxed);
        }
    }

    /// A segment's first row, in the order of the scan.
    fn head(&self, segment: &Range<usize>) -> usize {
        if self.scan.backward { segment.end - 1 } else { segment.start }
    }

    /// Found by whichever thread needs it first, so none waits for one that has not begun.
    fn total(&self, morsel: usize) -> (S::State, bool) {
        let (Morsel { rows, total, .. }, scanned) = (&self.morsels[morsel], &self.scanned);
        *total.get_or_init(|| {
            let last = if self.scan.backward { rows.start } else { rows.end - 1 };
            let segment = self.bounds.rows_of(self.bounds.find(last));
            let (mut lifter, mut state) = (Lifter::new(self), scanned.identity());
            for rows in pieces(overlap(rows, &segment), SCAN_BATCH) {
                let lifted = lifter.lift(rows);
                let merge = |a, b: &S::State| scanned.merge(a, *b);
                state = vectorized(
                    #[inline(always)]
                    || lifted.iter().fold(state, merge),
                );
            }
            (state, rows.contains(&self.head(&segment)))
        })
    }

    /// Always merges from the earliest morsel on, so that floats do not depend on timing.
    fn before(&self, morsel: usize) -> S::State {
        let known = |at: usize| Some((at, *self.morsels[at].before.get()?));
        let (from, state) =
            (0..morsel).rev().find_map(known).unwrap_or((0, self.scanned.identity()));
        let state = (from..morsel).fold(state, |state, earlier| match self.total(earlier) {
            (total, true) => total,
            (total, false) => self.scanned.merge(state, total),
        });
        *self.morsels[morsel].before.get_or_init(|| state)
    }

    fn write(&self, rows: Range<usize>, mut state: S::State, output: &mut [u8]) {
        let (&Scan { output: element, backward, .. }, width) =
            (self.scan, self.scan.output.width());
        let (mut lifter, mut scratch) = (Lifter::new(self), Vec::new());
        let mut segment = self.bounds.find(if backward { rows.end - 1 } else { rows.start });
        let mut batches = output.chunks_mut(SCAN_BATCH * width).enumerate();
        while let Some((index, output)) =
            if backward { batches.next_back() } else { batches.next() }
        {
            let first = rows.start + index * SCAN_BATCH;
            let lifted = lifter.lift(first..first + output.len() / width);
            narrow(output, element, &mut scratch, |results| {
                if self.scanned.may_overflow(state, lifted) {
                    self.scan_batch::<true>(first, lifted, results, &mut segment, &mut state);
                } else {
                    self.scan_batch::<false>(first, lifted, results, &mut segment, &mut state);
                }
            });
        }
    }

    /// `segment` and `state` go on from the batch before.
    fn scan_batch<const CHECKS: bool>(
        &self,
        first: usize,
        lifted: &[S::State],
        results: &mut [S::Result],
        segment: &mut usize,
        state: &mut S::State,
    ) {
        let (scanned, &Scan { exclusive, backward, .. }) = (&self.scanned, self.scan);
        let (batch, mut left, mut through) = (first..first + lifted.len(), lifted.len(), *state);
        loop {
            let bounds = self.bounds.rows_of(*segment);
            let rows = overlap(&batch, &bounds);
            if !rows.is_empty() {
                if rows.contains(&self.head(&bounds)) {
                    through = scanned.identity();
                }
                let at = rows.start - first..rows.end - first;
                left -= rows.len();
                let items = lifted[at.clone()].iter().zip(&mut results[at]).zip(rows);
                let mut step = |((&item, result), row): ((_, &mut _), _)| {
                    let before = through;
                    if CHECKS && scanned.overflows(before, item) {
                        self.note_overflow(row);
                    }
                    through = scanned.merge(through, item);
                    *result =
                        scanned.finish(if exclusive { before } else { through }, row, &bounds);
                };
                if backward { items.rev().for_each(&mut step) } else { items.for_each(&mut step) }
            }
            if left == 0 {
                return *state = through;
            }
            *segment = if backward { *segment - 1 } else { *segment + 1 };
        }
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// One thread's means of turning batches of rows into states.
struct Lifter<'a, S: Scanned> {
    operator: &'a ScanOperator<'a, S>,
    values: Vec<S::Value>,
    lifted: Vec<S::State>,
}

impl<'a, S: Scanned> Lifter<'a, S> {
    fn new(operator: &'a ScanOperator<'a, S>) -> Self {
        let values = vec![S::Value::default(); SCAN_BATCH];
        Self { operator, values, lifted: vec![operator.scanned.identity(); SCAN_BATCH] }
    }

    fn lift(&mut self, rows: Range<usize>) -> &[S::State] {
        let ScanOperator { scan, scanned, bounds, .. } = self.operator;
        let Scan { input, running, .. } = **scan;
        let values = if running.reads_values() {
            prefetch_stream(entries(input, rows.clone()));
            read(input, rows.clone(), &mut self.values)
        } else {
            &self.values[..rows.len()]
        };
        let lifted = &mut self.lifted[..rows.len()];
        vectorized(
            #[inline(always)]
            || {
                for ((lifted, &value), row) in lifted.iter_mut().zip(values).zip(rows.clone()) {
                    *lifted = scanned.lift(value, row);
                }
            },
        );
        if let Some(mask) = Mask::of(input) {
            mask.each_null(rows.clone(), |at| lifted[at] = scanned.identity());
        }
        if S::COUNTS_HEADS {
            let starts = bounds.0[bounds.find(rows.start)..].iter().map(|&start| start as usize);
            for head in
                starts.take_while(|&head| head < rows.end).filter(|&head| head >= rows.start)
            {
                lifted[head - rows.start] = scanned.lift(S::Value::default(), head);
            }
        }
        lifted
    }
}

/// Has `fill` write results in their lane, and narrows them to the output's element.
fn narrow<L: Native>(
    output: &mut [u8],
    element: Element,
    scratch: &mut Vec<L>,
    fill: impl FnOnce(&mut [L]),
) {
    if !element.is_float() {
        return write_wrapping(output, element.width(), scratch, fill);
    }
    scratch.resize(output.len() / element.width(), L::default());
    fill(scratch);
    match element {
        Element::F32 => convert(scratch, cast_slice_mut(output), |wide| f32::narrow(wide.to_f64())),
        _ => convert(scratch, cast_slice_mut(output), |wide| f64::narrow(wide.to_f64())),
    }
}

//! Streaming sums, from batches in ordinary host memory.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use warpfold::{
    Aggregation, BackendKind, DType, Engine, GroupBy, HostColumn, Settings, SpillOptions,
    StreamingGroupBy,
};

use crate::check::digest::Digest;
use crate::data::{Key, Spread, UNIFORM, Values, mix};
use crate::measure::Print;

/// An INT64 key and an INT64 value.
const ROW_BYTES: usize = 16;
/// However short the run, a group-by needs this much.
const LEAST_LIMIT: usize = 8 << 20;

#[derive(Args)]
pub struct Streams {
    /// Runs only these. Their sizes are given for the default --rows, and scale with it
    /// [default: all on a GPU, and distinct on the CPU]
    pub only: Vec<Stream>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stream {
    /// A billion rows into 100 groups, in batches of 10 million, which is the speed of uploads
    Upload,
    /// The same from two threads, so that one's uploads overlap with the other's kernels
    UploadTwoThreads,
    /// The same from one thread, in batches of a million
    UploadSmallBatches,
    /// 10 billion rows into a million groups, within 2 GB
    Rows,
    /// 50 million distinct keys, within 256 MB
    Distinct,
}

/// The input is the same `rows` rows, `rounds` times over.
struct Scenario {
    key: Key,
    rows: usize,
    rounds: usize,
    batches_a_round: usize,
    threads: usize,
    memory_limit: Option<usize>,
}

impl Stream {
    fn scenario(self, rows: usize) -> Scenario {
        let upload = Scenario {
            key: Key::sparse(UNIFORM, 100),
            rows,
            rounds: 10,
            batches_a_round: 10,
            threads: 1,
            memory_limit: None,
        };
        let limit = |bytes: usize| Some(bytes.max(LEAST_LIMIT));
        match self {
            Self::Upload => upload,
            Self::UploadTwoThreads => Scenario { threads: 2, ..upload },
            Self::UploadSmallBatches => Scenario { batches_a_round: 100, ..upload },
            Self::Rows => Scenario {
                key: Key::sparse(UNIFORM, rows.div_ceil(100) as u64),
                rounds: 100,
                batches_a_round: 5,
                memory_limit: limit(rows * 20),
                ..upload
            },
            Self::Distinct => Scenario {
                key: Key::sparse(Spread::Distinct, 1 << 32),
                rows: rows.div_ceil(2),
                rounds: 1,
                batches_a_round: 50,
                memory_limit: limit(rows * 256 / 100),
                ..upload
            },
        }
    }
}

impl Streams {
    /// Prints a line for each. Goes on after a failure, and returns how many there were.
    pub fn run(
        &self,
        backend: BackendKind,
        settings: &Settings,
        rows: usize,
        print: &mut Print,
    ) -> Result<usize> {
        let streams = match backend {
            _ if !self.only.is_empty() => &self.only[..],
            BackendKind::Gpu => Stream::value_variants(),
            BackendKind::Cpu => &[Stream::Distinct],
        };
        print(
            "case\trows\tgroups\tseconds\tinput_gb_per_s\tfinish_seconds\tpeak_mb\tlimit_mb\t\
             spilled_to_host_mb\tspilled_to_disk_mb",
        )?;
        let mut failures = 0;
        for stream in streams {
            let name = stream.to_possible_value().expect("none is hidden");
            let line = stream.scenario(rows).run(settings).unwrap_or_else(|error| {
                failures += 1;
                format!("FAILED\t{error:#}")
            });
            print(&format!("stream/{}\t{line}", name.get_name()))?;
        }
        Ok(failures)
    }
}

impl Scenario {
    fn batch(&self, rows: Range<usize>) -> [HostColumn; 2] {
        let keys: Vec<_> = rows.clone().map(|row| mix(self.key.id(row))).collect();
        let values: Vec<_> = rows.map(|row| Values::Longs.unscaled(row)).collect();
        [
            HostColumn::from_values(DType::INT64, &keys),
            HostColumn::from_values(DType::INT64, &values),
        ]
    }

    /// The clock covers the uploads and the making of the result, but not its check.
    fn run(&self, settings: &Settings) -> Result<String> {
        let memory_limit = self.memory_limit.or(settings.memory_limit);
        let engine = &Engine::new(&Settings { memory_limit, ..settings.clone() })?;
        let bound = |batch: usize| self.rows * batch / self.batches_a_round;
        let batch = |batch| self.batch(bound(batch)..bound(batch + 1));
        let batches: Vec<_> = (0..self.batches_a_round).into_par_iter().map(batch).collect();
        let digest = Digest::of(self.key, &[Values::Longs], self.rows).repeated(self.rounds);

        // Compiles the kernels and pins the buffers.
        self.feed(engine, &batches[..2], 1)?.finish()?;
        engine.memory().take_peak();

        let start = Instant::now();
        let mut sums = self.feed(engine, &batches, self.rounds)?;
        let (adding, mut finishing) = (start.elapsed(), Duration::ZERO);
        let groups = digest.check_batches(engine, || {
            let start = Instant::now();
            let batch = sums.next_batch();
            finishing += start.elapsed();
            batch
        })?;
        let (rows, seconds) = (self.rows * self.rounds, (adding + finishing).as_secs_f64());
        ensure!(sums.rows() == rows as u64, "{} of {rows} rows were added", sums.rows());

        let (memory, spilled) = (engine.memory(), sums.spilled());
        let sizes = [memory.take_peak() as u64, memory.limit() as u64, spilled.host, spilled.disk];
        Ok(format!(
            "{rows}\t{groups}\t{seconds:.3}\t{:.2}\t{:.3}\t{}",
            (rows * ROW_BYTES) as f64 / 1e9 / seconds,
            finishing.as_secs_f64(),
            sizes.map(|bytes| (bytes / 1_000_000).to_string()).join("\t")
        ))
    }

    fn feed<'a>(
        &self,
        engine: &'a Engine,
        batches: &[[HostColumn; 2]],
        rounds: usize,
    ) -> Result<StreamingGroupBy<'a>> {
        let aggregations = vec![(1, Aggregation::SUM)];
        let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
        let sums = Mutex::new(StreamingGroupBy::new(engine, request, SpillOptions::default())?);
        let feed_share = |thread| -> warpfold::Result<()> {
            let all = batches.iter().cycle().take(batches.len() * rounds);
            all.skip(thread).step_by(self.threads).try_for_each(|[keys, values]| {
                let batch = [engine.upload(keys)?, engine.upload(values)?];
                sums.lock().expect("no feeder panics").add(&batch)
            })
        };
        std::thread::scope(|scope| {
            let feeders: Vec<_> =
                (0..self.threads).map(|thread| scope.spawn(move || feed_share(thread))).collect();
            feeders.into_iter().try_for_each(|feeder| feeder.join().expect("no feeder panics"))
        })?;
        Ok(sums.into_inner().expect("no feeder panics"))
    }
}

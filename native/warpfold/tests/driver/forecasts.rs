//! Whether programs are compiled before they are met.
//!
//! Kernels do nothing here, so a call soon strays from its real course. That course is therefore
//! taken as a dry run of the real rows, which should find nothing left to compile.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use warpfold::parquet::WriteOptions;
use warpfold::query::{Join, Query, col, count as count_rows, lit};
use warpfold::{
    Aggregation, BackendChoice, Column, DType, Engine, GroupBy, HostColumn, Memory, NullPolicy,
    Result, Settings,
};
use warpfold_core::Backend;
use warpfold_core::dry_run::DryRun;
use warpfold_core::udf::GroupedValues;
use warpfold_cpu::CpuBackend;
use warpfold_cuda::{CudaBackend, CudaOptions};
use warpfold_exec::{Execution, Next, Output, RunOptions};
use warpfold_ops::groupby::{group_by, group_by_announced};
use warpfold_ops::made_up::ColumnForm;
use warpfold_ops::transfer::import;

use crate::programs::count;
use crate::stand_in::{StandIn, for_each_case, with_stand_in};

const ROWS: i64 = 20_000;
const THREADS: usize = 16;

struct Work<F>(F);

impl<F: Fn(&dyn Backend) -> Result<()> + Send + Sync> DryRun for Work<F> {
    fn rows(&self) -> usize {
        1
    }

    fn run(&self, backend: &dyn Backend, _: usize) -> Result<()> {
        self.0(backend)
    }
}

fn gpu(driver: &StandIn) -> CudaBackend {
    let Settings { nvrtc, cache_dir, .. } = driver.settings();
    let options = CudaOptions { nvrtc, cache_dir, threads: THREADS, ..CudaOptions::default() };
    CudaBackend::new(&options, Box::new(CpuBackend::new(1, Memory::new(0)).unwrap())).unwrap()
}

fn upload(backend: &dyn Backend, host: &HostColumn) -> Result<Column> {
    import(backend, host.shape(), &[], &mut |part, at, chunk| {
        chunk.copy_from_slice(&host.part(part)[at..][..chunk.len()]);
        Ok(())
    })
}

fn compiled(driver: &StandIn) -> usize {
    count(&driver.take_calls(), "cuModuleLoadData")
}

/// Meets a program that nothing else here needs, and gives how many others were compiled with it.
fn compiled_for(
    driver: &StandIn,
    gpu: &dyn Backend,
    work: impl Fn(&dyn Backend) -> Result<()> + Send + Sync + 'static,
) -> usize {
    let work: Arc<dyn DryRun> = Arc::new(Work(work));
    let offsets = upload(gpu, &HostColumn::from_values(DType::INT32, &[0, 0])).unwrap();
    driver.take_calls();
    gpu.expecting(Arc::downgrade(&work)).unwrap().survey_offsets(&offsets).unwrap();
    compiled(driver) - 1
}

/// As [`compiled_for`], of work that must reach its end.
fn left_for(
    driver: &StandIn,
    gpu: &dyn Backend,
    work: impl Fn(&dyn Backend) -> Result<()> + Send + Sync + 'static,
) -> usize {
    let ends = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&ends);
    let left = compiled_for(driver, gpu, move |backend| {
        work(backend).inspect(|()| _ = counted.fetch_add(1, Relaxed))
    });
    assert_eq!(ends.load(Relaxed), 1);
    left
}

fn numbers(dtype: DType, value: impl Fn(i64) -> i64) -> HostColumn {
    HostColumn::from_values(dtype, &(0..ROWS).map(value).collect::<Vec<_>>())
}

/// A folder of two files, so that there are states to merge.
fn write_sales(folder: &Path) -> Query {
    let cpu =
        Engine::new(&Settings { backend: BackendChoice::Cpu, ..Settings::default() }).unwrap();
    let shops = (0..ROWS as usize).map(|row| ["north", "south", "east"][row % 3]);
    let columns = [
        ("id", numbers(DType::INT64, |row| row)),
        ("shop", HostColumn::from_strings(shops)),
        ("price", numbers(DType::decimal64(-2), |row| 100 + row % 900)),
        ("units", numbers(DType::INT64, |row| row % 100).with_validity(|row| row % 9 != 0)),
    ];
    let table = cpu.named_table(columns.map(|(name, host)| (name, cpu.upload(&host).unwrap())));
    let table = Query::of(&table.unwrap());
    for file in ["a.parquet", "b.parquet"] {
        cpu.write_query(&table, &folder.join(file), &WriteOptions::default()).unwrap();
    }
    Query::parquet(folder).unwrap()
}

fn report(sales: &Query, most_units: i32) -> Result<Query> {
    let takings = col("price").times(lit(1).plus(col("units")));
    let shops = sales.filter(col("units").lt(most_units))?.group_by([col("shop")]);
    shops.aggregate([takings.sum(), col("price").mean(), count_rows()])?.order_by([col("shop")])
}

fn run(backend: &dyn Backend, query: &Query) -> Result<()> {
    // A file takes the host's buffers from a dry run, which a device's table would refuse.
    let (folder, host) = (tempfile::tempdir().unwrap(), Memory::new(usize::MAX));
    let output = Output::Parquet(folder.path().join("result"), WriteOptions::default());
    let options = RunOptions { output, ..RunOptions::default() };
    let mut execution = Execution::create(backend, query, &options, host, PathBuf::new())?;
    while !matches!(execution.next()?, Next::Done) {}
    Ok(())
}

#[test]
fn a_query_s_programs_are_compiled_with_its_first_whatever_its_filter_keeps() {
    for_each_case(&[95, 5], |driver, &most_units| {
        let (gpu, folder) = (gpu(driver), tempfile::tempdir().unwrap());
        let query = report(&write_sales(folder.path()), most_units).unwrap();
        // Its end does not matter, since the kernels gave it nothing.
        drop(run(&gpu, &query));
        assert!(compiled(driver) > 8);
        assert_eq!(left_for(driver, &gpu, move |backend| run(backend, &query)), 0);
    });
}

#[test]
fn the_programs_above_a_join_are_foreseen() {
    with_stand_in(|driver| {
        let (gpu, folder) = (gpu(driver), tempfile::tempdir().unwrap());
        let sales = write_sales(folder.path());
        let keys = Query::parquet(&folder.path().join("a.parquet")).unwrap();
        let keys = keys.select([col("id").alias("key")]).unwrap();
        let joined = sales.join(&keys, Join::inner().on(col("id"), col("key"))).unwrap();
        let query = report(&joined, 95).unwrap();
        drop(run(&gpu, &query));
        assert_eq!(left_for(driver, &gpu, move |backend| run(backend, &query)), 0);
    });
}

#[test]
fn a_dry_run_ends_at_joins_that_multiply_its_rows() {
    with_stand_in(|driver| {
        let (gpu, folder) = (gpu(driver), tempfile::tempdir().unwrap());
        let ids = write_sales(folder.path()).select([col("id")]).unwrap();
        let (sender, outcomes) = std::sync::mpsc::channel();
        compiled_for(driver, &gpu, move |backend| {
            let other = ids.select([col("id").alias("other")])?;
            sender.send(run(backend, &ids.join(&other, Join::inner())?)).unwrap();
            Ok(())
        });
        let error = outcomes.recv().unwrap().unwrap_err().to_string();
        assert!(error.contains("too many made-up pairs"), "{error}");
    });
}

#[test]
fn the_programs_of_a_kind_that_needs_whole_groups_are_compiled_with_the_fold() {
    let kinds = [Aggregation::MEDIAN, Aggregation::nunique(NullPolicy::Exclude)];
    let cases = [(0, 7), (0, ROWS), (1, ROWS)];
    for_each_case(&cases, |driver, &(kind, groups)| {
        let gpu = gpu(driver);
        let table = move |backend: &dyn Backend| {
            let columns = [groups, 1000].map(|count| numbers(DType::INT64, |row| row % count));
            columns.map(|host| upload(backend, &host).unwrap())
        };
        let aggregations = vec![(1, kinds[kind].clone())];
        let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
        group_by_announced(&gpu, &table(&gpu), &request).unwrap();
        let real =
            move |backend: &dyn Backend| group_by(backend, &table(backend), &request).map(drop);
        assert_eq!(left_for(driver, &gpu, real), 0);
    });
}

#[test]
fn a_dry_run_counts_in_no_ledger_and_what_it_found_before_a_failure_is_compiled() {
    for_each_case(&[false, true], |driver, &panics| {
        let gpu: &dyn Backend = &gpu(driver);
        let others = compiled_for(driver, gpu, move |backend| {
            backend.concatenate(&[upload(backend, &numbers(DType::INT64, |row| row))?])?;
            assert!(!panics);
            backend.upload(1 << 30, &mut |_, _| Ok(())).map(drop)
        });
        assert_eq!(others, 1);
        assert!(gpu.memory().take_peak() < ROWS as usize);
    });
}

#[test]
fn a_call_that_meets_no_new_program_makes_no_dry_run() {
    with_stand_in(|driver| {
        let gpu: &dyn Backend = &gpu(driver);
        let offsets = upload(gpu, &HostColumn::from_values(DType::INT32, &[0, 0])).unwrap();
        let runs = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&runs);
        let work: Arc<dyn DryRun> = Arc::new(Work(move |_: &dyn Backend| {
            counted.fetch_add(1, Relaxed);
            Ok(())
        }));
        for _ in 0..3 {
            gpu.expecting(Arc::downgrade(&work)).unwrap().survey_offsets(&offsets).unwrap();
        }
        assert_eq!(runs.load(Relaxed), 1);
    });
}

#[test]
fn tasks_that_start_one_query_together_compile_each_program_once() {
    with_stand_in(|driver| {
        let folder = tempfile::tempdir().unwrap();
        let query = report(&write_sales(folder.path()), 95).unwrap();
        let [alone, together] = [1, 8].map(|tasks| {
            let gpu = gpu(driver);
            std::thread::scope(|scope| {
                (0..tasks).for_each(|_| drop(scope.spawn(|| run(&gpu, &query))));
            });
            compiled(driver)
        });
        assert_eq!(alone, together);
    });
}

#[test]
fn a_dry_run_calls_no_udf() {
    with_stand_in(|driver| {
        let gpu = gpu(driver);
        let calls = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&calls);
        let udf = Aggregation::host_udf(move |groups: &GroupedValues| {
            counted.fetch_add(1, Relaxed);
            groups.aggregate(&Aggregation::MAX)
        });
        let request = GroupBy { keys: vec![0], aggregations: vec![(0, udf)], ..GroupBy::default() };
        let table = [upload(&gpu, &numbers(DType::INT64, |row| row)).unwrap()];
        group_by_announced(&gpu, &table, &request).unwrap();
        assert_eq!(calls.load(Relaxed), 1);
    });
}

#[test]
fn a_made_up_column_has_the_form_that_was_asked_for() {
    let cpu = CpuBackend::new(1, Memory::new(usize::MAX)).unwrap();
    let plain = |dtype| ColumnForm::of(&Column::empty(dtype));
    let text = |string_bytes| ColumnForm { string_bytes, ..plain(DType::STRING) };
    let parent = |dtype, children| ColumnForm { dtype, children, ..plain(DType::INT8) };
    let flat = [DType::BOOL8, DType::INT8, DType::FLOAT32, DType::decimal128(-2)].map(plain);
    let flat = flat.into_iter().chain([1, 2, 30].map(text));
    let dictionaries = flat.clone().map(|form| ColumnForm { is_dictionary: true, ..form });
    let list = parent(DType::LIST, vec![parent(DType::STRUCT, flat.clone().collect())]);
    for form in flat.chain(dictionaries).chain([list]) {
        for form in [false, true].map(|has_mask| ColumnForm { has_mask, ..form.clone() }) {
            assert_eq!(ColumnForm::of(&form.made_up(&cpu).unwrap()), form);
        }
    }
}

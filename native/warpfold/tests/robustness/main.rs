//! Every family of operations when memory runs out, and the GPU after a fatal error.

mod failures;
mod fatal;
mod inputs;
mod ledger;
mod operations;

use warpfold::{BackendChoice, Engine, Settings};

fn engine(backend: BackendChoice, threads: usize) -> Engine {
    Engine::new(&Settings { backend, threads: Some(threads), ..Settings::from_env().unwrap() })
        .unwrap()
}

/// Declares the tests of each function in `operations` that lists a family.
macro_rules! families {
    ($($name:ident: $family:expr,)*) => {
        mod allocations_fail_on_the_cpu {
            use crate::operations as of;
            $(#[test]
            fn $name() {
                crate::failures::check(warpfold::BackendChoice::Cpu, $family);
            }
        )*}
        mod allocations_fail_on_the_gpu {
            use crate::operations as of;
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $name() {
                crate::failures::check(warpfold::BackendChoice::Gpu, $family);
            }
        )*}
        mod no_memory_escapes_the_limit {
            use crate::operations as of;
            $(#[test]
            fn $name() {
                crate::ledger::check($family);
            }
        )*}
    };
}

families! {
    copying: of::copying,
    arrow: of::arrow,
    elementwise: of::elementwise,
    expressions: of::expressions,
    operators: of::operators,
    tables: of::tables,
    joins: of::joins,
    sorting: of::sorting,
    strategies: of::strategies,
    grouping_1_of_4: of::grouping::<0>,
    grouping_2_of_4: of::grouping::<1>,
    grouping_3_of_4: of::grouping::<2>,
    grouping_4_of_4: of::grouping::<3>,
    reductions: of::reductions,
    quantiles: of::quantiles,
    scans: of::scans,
    windows: of::windows,
    streaming: of::streaming,
    parquet: of::parquet,
}

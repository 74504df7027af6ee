//! Parquet files that the tests write, read on each backend.

mod damage;
mod encodings;
mod files;
mod folders;
mod handmade;
mod nested;
mod pages;
mod pruning;
mod reading;
mod resources;
mod sieve;
mod types;
mod writing;

use warpfold::{BackendChoice, Engine, Settings};

fn engine(backend: BackendChoice, memory_limit: Option<usize>) -> Engine {
    let settings =
        Settings { backend, threads: Some(2), memory_limit, ..Settings::from_env().unwrap() };
    Engine::new(&settings).unwrap()
}

fn on(backend: BackendChoice, test: fn(&Engine)) {
    let engine = engine(backend, None);
    test(&engine);
    assert_eq!(engine.memory().live_bytes(), 0);
}

macro_rules! on_both_backends {
    ($($module:ident: [$($name:ident),* $(,)?],)*) => {
        mod cpu {
            $($(#[test]
            fn $name() {
                crate::on(warpfold::BackendChoice::Cpu, crate::$module::$name);
            })*)*
        }
        mod gpu {
            $($(#[test]
            #[ignore = "needs a GPU"]
            fn $name() {
                crate::on(warpfold::BackendChoice::Gpu, crate::$module::$name);
            })*)*
        }
    };
}

on_both_backends! {
    encodings: [
        every_encoding_codec_and_page_version,
        dictionaries_are_distinct_and_ascending,
        forms_that_only_other_writers_make,
    ],
    types: [
        integers_and_decimals,
        times,
        the_hybrid_calendar,
        narrow_types_widen_and_missing_ones_are_null,
        names_match_in_any_case,
        what_we_lack_is_refused_only_if_read,
    ],
    pages: [many_pages_at_once, any_snappy_stream, mutated_pages_read_alike_in_any_batches],
    nested: [lists_of_structs, legacy_lists, parts_of_structs],
    pruning: [
        skipping_loses_no_row,
        only_the_needed_bytes_are_asked_for,
        doubtful_statistics_skip_nothing,
    ],
    folders: [a_folder_as_spark_leaves_it, partition_types, folders_that_are_refused],
    damage: [files_that_are_not_parquet, false_claims_are_refused_before_allocating, mutated_files],
    resources: [each_allocation_may_be_refused, chunks_keep_to_their_limit],
    writing: [what_is_written_reads_back, a_file_is_whole_or_absent],
}

//! Queries: cases as data, long inputs, little memory, and the calls on a running plan.

mod case_file;
mod cases;
mod joins;
mod memory;
mod parquet;
mod random_joins;
mod running;
mod support;

macro_rules! on_each_backend {
    ($($name:ident: $test:expr,)*) => {
        mod cpu {
            use crate::*;
            $(#[test]
            fn $name() {
                $test(&support::engine(warpfold::BackendChoice::Cpu));
            })*
        }
        mod gpu {
            use crate::*;
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $name() {
                $test(&support::engine(warpfold::BackendChoice::Gpu));
            })*
        }
    };
}

macro_rules! case_file {
    ($name:literal) => {
        |engine| cases::run(engine, include_str!(concat!("../../../../tests/queries/", $name)))
    };
}

on_each_backend! {
    cases_of_aggregates: case_file!("aggregates.test"),
    cases_of_errors: case_file!("errors.test"),
    cases_of_rows: case_file!("rows.test"),
    cases_of_windows: case_file!("windows.test"),
    an_aggregate_spills: memory::an_aggregate_spills,
    a_sort_spills: memory::a_sort_spills,
    a_sort_of_uneven_rows_spills: memory::a_sort_of_uneven_rows_spills,
    a_query_in_an_account_goes_on_once_it_has_room: memory::a_query_in_an_account_goes_on_once_it_has_room,
    a_top_n_needs_little: memory::a_top_n_needs_little,
    a_window_spills: memory::a_window_spills,
    a_plan_spills_when_told: memory::a_plan_spills_when_told,
    refused_allocations: memory::refused_allocations,
    morsels_keep_their_order: running::morsels_keep_their_order,
    dictionaries_pass_through: running::dictionaries_pass_through,
    a_limit_stops_the_input: running::a_limit_stops_the_input,
    cancelling_frees_everything: running::cancelling_frees_everything,
    a_wrong_batch_changes_nothing: running::a_wrong_batch_changes_nothing,
    reports_and_tables_print: running::reports_and_tables_print,
    limits_are_refused_by_name: running::limits_are_refused_by_name,
    a_scan_skips_only_what_it_may: parquet::a_scan_skips_only_what_it_may,
    a_scan_decodes_what_a_filter_keeps: parquet::a_scan_decodes_what_a_filter_keeps,
    a_file_ten_times_the_limit: parquet::a_file_ten_times_the_limit,
    the_caller_supplies_the_bytes: parquet::the_caller_supplies_the_bytes,
    a_scan_outlasts_a_shortage: parquet::a_scan_outlasts_a_shortage,
    a_failed_write_leaves_nothing: parquet::a_failed_write_leaves_nothing,
    joins_in_memory: random_joins::in_memory,
    joins_arranged_by_key: random_joins::arranged_by_key,
    joins_that_spill: random_joins::spilled,
    joins_where_one_key_holds_most: random_joins::one_key_holds_most,
    a_join_is_divided_twice: random_joins::divided_twice,
    joins_with_known_answers: joins::known_answers,
    a_joined_struct_raises_nothing_for_a_dropped_row: joins::a_struct_raises_nothing_for_a_dropped_row,
    a_join_names_mistakes: joins::mistakes_are_named,
    a_row_that_a_join_drops_raises_nothing: joins::a_dropped_row_raises_nothing,
    a_joined_query_takes_the_zone: joins::a_joined_query_takes_the_zone,
    a_join_gives_batches: joins::output_comes_in_batches,
    a_star_join_over_files: joins::a_star_over_files,
    joins_share_a_table: joins::threads_share_a_table,
    a_join_meets_refused_allocations: joins::refused_allocations,
    damaged_plans_are_refused: cases::damaged_plans_are_refused,
}

//! Every operation against a naive reference, on each backend.
//!
//! The GPU compiles a kernel for each combination of types, so these tests vary their data much
//! more than their types, and are many so that threads share the compiling.

mod accuracy;
mod bits;
mod case_file;
mod cases;
mod cast;
mod collecting;
mod copying;
mod engines;
mod expressions;
mod filters;
mod folds;
mod further;
mod groupby;
mod joins;
mod long_values;
mod matrix;
mod nested;
mod operators;
mod pairs;
mod planning;
mod reference;
mod resources;
mod round;
mod sanitized;
mod settings;
mod shuffle;
mod sort;
mod statistics;
mod streaming;
mod support;
mod tables;
mod transfer;
mod vectors;
mod windows;
mod workload;

use expressions::{cases as expr_cases, columns, limits, primitives, trees};
use further::{approximate, running};
use nested::arrow;

/// Declares `cpu::name` and `gpu::name`, which call the function with a target and the arguments.
macro_rules! on_each_backend {
    ($($name:ident: $module:ident::$function:ident($($argument:expr),*);)*) => {
        on_each_backend!(@module cpu CPU [] $($name $module $function ($($argument),*))*);
        on_each_backend!(@module gpu GPU [ignore = "needs a GPU"]
            $($name $module $function ($($argument),*))*);
    };
    (@module $backend:ident $target:ident $marks:tt
        $($name:ident $module:ident $function:ident ($($argument:expr),*))*) => {
        mod $backend {
            use warpfold::{DType, TieBreak};
            use warpfold_core::expr::Lane;

            use crate::limits;
            use crate::planning::Misleading;
            use crate::support::$target;
            use crate::workload::Spread;

            $(on_each_backend!(@test $marks $name crate::$module::$function(&$target $(, $argument)*));)*
        }
    };
    (@test [$($mark:meta)?] $name:ident $call:expr) => {
        #[test]
        $(#[$mark])?
        fn $name() {
            $call;
        }
    };
}

on_each_backend! {
    cases_1_of_6: cases::run(0, 6);
    cases_2_of_6: cases::run(1, 6);
    cases_3_of_6: cases::run(2, 6);
    cases_4_of_6: cases::run(3, 6);
    cases_5_of_6: cases::run(4, 6);
    cases_6_of_6: cases::run(5, 6);

    expr_cases_of_arithmetic: expr_cases::together("arithmetic");
    expr_cases_of_decimals: expr_cases::together("decimals");
    expr_cases_of_casts: expr_cases::together("casts");
    expr_cases_of_conditions: expr_cases::together("conditions");
    expr_cases_of_hashes: expr_cases::together("hashes");
    expr_cases_of_text: expr_cases::together("text");
    expr_cases_of_times: expr_cases::together("times");
    expr_cases_of_zones: expr_cases::together("zones");
    expr_cases_of_differences: expr_cases::together("differences");
    expr_trees_1_of_4: trees::together(0..9);
    expr_trees_2_of_4: trees::together(9..18);
    expr_trees_3_of_4: trees::together(18..27);
    expr_trees_4_of_4: trees::together(27..36);
    expr_ops_on_narrow_integers: primitives::integers(&[Lane::Bool, Lane::I32, Lane::I64]);
    expr_ops_on_wide_integers: primitives::integers(&[Lane::I128, Lane::I256]);
    expr_ops_that_round_quotients: primitives::quotients();
    expr_ops_on_floats: primitives::floats();
    expr_ops_that_convert: primitives::conversions();
    expr_ops_of_mathematics: primitives::functions();
    expr_ops_on_text: primitives::text();
    expr_every_element: columns::elements();
    expr_tables: columns::tables();
    expr_dictionaries: columns::dictionaries(false);
    expr_dictionaries_with_nulls: columns::dictionaries(true);
    expr_structs_and_lists: columns::nested();
    expr_lists_in_structs_nest_within_the_limit: columns::deep_lists();
    expr_chosen_concatenations: columns::chosen_concatenations();
    expr_types_that_spark_lacks: columns::beyond_spark();
    expr_bad_arguments: columns::bad_arguments();
    expr_limit_of_depth: limits::at_the_limits(&limits::DEEP[..1]);
    expr_limit_of_lists: limits::long_lists();
    expr_long_calls: limits::long_calls();

    vectors_of_floats: vectors::floats();
    vectors_of_integers: vectors::exact("int");
    vectors_of_decimals: vectors::exact("decimal");
    round_float32: round::floats(DType::FLOAT32);
    round_float64: round::floats(DType::FLOAT64);
    round_signed: round::exact(&[DType::INT8, DType::INT16, DType::INT32, DType::INT64]);
    round_unsigned: round::exact(&[DType::UINT8, DType::UINT16, DType::UINT32, DType::UINT64]);
    round_decimal32: round::exact(&[DType::decimal32(-4), DType::decimal32(3)]);
    round_decimal64: round::exact(&[DType::decimal64(-18), DType::decimal64(i32::MIN)]);
    round_decimal128: round::exact(&[DType::decimal128(-10), DType::decimal128(i32::MAX)]);
    round_checked_names_the_first_valid_row: round::first_overflow();
    round_long_columns: round::long_columns();

    join_flat_keys: joins::flat_keys();
    join_several_keys: joins::several_keys();
    join_nested_keys: joins::nested_keys();
    join_long_columns: joins::long_columns();
    join_large_tables: joins::large_tables();
    join_refusals: joins::refusals();

    bits_of_8: bits::counts(DType::INT8, DType::UINT8);
    bits_of_16: bits::counts(DType::INT16, DType::UINT16);
    bits_of_32: bits::counts(DType::INT32, DType::UINT32);
    bits_of_64: bits::counts(DType::INT64, DType::UINT64);

    cast_from_int8: cast::from_types_stored_as(DType::INT8);
    cast_from_int16: cast::from_types_stored_as(DType::INT16);
    cast_from_int32: cast::from_types_stored_as(DType::INT32);
    cast_from_int64: cast::from_types_stored_as(DType::INT64);
    cast_from_int128: cast::from_types_stored_as(DType::decimal128(0));
    cast_from_uint8: cast::from_types_stored_as(DType::UINT8);
    cast_from_uint16: cast::from_types_stored_as(DType::UINT16);
    cast_from_uint32: cast::from_types_stored_as(DType::UINT32);
    cast_from_uint64: cast::from_types_stored_as(DType::UINT64);
    cast_from_float32: cast::from_types_stored_as(DType::FLOAT32);
    cast_from_float64: cast::from_types_stored_as(DType::FLOAT64);
    cast_from_string: cast::from_types_stored_as(DType::STRING);

    operators_of_integers: operators::integers();
    operators_of_floats: operators::floats();
    operators_of_decimals: operators::decimals();
    operators_of_times: operators::times();
    operators_of_strings_and_booleans: operators::others();
    operators_refuse_by_name: operators::refusals();
    operators_unary_of_floats: operators::of_types(&[DType::FLOAT32, DType::FLOAT64]);
    operators_unary_of_integers: operators::of_types(&[DType::INT8, DType::INT64, DType::UINT32]);
    operators_unary_of_decimals: operators::of_types(&[
        DType::decimal32(-1), DType::decimal32(-12), DType::decimal64(-19), DType::decimal64(2),
        DType::decimal128(-2), DType::decimal128(-38), DType::decimal128(i32::MIN)
    ]);
    operators_unary_of_times: operators::of_types(&crate::support::times());
    operators_unary_of_others: operators::of_types(&[DType::BOOL8, DType::STRING]);
    operators_choose_flat_values: operators::flat();
    operators_choose_nested_values: operators::nested();
    operators_match_patterns: operators::patterns();
    operators_cut_substrings: operators::substrings();
    operators_read_dates: operators::dates();
    operators_split_decimals: operators::chunks();
    tables_repeat: tables::repeat();
    tables_search: tables::search();
    tables_search_sizes: tables::search_sizes();
    tables_duplicates: tables::duplicates();

    groupby_uniform: groupby::group_counts(Spread::Uniform);
    groupby_skewed: groupby::group_counts(Spread::Skewed);
    groupby_clustered: groupby::group_counts(Spread::Clustered);
    groupby_hot_keys: groupby::misleading_samples(Spread::Hot);
    groupby_change_half_way: groupby::misleading_samples(Spread::Shifting);
    groupby_stragglers: groupby::misleading_samples(Spread::Stragglers);
    filter_of_plain_keys: filters::group_by(DType::INT32, false, false);
    filter_keeps_null_keys: filters::group_by(DType::INT64, true, false);
    filter_and_dropped_null_keys: filters::group_by(DType::STRING, true, true);
    filter_of_few_groups: filters::few_groups();
    filter_of_streams: filters::streams();
    filter_equals_filtering_first: filters::equals_filtering_first();
    filter_copies_no_column: filters::copies_no_column();
    filter_refusals: filters::refusals();

    groupby_row_counts: groupby::row_counts();
    groupby_key_patterns: groupby::key_patterns();
    groupby_dense_keys_with_gaps: groupby::dense_keys_with_gaps();
    groupby_millions_of_rows: planning::millions_of_rows();
    groupby_byte_keys: groupby::key_types(&[DType::INT8, DType::UINT8, DType::BOOL8]);
    groupby_short_keys: groupby::key_types(&[DType::INT16, DType::UINT16]);
    groupby_int_keys: groupby::key_types(&[DType::INT32, DType::UINT32]);
    groupby_long_keys: groupby::key_types(&[DType::INT64, DType::UINT64]);
    groupby_float_keys: groupby::key_types(&[DType::FLOAT32, DType::FLOAT64]);
    groupby_decimal_keys: groupby::key_types(&[DType::decimal32(-2), DType::decimal128(-5)]);
    groupby_time_keys: groupby::key_types(&crate::support::times());
    groupby_short_string_keys: groupby::string_keys(&[0, 1, 3, 6, 7, 8]);
    groupby_medium_string_keys: groupby::string_keys(&[12, 14, 15, 16, 17]);
    groupby_long_string_keys: groupby::string_keys(&[24, 31, 32, 33, 300]);
    groupby_keys_of_one_word: groupby::several_keys(&[DType::INT32, DType::FLOAT32]);
    groupby_keys_of_two_words: groupby::several_keys(&[DType::INT64, DType::FLOAT64]);
    groupby_keys_of_odd_widths: groupby::several_keys(&[DType::INT8, DType::INT64, DType::UINT16]);
    groupby_keys_with_strings: groupby::several_keys(&[DType::STRING, DType::INT16, DType::STRING]);
    groupby_keys_of_four_words: groupby::several_keys(&[DType::decimal128(0); 2]);
    groupby_many_keys: groupby::several_keys(&crate::support::one_of_each_element());
    groupby_byte_values: groupby::every_kind(&[DType::INT8, DType::UINT8, DType::BOOL8]);
    groupby_short_values: groupby::every_kind(&[DType::INT16, DType::UINT16]);
    groupby_int_values: groupby::every_kind(&[DType::INT32, DType::UINT32]);
    groupby_long_values: groupby::every_kind(&[DType::INT64, DType::UINT64]);
    groupby_float_values: groupby::every_kind(&[DType::FLOAT32, DType::FLOAT64]);
    groupby_decimal_values: groupby::every_kind(&[DType::decimal32(-2), DType::decimal64(3)]);
    groupby_decimal128_values: groupby::every_kind(&[DType::decimal128(-10)]);
    groupby_time_values: groupby::every_kind(&crate::support::times());
    groupby_string_values: groupby::every_kind(&[DType::STRING]);
    groupby_each_kind_alone: groupby::each_kind_alone();
    groupby_forty_columns: groupby::forty_columns();
    groupby_some_masks: groupby::some_masks();
    groupby_distinct_keys: groupby::distinct_keys();
    groupby_dictionaries: groupby::dictionaries();
    groupby_output_order: groupby::output_order();
    groupby_bad_requests: groupby::bad_requests();

    reduce_int8: folds::reductions_and_runs(DType::INT8);
    reduce_uint16: folds::reductions_and_runs(DType::UINT16);
    reduce_int32: folds::reductions_and_runs(DType::INT32);
    reduce_int64: folds::reductions_and_runs(DType::INT64);
    reduce_uint64: folds::reductions_and_runs(DType::UINT64);
    reduce_bool8: folds::reductions_and_runs(DType::BOOL8);
    reduce_float32: folds::reductions_and_runs(DType::FLOAT32);
    reduce_float64: folds::reductions_and_runs(DType::FLOAT64);
    reduce_decimal32: folds::reductions_and_runs(DType::decimal32(-2));
    reduce_decimal128: folds::reductions_and_runs(DType::decimal128(-10));
    reduce_dates: folds::reductions_and_runs(crate::support::times()[0]);
    reduce_durations: folds::reductions_and_runs(crate::support::times()[2]);
    reduce_strings: folds::reductions_and_runs(DType::STRING);
    reduce_long_column_of_int64: folds::long_column(DType::INT64);
    reduce_long_column_of_float64: folds::long_column(DType::FLOAT64);
    reduce_long_column_of_strings: folds::long_column(DType::STRING);
    reduce_long_segments: folds::long_segments();
    reduce_to_other_types: folds::conversions();
    reduce_whole_groups: folds::whole_groups();
    reduce_bad_offsets: folds::bad_offsets();
    reduce_lists: folds::lists();
    reduce_and_scan_structs: folds::structs();
    runs_of_any_keys: folds::keys_of_runs();
    runs_longer_than_a_tile: folds::long_runs();
    runs_along_arrays: folds::arrays();
    runs_ragged: folds::ragged();
    runs_bad_shapes: folds::bad_shapes();
    scan_int8: folds::scans(DType::INT8);
    scan_uint16: folds::scans(DType::UINT16);
    scan_int32: folds::scans(DType::INT32);
    scan_int64: folds::scans(DType::INT64);
    scan_uint64: folds::scans(DType::UINT64);
    scan_bool8: folds::scans(DType::BOOL8);
    scan_float32: folds::scans(DType::FLOAT32);
    scan_float64: folds::scans(DType::FLOAT64);
    scan_decimal32: folds::scans(DType::decimal32(-2));
    scan_decimal128: folds::scans(DType::decimal128(-10));
    scan_dates: folds::scans(crate::support::times()[0]);
    scan_durations: folds::scans(crate::support::times()[2]);
    scan_strings: folds::scans(DType::STRING);
    scan_groups: folds::grouped_scans();
    scan_many_tiles: folds::long_scans();
    overflow_of_int64_sums: folds::checked_sums(DType::INT64);
    overflow_of_uint64_sums: folds::checked_sums(DType::UINT64);
    overflow_of_decimal32_sums: folds::checked_sums(DType::decimal32(-2));
    overflow_of_decimal128_sums: folds::checked_sums(DType::decimal128(-2));
    overflow_of_products: folds::checked_products();
    overflow_of_int8_scans: folds::checked_scans(DType::INT8);
    overflow_of_int32_scans: folds::checked_scans(DType::INT32);
    overflow_of_int64_scans: folds::checked_scans(DType::INT64);
    overflow_of_uint64_scans: folds::checked_scans(DType::UINT64);
    overflow_of_decimal128_scans: folds::checked_scans(DType::decimal128(-2));
    overflow_of_int64_windows: windows::checked_sums(DType::INT64);
    overflow_of_uint64_windows: windows::checked_sums(DType::UINT64);
    overflow_of_decimal32_windows: windows::checked_sums(DType::decimal32(-2));
    overflow_of_decimal128_windows: windows::checked_sums(DType::decimal128(-2));
    overflow_under_null_lists: folds::overflow_under_null_lists();
    sanitized_folds: folds::sanitized();

    moments: accuracy::moments();
    pairs_of_hard_values: pairs::hard_values();
    pairs_with_known_answers: pairs::known_answers();
    further_selections_of_float64: further::selections_of(DType::FLOAT64, true);
    further_selections_of_float32: further::selections_of(DType::FLOAT32, false);
    further_selections_of_int16: further::selections_of(DType::INT16, true);
    further_selections_of_bool8: further::selections_of(DType::BOOL8, false);
    further_selections_of_uint64: further::selections_of(DType::UINT64, false);
    further_selections_of_decimal128: further::selections_of(DType::decimal128(-2), true);
    further_selections_of_strings: further::selections_of(DType::STRING, false);
    further_selections_of_structs: further::nested_selections(0);
    further_selections_of_lists: further::nested_selections(1);
    further_few_large_groups: further::few_large_groups();
    further_first_extremes_by_1_of_3: further::extremes_by(0, TieBreak::First);
    further_first_extremes_by_2_of_3: further::extremes_by(1, TieBreak::First);
    further_first_extremes_by_3_of_3: further::extremes_by(2, TieBreak::First);
    further_extremes_by_packed_orders: further::extremes_by_packed_orders();
    further_last_extremes_by_1_of_3: further::extremes_by(0, TieBreak::Last);
    further_last_extremes_by_2_of_3: further::extremes_by(1, TieBreak::Last);
    further_last_extremes_by_3_of_3: further::extremes_by(2, TieBreak::Last);
    further_leading_rows_1_of_3: further::leading_rows(0);
    further_leading_rows_2_of_3: further::leading_rows(1);
    further_leading_rows_3_of_3: further::leading_rows(2);
    further_rank_errors: approximate::rank_errors();
    further_count_errors: approximate::count_errors();
    further_sparks_counts: approximate::sparks_counts();
    further_foreign_states: approximate::foreign_states();
    sanitized_further_kinds: further::sanitized();
    further_weighted_means: running::weighted();
    further_pairs_in_windows: running::pairs_in_windows();
    moments_merged: accuracy::merged_moments();
    moments_merged_from_null_structs: accuracy::merged_null_structs();
    ones_after_a_large_float: accuracy::ones_after_a_large_float();
    reproducible_float32: accuracy::reproducible_sums(DType::FLOAT32);
    reproducible_float64: accuracy::reproducible_sums(DType::FLOAT64);
    reproducible_in_any_order: accuracy::reproducible_in_any_order();

    misleading_strays: planning::misleading(Misleading::Strays);
    misleading_zipf: planning::misleading(Misleading::Zipf);
    misleading_partitions: planning::misleading(Misleading::SwollenPartitions);
    misleading_high_bits: planning::misleading(Misleading::HighBits);
    misleading_low_bits: planning::misleading(Misleading::LowBits);
    misleading_first_half: planning::misleading(Misleading::ChangeHalfWay);
    misleading_sorted_hints: planning::sorted_hints();
    memory_less_than_the_input: planning::less_free_memory_than_the_input();
    explain: planning::explain();
    explain_without_a_plan: planning::explain_without_a_plan();

    sanitized_states_1_of_17: sanitized::states(0);
    sanitized_states_2_of_17: sanitized::states(1);
    sanitized_states_3_of_17: sanitized::states(2);
    sanitized_states_4_of_17: sanitized::states(3);
    sanitized_states_5_of_17: sanitized::states(4);
    sanitized_states_6_of_17: sanitized::states(5);
    sanitized_states_7_of_17: sanitized::states(6);
    sanitized_states_8_of_17: sanitized::states(7);
    sanitized_states_9_of_17: sanitized::states(8);
    sanitized_states_10_of_17: sanitized::states(9);
    sanitized_states_11_of_17: sanitized::states(10);
    sanitized_states_12_of_17: sanitized::states(11);
    sanitized_states_13_of_17: sanitized::states(12);
    sanitized_states_14_of_17: sanitized::states(13);
    sanitized_states_15_of_17: sanitized::states(14);
    sanitized_states_16_of_17: sanitized::states(15);
    sanitized_states_17_of_17: sanitized::states(16);
    sanitized_keys: sanitized::keys();
    sanitized_planning: sanitized::planning();
    sanitized_sorting_numbers: sanitized::sorting(DType::FLOAT64);
    sanitized_sorting_strings: sanitized::sorting(DType::STRING);
    sanitized_copying: sanitized::copying();
    sanitized_rounding: round::first_overflow();

    quantiles_of_8_bits: statistics::quantiles(&[DType::INT8, DType::BOOL8, DType::UINT8]);
    quantiles_of_16_bits: statistics::quantiles(&[DType::UINT16, DType::INT16]);
    quantiles_of_32_bits:
        statistics::quantiles(&[DType::INT32, DType::UINT32, DType::FLOAT32, DType::decimal32(-2)]);
    quantiles_of_64_bits:
        statistics::quantiles(&[DType::INT64, DType::UINT64, DType::FLOAT64, DType::decimal64(3)]);
    quantiles_of_128_bits:
        statistics::quantiles(&[DType::decimal128(-10), DType::decimal128(-330)]);
    quantiles_by_the_hundred: statistics::many_quantiles();
    quantiles_refusals: statistics::refusals();
    nunique_of_32_bits:
        statistics::nunique(&[DType::INT8, DType::UINT16, DType::INT32, DType::FLOAT32]);
    nunique_of_64_bits: statistics::nunique(&[DType::INT64, DType::UINT64, DType::FLOAT64]);
    nunique_of_wide_values: statistics::nunique(&[DType::decimal128(-3), DType::STRING]);
    nunique_of_nested_values: statistics::nunique_of_nested_values();
    statistics_of_no_rows: statistics::no_rows();
    statistics_of_millions_of_rows: statistics::millions_of_rows();
    tdigest_of_any_values:
        statistics::digests(&[DType::FLOAT64, DType::INT16, DType::decimal64(-2)]);
    tdigest_rank_error: statistics::rank_error();
    tdigest_merging: statistics::merging();
    tdigest_malformed: statistics::malformed_digests();
    sanitized_statistics: statistics::every_kernel();

    matrix_of_int8: matrix::results(&["INT8"]);
    matrix_of_uint8: matrix::results(&["UINT8", "BOOL8"]);
    matrix_of_int16: matrix::results(&["INT16"]);
    matrix_of_uint16: matrix::results(&["UINT16"]);
    matrix_of_int32: matrix::results(&["INT32"]);
    matrix_of_uint32: matrix::results(&["UINT32"]);
    matrix_of_int64: matrix::results(&["INT64"]);
    matrix_of_uint64: matrix::results(&["UINT64"]);
    matrix_of_float32: matrix::results(&["FLOAT32"]);
    matrix_of_float64: matrix::results(&["FLOAT64"]);
    matrix_of_decimal32: matrix::results(&["DECIMAL32"]);
    matrix_of_decimal64: matrix::results(&["DECIMAL64"]);
    matrix_of_decimal128: matrix::results(&["DECIMAL128"]);
    matrix_of_timestamps: matrix::results(&["TIMESTAMP"]);
    matrix_of_durations: matrix::results(&["DURATION"]);
    matrix_of_strings: matrix::results(&["STRING"]);
    matrix_of_lists: matrix::results(&["LIST"]);
    matrix_of_structs: matrix::results(&["STRUCT"]);
    matrix_of_dictionaries: matrix::results(&["dictionary"]);
    matrix_refusals: matrix::refusals();
    matrix_extremes_with_nan: matrix::extremes_with_nan();
    matrix_variance_far_from_zero: matrix::variance_far_from_zero();
    matrix_counts_of_long_runs: matrix::counts_of_long_runs();

    sort_one_key: sort::one_key();
    sort_several_keys: sort::several_keys();
    sort_nested_prefixes: sort::nested_prefixes();
    sort_varying_bits: sort::varying_bits();
    sort_packed_keys: sort::packed_keys();
    sort_string_lengths: sort::string_lengths();
    sort_row_counts: sort::row_counts();

    windows_of_bytes: windows::every_kind(&[DType::INT8], true);
    windows_of_truths: windows::every_kind(&[DType::BOOL8], true);
    windows_of_unsigned: windows::every_kind(&[DType::UINT64], true);
    windows_of_longs: windows::every_kind(&[DType::INT64], true);
    windows_of_float32: windows::every_kind(&[DType::FLOAT32], true);
    windows_of_float64: windows::every_kind(&[DType::FLOAT64], true);
    windows_of_decimal32: windows::every_kind(&[DType::decimal32(-2)], true);
    windows_of_decimal128: windows::every_kind(&[DType::decimal128(-3)], true);
    windows_of_times: windows::every_kind(&crate::support::times(), true);
    windows_of_strings: windows::every_kind(&[DType::STRING], true);
    windows_of_valid_longs: windows::every_kind(&[DType::INT64], false);
    windows_of_valid_floats: windows::every_kind(&[DType::FLOAT64], false);
    windows_of_valid_strings: windows::every_kind(&[DType::STRING], false);
    windows_of_structs: windows::of_structs();
    windows_wide_of_shorts: windows::wide_frames_of(DType::UINT16);
    windows_wide_of_floats: windows::wide_frames_of(DType::FLOAT64);
    windows_wide_of_decimals: windows::wide_frames_of(DType::decimal128(-3));
    windows_by_signed: windows::ordered_by(&[DType::INT8, DType::INT16, DType::INT32, DType::INT64]);
    windows_by_unsigned: windows::ordered_by(&[DType::UINT8, DType::UINT16, DType::UINT32, DType::UINT64]);
    windows_by_floats: windows::ordered_by(&[DType::FLOAT32, DType::FLOAT64]);
    windows_by_decimals: windows::ordered_by(&[DType::decimal32(-2), DType::decimal64(1), DType::decimal128(-9)]);
    windows_by_long_runs: windows::ordered_by_long_runs();
    windows_by_dense_values: windows::ordered_by_dense_values();
    windows_by_times: windows::ordered_by_times();
    windows_by_strings: windows::ordered_by(&[DType::STRING, DType::BOOL8]);
    windows_by_several: windows::ordered_by_several();
    windows_by_nearly_sorted: windows::nearly_sorted();
    windows_by_unsorted: windows::unsorted();
    windows_by_nested: windows::nested_orders();
    windows_of_scattered_groups: windows::scattered_groups();
    windows_long_1_of_4: windows::long_frames(0, 4);
    windows_long_2_of_4: windows::long_frames(1, 4);
    windows_long_3_of_4: windows::long_frames(2, 4);
    windows_long_4_of_4: windows::long_frames(3, 4);
    windows_sliding_extremes: windows::sliding_extremes();
    windows_refused: windows::refusals();
    windows_collecting_too_much: windows::too_much_collected();
    sanitized_windows: windows::sanitized();

    nested_copying: nested::copying();
    nested_taking_apart: nested::taking_apart();
    nested_offsets: nested::offsets();
    nested_depth_limit: nested::depth_limit();
    nested_refusals: nested::refusals();
    nested_too_many_elements: nested::too_many_elements();
    nested_sort: nested::sort();
    nested_lists_of_each_element: nested::lists_of_each_element();
    nested_many_distinct_elements: nested::many_distinct_elements();
    nested_group_by_1_of_6: nested::group_by(0);
    nested_group_by_2_of_6: nested::group_by(1);
    nested_group_by_3_of_6: nested::group_by(2);
    nested_group_by_4_of_6: nested::group_by(3);
    nested_group_by_5_of_6: nested::group_by(4);
    nested_group_by_6_of_6: nested::group_by(5);
    nested_few_groups_in_batches: nested::few_groups();
    nested_distinct_keys_in_batches: nested::distinct_keys(true);
    nested_distinct_keys_of_integers: nested::distinct_keys(false);
    nested_extremes_of_structs: nested::extremes_of_structs();

    collecting_narrow_values: collecting::flat_types(&[DType::BOOL8, DType::INT16]);
    collecting_integers: collecting::flat_types(&[DType::UINT32, DType::INT64]);
    collecting_floats: collecting::flat_types(&[DType::FLOAT32, DType::FLOAT64]);
    collecting_wide_values: collecting::flat_types(&[DType::decimal128(-3), DType::STRING]);
    collecting_times: collecting::flat_types(&crate::support::times()[..1]);
    collecting_nested_1_of_6: collecting::nested_type(0);
    collecting_nested_2_of_6: collecting::nested_type(1);
    collecting_nested_3_of_6: collecting::nested_type(2);
    collecting_nested_4_of_6: collecting::nested_type(3);
    collecting_nested_5_of_6: collecting::nested_type(4);
    collecting_nested_6_of_6: collecting::nested_type(5);
    collecting_histograms_of_floats: collecting::merged_histograms(DType::FLOAT64);
    collecting_histograms_of_strings: collecting::merged_histograms(DType::STRING);
    collecting_large_groups: collecting::large_groups();
    collecting_refusals: collecting::refusals();
    collecting_by_host_udf: collecting::udf_in_each_context();
    collecting_by_failing_host_udf: collecting::udf_failures();
    arranging_few_groups: collecting::group_counts(&[256, 1, 2, 3, 128, 255, 257, 2048, 2049]);
    arranging_many_groups: collecting::group_counts(&[4097, 65_535, 65_536]);
    arranging_very_many_groups: collecting::group_counts(&[513, 140_000]);
    arranging_few_plain_keys: collecting::few_plain_keys();
    arranging_one_giant_group: collecting::one_giant_group();
    arranging_int_keys: collecting::key_types(&[DType::INT32]);
    arranging_float_keys: collecting::key_types(&[DType::FLOAT64]);
    arranging_string_keys: collecting::key_types(&[DType::STRING]);
    arranging_narrow_keys: collecting::key_types(&[DType::INT8, DType::FLOAT32]);
    arranging_many_keys: collecting::key_types(&crate::support::one_of_each_element());
    sanitized_arranging: collecting::sanitized();
    picking_gather: collecting::gather();
    picking_filter: collecting::filter();
    picking_bad_arguments: collecting::bad_picks();
    sort_lists: collecting::sort_lists();
    arrow_round_trips: arrow::round_trips();
    arrow_widened_exports: arrow::widened_exports();
    arrow_booleans_beside_nulls: arrow::booleans_beside_nulls();
    arrow_text_is_checked: arrow::text_is_checked();
    arrow_slices: arrow::slices();
    arrow_dictionaries_and_views: arrow::dictionaries_and_views();
    arrow_malformed: arrow::malformed();
    arrow_sharing_and_release: arrow::sharing_and_release();

    streaming_keeps_no_batch: streaming::keeps_no_batch();
    streaming_narrow_values: streaming::every_kind(&[DType::BOOL8, DType::INT32]);
    streaming_long_values: streaming::every_kind(&[DType::INT64, DType::UINT64]);
    streaming_float_values: streaming::every_kind(&[DType::FLOAT32, DType::FLOAT64]);
    streaming_decimal_values: streaming::every_kind(&[DType::decimal64(3), DType::decimal128(-10)]);
    streaming_other_values: streaming::every_kind(&[crate::support::times()[2], DType::STRING]);
    streaming_moments: streaming::moments();
    streaming_reproducible_float32: streaming::reproducible_sums(DType::FLOAT32);
    streaming_reproducible_float64: streaming::reproducible_sums(DType::FLOAT64);
    streaming_group_order: streaming::group_order();
    streaming_keys_of_structs: streaming::nested_keys(3);
    streaming_keys_of_lists: streaming::nested_keys(1);
    streaming_keys_of_both: streaming::nested_keys(0);
    streaming_digests: streaming::digests();
    streaming_whole_groups_of_floats: streaming::whole_groups_of_floats();
    streaming_whole_groups_of_lists: streaming::whole_groups_of_lists();
    streaming_past_int32: streaming::past_int32();
    streaming_small_batches: streaming::memory_follows_groups();
    streaming_past_the_limit: streaming::past_the_limit();
    streaming_one_large_group: streaming::one_group_past_the_budget();
    streaming_large_dictionary: streaming::dictionary_past_the_limit();
    streaming_spill_places: streaming::spill_places();
    streaming_outlasts_a_shortage: streaming::outlasts_a_shortage();
    streaming_gives_up_on_what_never_fits: streaming::gives_up_on_what_never_fits();
    streaming_stops_waiting_when_told: streaming::stops_waiting_when_told();
    streaming_waits_only_so_long: streaming::waits_only_so_long();
    streaming_misuse: streaming::misuse();
    sanitized_streaming: streaming::sanitized();

    long_values_grouped: long_values::group_by();
    long_values_joined: long_values::join();
    long_values_sorted: long_values::sort();
    long_values_in_lists: long_values::lists();
    long_values_copied: long_values::copying();
    long_values_searched: long_values::like();

    concatenate: copying::concatenate();
    concatenate_small_slices: long_values::small_slices();
    slices_of_slices: copying::slices();
    repeat: copying::repeat();
    sequence: copying::sequence();
    replace_nulls: copying::replace_nulls();
    dictionary_encode: copying::dictionary_encode();
    copying_bad_arguments: copying::bad_arguments();
    shuffle_flat_columns: shuffle::flat_columns();
    shuffle_nested_columns: shuffle::nested_columns();
    shuffle_to_spark_partitions: shuffle::spark_partitions();
    shuffle_damaged_records: shuffle::damaged_records();

    transfer_large_values: transfer::large_values();
    transfer_large_strings: transfer::large_strings();
    transfer_malformed_offsets: transfer::malformed_offsets();
    transfer_booleans: transfer::booleans();
    transfer_failing_callbacks: transfer::failing_callbacks();
    memory_limit: resources::memory_limit();
    memory_follows_groups: resources::memory_follows_groups();
    memory_of_wide_requests: resources::memory_of_wide_requests();
    eight_threads_at_once: resources::eight_threads();
    engines_come_and_go: engines::come_and_go();
}

//! Expressions against Spark's recorded answers and a naive reference.

pub mod cases;
pub mod columns;
mod functions;
pub mod limits;
pub mod primitives;
mod reference;
mod sql;
pub mod trees;
mod types;
mod verify;
mod words;

/// A GPU would take too long to compile these.
mod cpu_only {
    use super::limits::{DEEP, WIDE, at_the_limits};
    use crate::support::{CPU, data_path, sized};

    #[test]
    fn each_case_alone() {
        let files =
            data_path("expressions").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let names: Vec<_> = files
            .filter_map(|name| Some(name.to_str()?.strip_suffix(".test")?.to_string()))
            .collect();
        assert!(!names.is_empty(), "there are no files of cases");
        names.iter().for_each(|name| super::cases::alone(&CPU, name));
    }

    #[test]
    fn limit_of_depth() {
        at_the_limits(&CPU, &DEEP[1..]);
    }

    #[test]
    fn limit_of_nodes_in_a_sum_and_a_case() {
        at_the_limits(&CPU, &WIDE[..2]);
    }

    #[test]
    fn limit_of_nodes_in_other_calls() {
        at_the_limits(&CPU, &WIDE[2..]);
    }

    #[test]
    fn each_type_is_taken_or_refused() {
        super::types::are_taken_or_refused(&CPU);
    }

    #[test]
    fn trees_with_small_values() {
        super::trees::with_small_values(&CPU, 300..sized(400, 315));
    }

    #[test]
    fn each_tree_alone() {
        super::trees::alone(&CPU, 100..sized(250, 110));
    }
}

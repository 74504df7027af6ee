//! Arranging rows group by group: each row's group is looked up, and then values are partitioned.

mod numbers;
mod partition;
mod tile;
mod words;

pub(crate) use self::numbers::{Numbers, number_rows};
pub(crate) use self::partition::{forecast_partition, partition, partition_all};

#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use crate::compiler::Program;
    let partition = |width, shared| partition::PartitionShape::new(width, shared).source();
    vec![Numbers.source(), partition(1, 63 << 10), partition(16, 226 << 10)]
}

//! Aggregations that a user implements.

use std::sync::Arc;

use crate::aggregation::{Aggregation, Parameters, SharedUdf};
use crate::kind::Kind;
use crate::{Column, Result};

/// The body of [`Aggregation::host_udf`]. A closure is one.
pub trait HostUdf: Send + Sync {
    /// A row for each group. It is called once, on the caller's thread, and may use the engine.
    /// With no group it is still called, for the result's type. Its error reaches the caller.
    fn aggregate(&self, groups: &GroupedValues) -> Result<Column>;
}

impl<F: Fn(&GroupedValues) -> Result<Column> + Send + Sync> HostUdf for F {
    fn aggregate(&self, groups: &GroupedValues) -> Result<Column> {
        self(groups)
    }
}

/// The groups of a group-by, the segments of a segmented reduction, or a whole column as one group.
pub struct GroupedValues<'a> {
    values: Column,
    offsets: Column,
    aggregate: &'a dyn Fn(&Aggregation) -> Result<Column>,
}

impl<'a> GroupedValues<'a> {
    pub fn new(
        values: Column,
        offsets: Column,
        aggregate: &'a dyn Fn(&Aggregation) -> Result<Column>,
    ) -> Self {
        Self { values, offsets, aggregate }
    }

    pub fn count(&self) -> usize {
        self.offsets.rows() - 1
    }

    /// Group after group, in input order within each, nulls included. Never a dictionary.
    pub fn values(&self) -> &Column {
        &self.values
    }

    /// INT32: where each group starts among the values, and then where the last one ends.
    pub fn offsets(&self) -> &Column {
        &self.offsets
    }

    /// What a group-by aggregation gives for each group. A row number counts among the values.
    pub fn aggregate(&self, aggregation: &Aggregation) -> Result<Column> {
        (self.aggregate)(aggregation)
    }
}

impl Aggregation {
    pub fn host_udf(udf: impl HostUdf + 'static) -> Self {
        let udf: Box<dyn HostUdf> = Box::new(udf);
        Self::of(Kind::HostUdf, Parameters::Udf(SharedUdf(Arc::new(udf))))
    }
}

impl SharedUdf {
    pub fn aggregate(&self, groups: &GroupedValues) -> Result<Column> {
        self.0.downcast_ref::<Box<dyn HostUdf>>().expect("made by host_udf").aggregate(groups)
    }
}

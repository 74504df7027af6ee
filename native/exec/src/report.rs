//! A plan's operators, and what each has done.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OperatorReport {
    /// Its name, and then what it does.
    pub description: String,
    /// The operators above it.
    pub depth: usize,
    /// The rows that it has given.
    pub rows: u64,
    /// Of its own work, added up over the threads.
    pub time: Duration,
    pub spilled_bytes: u64,
}

/// Prints as the operators, each above the one that it reads from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Each comes before its input. A join has its build side, and then the other.
    pub operators: Vec<OperatorReport>,
    /// The most that the plan's ledger has counted at once. `None` for a plan that has not run.
    pub peak_bytes: Option<usize>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for operator in &self.operators {
            let OperatorReport { description, depth, rows, time, spilled_bytes } = operator;
            write!(
                f,
                "{}{}{description}",
                if *depth > 0 { "\n" } else { "" },
                "  ".repeat(*depth)
            )?;
            if self.peak_bytes.is_some() {
                let plural = if *rows == 1 { "" } else { "s" };
                write!(f, "  [{rows} row{plural}, {:.1} ms", time.as_secs_f64() * 1e3)?;
                if *spilled_bytes > 0 {
                    write!(f, ", {:.1} MB spilled", *spilled_bytes as f64 / 1e6)?;
                }
                f.write_str("]")?;
            }
        }
        self.peak_bytes
            .map_or(Ok(()), |peak| write!(f, "\nPeak memory: {:.1} MB", peak as f64 / 1e6))
    }
}

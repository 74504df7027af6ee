//! The estimate of HyperLogLog++ (Heule, Nunkesser and Hall, 2013), with Spark's choices.
//!
//! Logarithms and the search for a bias are done on the host and looked up, so that the backends
//! agree to the bit.

use std::sync::{Arc, OnceLock};

use warpfold_core::DType;
use warpfold_core::expr::{Lane, Math, Table, Term};
use warpfold_core::statistics::greatest_rank;

const LEAST_PRECISION: u32 = 4;
/// A bias is the mean of those of this many nearby estimates.
const NEIGHBOURS: usize = 6;

/// The `I64` count, from the parts of [`warpfold_core::statistics::Registers`].
pub(super) fn of(filled: &Term, sum: &Term, precision: u32) -> Term {
    static KEPT: [OnceLock<Corrections>; 15] = [const { OnceLock::new() }; 15];
    let known =
        KEPT[(precision - LEAST_PRECISION) as usize].get_or_init(|| Corrections::new(precision));
    let registers = f64::from(1 << precision);
    let alpha = match precision {
        4 => 0.673,
        5 => 0.697,
        6 => 0.709,
        _ => 0.7213 / (1.0 + 1.079 / registers),
    };
    let empty = Term::literal(Lane::I32, 1 << precision) - filled;
    let unit = Term::double(0.5_f64.powi(greatest_rank(precision) as i32));
    let inverses = (sum + filled.to(sum.lane())).to(Lane::F64) * unit + empty.to(Lane::F64);
    let raw = Term::double(alpha * registers * registers) / inverses;

    let linear = empty.index_into(&known.linear_counts);
    let is_small = linear.at_most(&Term::double(known.threshold))
        | raw.at_most(&Term::double(2.5 * registers));
    let bias = raw.reinterpreted().search(&known.steps).index_into(&known.biases);
    let corrected = raw.less(&Term::double(5.0 * registers)).select(&(&raw - bias), &raw);
    let estimate = (!empty.is_zero() & is_small).select(&linear, &corrected);
    (estimate + Term::double(0.5)).math(Math::Floor).to(Lane::I64)
}

struct Corrections {
    threshold: f64,
    /// By the number of empty registers.
    linear_counts: Arc<Table>,
    /// The bits of each raw estimate from which the next of `biases` holds.
    steps: Arc<Table>,
    biases: Arc<Table>,
}

impl Corrections {
    fn new(precision: u32) -> Self {
        let line = include_str!("bias.txt")
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{precision} ")))
            .expect("each precision has a line");
        let numbers: Vec<f64> = line.split(' ').map(|of| of.parse().expect("a number")).collect();
        let (estimates, biases): (Vec<f64>, Vec<f64>) =
            numbers[1..].as_chunks().0.iter().map(|&[estimate, bias]| (estimate, bias)).unzip();

        // Past the last estimate, Spark has one neighbour fewer.
        let last_start = estimates.len() + 1 - NEIGHBOURS;
        let mean_from = |start: usize| {
            let near = &biases[start..biases.len().min(start + NEIGHBOURS)];
            near.iter().sum::<f64>() / near.len() as f64
        };
        let step_to = |start| least_bits(|raw| first_neighbour(&estimates, raw) >= start);
        let registers = f64::from(1 << precision);
        let linear = |empty: i32| registers * (registers / f64::from(empty)).ln();
        let doubles = |values: Vec<f64>| Table::of(DType::FLOAT64, &values);
        Self {
            threshold: numbers[0],
            linear_counts: doubles((0..=1 << precision).map(linear).collect()),
            steps: Table::of(DType::INT64, &(1..=last_start).map(step_to).collect::<Vec<_>>()),
            biases: doubles((0..=last_start).map(mean_from).collect()),
        }
    }
}

/// Where the neighbours of a raw estimate start. Four of the paper's estimates are a little out of
/// order, so those below it are counted and not searched for.
fn first_neighbour(estimates: &[f64], raw: f64) -> usize {
    let distance = |at: usize| (raw - estimates[at]).powi(2);
    let below = estimates.iter().filter(|&&estimate| estimate < raw).count();
    let mut start = below.saturating_sub(NEIGHBOURS - 1);
    while start + NEIGHBOURS < estimates.len() && distance(start + NEIGHBOURS) < distance(start) {
        start += 1;
    }
    start
}

/// The bits of the least positive double from which on a test holds.
fn least_bits(holds: impl Fn(f64) -> bool) -> u64 {
    let (mut low, mut high) = (0, f64::from(u32::MAX).to_bits());
    while low < high {
        let middle = low.midpoint(high);
        if holds(f64::from_bits(middle)) { high = middle } else { low = middle + 1 }
    }
    low
}

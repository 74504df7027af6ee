//! A cheaper program for rows whose integers are known to be small.
//!
//! Types allow for far more digits than most data has: a product of three prices takes 256 bits and
//! several checks, where its values fit 64. Each step's range follows from those of the inputs. That
//! settles comparisons, and with them errors, and lets wide arithmetic be done in `I64`.

use super::op::{Lane, Op};
use super::program::{Form, Output, Program, Step};

/// The least and the greatest value.
type Range = (i128, i128);

const LONGS: Range = (i64::MIN as i128, i64::MAX as i128);

impl Program {
    /// The same results for rows in which each input that has a bound lies in `-bound..bound`, which
    /// must fit 64 bits. The step of a [`Form::Values`] may be narrower than its element.
    pub fn within(&self, bounds: &[Option<i64>]) -> Self {
        let mut narrower = Narrower { old: self, bounds, steps: Vec::new(), values: Vec::new() };
        for step in &self.steps {
            let value = narrower.narrowed(step).unwrap_or_else(|| narrower.kept(step));
            narrower.values.push(value);
        }
        let output = |Output { form, parts }: &Output| {
            let part = |&part: &usize| match form {
                Form::Values(dtype) if Lane::of(*dtype).is_some_and(Lane::is_integer) => {
                    narrower.values[part].step
                }
                _ => narrower.restored(part),
            };
            Output { form: *form, parts: parts.iter().map(part).collect() }
        };
        let outputs = self.outputs.iter().map(output).collect();
        let error = self.error.map(|at| narrower.values[at]).filter(|of| of.constant() != Some(0));
        let (inputs, literals) = (self.inputs.clone(), self.literals.clone());
        let (steps, error, failures) =
            (narrower.steps, error.map(|of| of.step), self.failures.clone());
        Self { steps, inputs, literals, outputs, error, failures }.without_unused_steps()
    }

    fn without_unused_steps(mut self) -> Self {
        let mut is_used = vec![false; self.steps.len()];
        let roots = self.outputs.iter().flat_map(|output| &output.parts).chain(&self.error);
        roots.for_each(|&root| is_used[root] = true);
        for (at, step) in self.steps.iter().enumerate().rev() {
            if is_used[at] {
                step.reads().for_each(|read| is_used[read] = true);
            }
        }
        let mut places = Vec::with_capacity(is_used.len());
        is_used.iter().fold(0, |place, &is| {
            places.push(place);
            place + usize::from(is)
        });
        let mut is_used = is_used.into_iter();
        self.steps.retain(|_| is_used.next() == Some(true));
        let reads =
            self.steps.iter_mut().flat_map(|of| of.operands.iter_mut().chain(&mut of.guard));
        let roots = self.outputs.iter_mut().flat_map(|of| &mut of.parts).chain(&mut self.error);
        reads.chain(roots).for_each(|step| *step = places[*step]);
        self
    }
}

/// What an old step has become.
#[derive(Clone, Copy)]
struct Value {
    /// In the old lane, or in `I64` if that was wider and the range fits.
    step: usize,
    /// Of a boolean or an integer, in every row.
    range: Option<Range>,
}

impl Value {
    fn constant(self) -> Option<i128> {
        self.range.filter(|(least, most)| least == most).map(|(value, _)| value)
    }
}

fn is_within((least, most): Range, outer: Range) -> bool {
    outer.0 <= least && most <= outer.1
}

/// What a lane holds, if `I64` does too.
fn range_of(lane: Lane) -> Option<Range> {
    match lane {
        Lane::Bool => Some((0, 1)),
        Lane::I32 => Some((i32::MIN.into(), i32::MAX.into())),
        Lane::I64 => Some(LONGS),
        _ => None,
    }
}

/// The lane for values of this range, in place of `lane`; `None` if they might wrap in it.
fn narrow_lane(lane: Lane, range: Range) -> Option<Lane> {
    let narrow = lane.min(Lane::I64);
    (lane <= Lane::I256 && is_within(range, range_of(narrow)?)).then_some(narrow)
}

struct Narrower<'a> {
    old: &'a Program,
    bounds: &'a [Option<i64>],
    steps: Vec<Step>,
    /// For each old step so far.
    values: Vec<Value>,
}

impl Narrower<'_> {
    /// `None` if nothing is known that would help.
    fn narrowed(&mut self, step: &Step) -> Option<Value> {
        let of = |operand: usize| self.values[step.operands[operand]];
        match step.op {
            Op::Constant(value) => self.constant(step.lane, value),
            Op::Literal => self.constant(step.lane, self.old.literals[step.source]),
            Op::Value => {
                let bound = i128::from(self.bounds[step.source]?);
                let loaded = Value { range: Some((-bound, bound - 1)), ..self.kept(step) };
                self.converted(loaded, step.lane)
            }
            Op::Convert if step.lane.is_integer() => self.converted(of(0), step.lane),
            Op::Add | Op::Subtract | Op::Multiply => self.arithmetic(step, of(0), of(1)),
            Op::Equal | Op::Less | Op::LessEqual => self.comparison(step.op, of(0), of(1)),
            Op::And | Op::Or | Op::Xor if step.lane == Lane::Bool => {
                self.logic(step.op, of(0), of(1))
            }
            Op::Select => self.choice(step.lane, of(0), of(1), of(2)),
            _ => None,
        }
    }

    fn kept(&mut self, step: &Step) -> Value {
        let operands = step.operands.iter().map(|&operand| self.restored(operand)).collect();
        let guard = step.guard.map(|guard| self.values[guard].step);
        self.steps.push(Step { operands, guard, ..*step });
        Value { step: self.steps.len() - 1, range: range_of(step.lane) }
    }

    /// The new step of an old one, in the old one's lane.
    fn restored(&mut self, old: usize) -> usize {
        self.in_lane(self.values[old].step, self.old.steps[old].lane)
    }

    fn in_lane(&mut self, step: usize, lane: Lane) -> usize {
        if self.steps[step].lane == lane { step } else { self.push(Op::Convert, lane, &[step]) }
    }

    fn push(&mut self, op: Op, lane: Lane, operands: &[usize]) -> usize {
        self.steps.push(Step { op, lane, operands: operands.into(), source: 0, guard: None });
        self.steps.len() - 1
    }

    fn constant(&mut self, lane: Lane, value: i128) -> Option<Value> {
        let (range, is_exact) = ((value, value), lane == Lane::Bool || lane.is_integer());
        let lane = narrow_lane(lane, range).or((is_exact && lane > Lane::I64).then_some(lane))?;
        Some(Value { step: self.push(Op::Constant(value), lane, &[]), range: Some(range) })
    }

    fn converted(&mut self, value: Value, lane: Lane) -> Option<Value> {
        match (value.constant(), narrow_lane(lane, value.range?)) {
            (Some(constant), _) if lane > Lane::I64 => self.constant(lane, constant),
            (_, lane) => Some(Value { step: self.in_lane(value.step, lane?), ..value }),
        }
    }

    /// Both steps, if they are in one lane of at most 64 bits, and their ranges.
    fn narrow_pair(&self, a: Value, b: Value) -> Option<([usize; 2], [Range; 2])> {
        let [own, other] = [a, b].map(|value| self.steps[value.step].lane);
        (own == other && own <= Lane::I64).then_some(([a.step, b.step], [a.range?, b.range?]))
    }

    fn arithmetic(&mut self, step: &Step, a: Value, b: Value) -> Option<Value> {
        let (operands, [a, b]) = self.narrow_pair(a, b)?;
        // No product of two 64-bit values overflows.
        let ends = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| match step.op {
            Op::Add => a + b,
            Op::Subtract => a - b,
            _ => a * b,
        });
        let range = (*ends.iter().min()?, *ends.iter().max()?);
        let lane = narrow_lane(step.lane, range)?;
        Some(Value { step: self.push(step.op, lane, &operands), range: Some(range) })
    }

    fn comparison(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ((least, most), (other_least, other_most)) = (a.range?, b.range?);
        let (always, never) = match op {
            Op::Less => (most < other_least, least >= other_most),
            Op::LessEqual => (most <= other_least, least > other_most),
            _ => (
                a.constant().is_some() && a.range == b.range,
                most < other_least || least > other_most,
            ),
        };
        if always || never {
            return self.constant(Lane::Bool, always.into());
        }
        let (operands, _) = self.narrow_pair(a, b)?;
        Some(self.boolean(op, &operands))
    }

    fn boolean(&mut self, op: Op, operands: &[usize]) -> Value {
        Value { step: self.push(op, Lane::Bool, operands), range: range_of(Lane::Bool) }
    }

    fn logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (known, other) = if a.constant().is_some() { (a, b) } else { (b, a) };
        match (op, known.constant()?, other.constant()) {
            (Op::Xor, value, Some(other)) => self.constant(Lane::Bool, value ^ other),
            (Op::And, 0, _) | (Op::Or, 1, _) => Some(known),
            (Op::And, ..) | (_, 0, _) => Some(other),
            _ => None,
        }
    }

    fn choice(&mut self, lane: Lane, holds: Value, then: Value, otherwise: Value) -> Option<Value> {
        let is_one = then.constant().is_some() && then.range == otherwise.range;
        match (holds.constant(), lane, then.constant(), self.negated(holds.step)) {
            (Some(0), ..) => Some(otherwise),
            (constant, ..) if constant.is_some() || is_one => Some(then),
            // These are how AND and OR are written.
            (_, Lane::Bool, Some(0), Some(fails)) => {
                Some(self.boolean(Op::And, &[fails, otherwise.step]))
            }
            (_, Lane::Bool, Some(1), _) => {
                Some(self.boolean(Op::Or, &[holds.step, otherwise.step]))
            }
            _ => {
                let ([a, b], [own, other]) = self.narrow_pair(then, otherwise)?;
                let step = self.push(Op::Select, self.steps[a].lane, &[holds.step, a, b]);
                Some(Value { step, range: Some((own.0.min(other.0), own.1.max(other.1))) })
            }
        }
    }

    /// The boolean that this one is the opposite of.
    fn negated(&self, step: usize) -> Option<usize> {
        match (self.steps[step].op, &self.steps[step].operands[..]) {
            (Op::Xor, &[value, one]) if self.steps[one].op == Op::Constant(1) => Some(value),
            _ => None,
        }
    }
}

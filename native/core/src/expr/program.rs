//! Terms as a list of steps, for a backend to run on each row.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::op::{Lane, Op};
use super::term::{Failure, Source, Term, rewrite};
use crate::column::Column;
use crate::dtype::DType;
use crate::error::Result;

/// Makes one value. Operands and guards are earlier steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// Never [`Op::Branch`].
    pub op: Op,
    pub lane: Lane,
    pub operands: Vec<usize>,
    /// Its place among the program's literals or inputs, if it reads one.
    pub source: usize,
    /// A boolean. Where that is false the value is not needed, and may be any of its lane.
    pub guard: Option<usize>,
}

impl Step {
    /// Its operands and its guard.
    pub fn reads(&self) -> impl Iterator<Item = usize> {
        self.operands.iter().copied().chain(self.guard)
    }
}

/// How a result is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A fixed-width column. An integer is wrapped to the element, which is no wider than its lane.
    Values(DType),
    /// A UINT8 column with a bit for each row's boolean, as in a mask.
    Bits,
    /// A STRING column of the parts put end to end. Too many bytes are a `SizeOverflow`.
    Text,
}

impl Form {
    pub fn dtype(self) -> DType {
        match self {
            Self::Values(dtype) => dtype,
            Self::Bits => DType::UINT8,
            Self::Text => DType::STRING,
        }
    }
}

/// A result, from terms or from the steps that they became. Only text has several parts.
#[derive(Clone, Debug)]
pub struct Output<T = usize> {
    pub form: Form,
    pub parts: Vec<T>,
}

impl Output<Term> {
    pub fn new(form: Form, term: Term) -> Self {
        Self { form, parts: vec![term] }
    }

    /// As its lane's own type. The parts of a concatenation are stored with no pass before.
    pub fn of_lane(term: Term) -> Self {
        match (term.source(), term.lane().dtype().expect("a column holds it")) {
            (Some(Source::Concatenation), _) => {
                Self { form: Form::Text, parts: term.operands().to_vec() }
            }
            (_, DType::STRING) => Self::new(Form::Text, term),
            (_, dtype) => Self::new(Form::Values(dtype), term),
        }
    }
}

/// Its fields are private, since backends follow its numbers unchecked.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) inputs: Vec<Column>,
    pub(super) literals: Vec<i128>,
    pub(super) outputs: Vec<Output>,
    pub(super) error: Option<usize>,
    pub(super) failures: Vec<Arc<Failure>>,
}

#[derive(Debug)]
pub enum Evaluated {
    /// For each output, without a mask.
    Columns(Vec<Column>),
    /// The lowest row whose error is not 0.
    Failed { row: usize, error: usize },
}

impl Program {
    /// Every source is a plain [`Source::Column`] or a literal's. `error` is `I32`.
    pub fn new(outputs: &[Output<Term>], error: &Term) -> Result<Self> {
        // An error's terms follow the order of evaluation, so taking it first keeps few values live.
        let errors = (error.as_constant() != Some(0)).then_some(error);
        let parts = outputs.iter().flat_map(|output| &output.parts);
        let roots: Vec<_> = errors.into_iter().chain(parts).cloned().collect();
        let (mut program, mut known) = (Self::default(), HashMap::new());
        let mut places = HashMap::new();
        let roots = rewrite(&roots, |term, operands| {
            let source = term.source().map_or(0, |source| program.add(source, &mut places));
            let step = Step { op: term.op(), lane: term.lane(), operands, source, guard: None };
            Ok(*known.entry(step).or_insert_with_key(|step| program.push(step.clone())))
        })?;
        let places = program.add_guards(&roots);
        let mut roots = roots.into_iter().map(|root| places[root]);
        program.error = errors.and_then(|_| roots.next());
        let steps_of = |Output { form, parts }: &Output<Term>| Output {
            form: *form,
            parts: roots.by_ref().take(parts.len()).collect(),
        };
        program.outputs = outputs.iter().map(steps_of).collect();
        Ok(program)
    }

    /// A program that has no inputs, with these plain columns for its [`Op::Argument`]s. An
    /// [`Op::Valid`] reads the first of them.
    pub fn reading(&self, columns: &[Column]) -> Self {
        let step = |step: &Step| match step.op {
            Op::Argument(source) => {
                assert_eq!(Lane::of(columns[source].dtype()), Some(step.lane));
                Step { op: Op::Value, source, ..step.clone() }
            }
            _ => step.clone(),
        };
        assert!(self.inputs.is_empty() && !columns.iter().any(Column::is_dictionary));
        Self {
            steps: self.steps.iter().map(step).collect(),
            inputs: columns.into(),
            literals: self.literals.clone(),
            outputs: self.outputs.clone(),
            error: self.error,
            failures: self.failures.clone(),
        }
    }

    /// A program whose outputs have a step's operands for their parts: its texts, then any `I32`s.
    pub fn operands_of(&self, step: usize) -> Self {
        let (texts, numbers) = (self.steps[step].operands.iter())
            .partition::<Vec<usize>, _>(|&&part| self.steps[part].lane == Lane::Text);
        assert!(numbers.iter().all(|&part| self.steps[part].lane == Lane::I32));
        let outputs = [(Form::Text, texts), (Form::Values(DType::INT32), numbers)];
        let outputs = outputs.into_iter().filter(|(_, parts)| !parts.is_empty());
        Self {
            steps: self.steps[..step].into(),
            inputs: self.inputs.clone(),
            literals: self.literals.clone(),
            outputs: outputs.map(|(form, parts)| Output { form, parts }).collect(),
            ..Self::default()
        }
    }

    /// The same program, which reads a step's values from a plain column of its rows.
    pub fn with_step_from(&self, step: usize, values: Column) -> Self {
        let (mut program, lane) = (self.clone(), self.steps[step].lane);
        assert!(Lane::of(values.dtype()) == Some(lane) && !values.is_dictionary());
        let source = program.inputs.len();
        program.steps[step] = Step { op: Op::Value, lane, operands: vec![], source, guard: None };
        program.inputs.push(values);
        program
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Those that [`Op::Value`] and [`Op::Valid`] read have the rows that the program is run on.
    pub fn inputs(&self) -> &[Column] {
        &self.inputs
    }

    /// Integers, or the bits of floats.
    pub fn literals(&self) -> &[i128] {
        &self.literals
    }

    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The step that gives each row's error: an `I32` that is 0 for none.
    pub fn error(&self) -> Option<usize> {
        self.error
    }

    pub fn failure(&self, error: usize) -> &Failure {
        &self.failures[error - 1]
    }

    /// For each step, whether its value is the same for every row.
    pub fn uniform(&self) -> Vec<bool> {
        let mut uniform: Vec<bool> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            uniform.push(!step.op.reads_row() && step.reads().all(|read| uniform[read]));
        }
        uniform
    }

    /// Finds room for the steps' values among a row's bytes, and returns how many those are. A step
    /// keeps its place through the step that `last_use` gives, and needs none without one.
    pub fn places(&self, last_use: &[Option<usize>]) -> (Vec<usize>, usize) {
        let (mut places, mut bytes) = (vec![0; self.steps.len()], 0);
        let (mut free, mut held) = (<[Vec<usize>; Lane::COUNT]>::default(), BinaryHeap::new());
        for (at, step) in self.steps.iter().enumerate() {
            let Some(last) = last_use[at] else { continue };
            while let Some(&Reverse((_, done))) =
                held.peek().filter(|Reverse((last, _))| *last < at)
            {
                let done: usize = done;
                free[self.steps[done].lane as usize].push(places[done]);
                held.pop();
            }
            places[at] = free[step.lane as usize].pop().unwrap_or_else(|| {
                bytes += step.lane.width();
                bytes - step.lane.width()
            });
            held.push(Reverse((last, at)));
        }
        (places, bytes)
    }

    fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// Equal literals stay apart, so that the steps never depend on their values.
    fn add(&mut self, source: &Source, places: &mut HashMap<usize, usize>) -> usize {
        let literal = match source {
            Source::Column(column) => {
                return *places.entry(Arc::as_ptr(column).addr()).or_insert_with(|| {
                    self.inputs.push(Column::clone(column));
                    self.inputs.len() - 1
                });
            }
            Source::Bits(bits) => *bits,
            Source::Failure(failure) => {
                self.failures.push(Arc::clone(failure));
                self.failures.len() as i128
            }
            _ => unreachable!("the source is not bound"),
        };
        self.literals.push(literal);
        self.literals.len() - 1
    }

    /// Guards each costly step by the branches that all its uses lie in. Returns each step's place.
    fn add_guards(&mut self, roots: &[usize]) -> Vec<usize> {
        let steps = std::mem::take(&mut self.steps);
        let (scopes, scope_of) = Scopes::of(&steps, roots);
        let (mut places, mut guards) = (Vec::new(), HashMap::new());
        for (step, scope) in steps.iter().zip(scope_of) {
            let is_costly =
                step.operands.first().is_some_and(|&of| step.op.is_costly(steps[of].lane));
            let mut guard = None;
            for scope in scopes.path(scope.filter(|_| is_costly).unwrap_or(0)) {
                let Scope { condition, holds, .. } = scopes.all[scope];
                // Two branches on one condition may each have a step before the other's.
                let Some(&condition) = places.get(condition) else { break };
                let inner =
                    guards.entry(scope).or_insert_with(|| self.guard(guard, condition, holds));
                guard = Some(*inner);
            }
            let op = if step.op == Op::Branch { Op::Select } else { step.op };
            let operands = step.operands.iter().map(|&operand| places[operand]).collect();
            places.push(self.push(Step { op, operands, guard, ..*step }));
        }
        places
    }

    fn guard(&mut self, outer: Option<usize>, condition: usize, holds: bool) -> usize {
        let mut push = |op, operands| {
            self.push(Step { op, lane: Lane::Bool, operands, source: 0, guard: None })
        };
        let own = match holds {
            true => condition,
            false => {
                let one = push(Op::Constant(1), vec![]);
                push(Op::Xor, vec![condition, one])
            }
        };
        outer.map_or(own, |outer| push(Op::And, vec![outer, own]))
    }
}

/// The rows of another scope for which a condition holds, or does not.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Scope {
    parent: usize,
    condition: usize,
    holds: bool,
    depth: usize,
}

/// A tree, whose root has all the rows.
struct Scopes {
    all: Vec<Scope>,
}

impl Scopes {
    /// Past this a branch shares its parent's scope, which keeps the walks short.
    const MOST_DEPTH: usize = 32;

    /// With the narrowest scope of each step.
    fn of(steps: &[Step], roots: &[usize]) -> (Self, Vec<Option<usize>>) {
        let (mut scopes, mut known) = (Self { all: vec![Scope::default()] }, HashMap::new());
        let mut scope_of = vec![None; steps.len()];
        roots.iter().for_each(|&root| scope_of[root] = Some(0));
        for (at, step) in steps.iter().enumerate().rev() {
            let parent = scope_of[at].unwrap_or(0);
            let depth = scopes.all[parent].depth + 1;
            for (place, &operand) in step.operands.iter().enumerate() {
                let mut used = parent;
                if step.op == Op::Branch && place > 0 && depth <= Self::MOST_DEPTH {
                    let side =
                        Scope { parent, condition: step.operands[0], holds: place == 1, depth };
                    used = *known.entry(side).or_insert_with(|| {
                        scopes.all.push(side);
                        scopes.all.len() - 1
                    });
                }
                scope_of[operand] = Some(scopes.common(used, scope_of[operand].unwrap_or(used)));
            }
        }
        (scopes, scope_of)
    }

    /// A parent comes before its children.
    fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.all[a.max(b)].parent);
        }
        a
    }

    /// From below the root down to the scope.
    fn path(&self, scope: usize) -> impl Iterator<Item = usize> {
        let upward = std::iter::successors(Some(scope), |&at| Some(self.all[at].parent));
        upward.take_while(|&at| at > 0).collect::<Vec<_>>().into_iter().rev()
    }
}

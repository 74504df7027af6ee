//! Sharing a program's steps out among kernels.

use std::collections::HashSet;

use warpfold_core::expr::{Op, Program};

/// The time to compile a kernel grows faster than its statements do.
const MOST_STATEMENTS: usize = 384;
/// A kernel's parameters may take 4 KB. This leaves room for what one more statement reads.
const MOST_PARAMETER_BYTES: usize = 3_600;

/// Each has the step that it is about.
#[derive(Clone, Copy)]
pub(super) enum Statement {
    /// With the place of its source among the kernel's literals or inputs.
    Compute(usize, usize),
    /// Of a step that an earlier kernel has computed.
    Reload(usize),
    /// With the program's output, and its place among the kernel's.
    Store(usize, usize, usize),
    Fail(usize),
}

#[derive(Default)]
pub(super) struct Kernel {
    pub statements: Vec<Statement>,
    /// These are among the program's.
    pub inputs: Vec<usize>,
    pub literals: Vec<usize>,
    /// An output, and a part of it.
    pub outputs: Vec<(usize, usize)>,
    known: HashSet<usize>,
}

/// The values that kernels leave for later ones.
pub(super) struct Temporaries {
    /// For each step that is one, its place among a row's bytes.
    pub places: Vec<Option<usize>>,
    pub row_bytes: usize,
}

pub(super) fn split(program: &Program) -> (Vec<Kernel>, Temporaries) {
    let steps = program.steps();
    let mut stores = vec![Vec::new(); steps.len()];
    for (output, of) in program.outputs().iter().enumerate() {
        of.parts.iter().enumerate().for_each(|(part, &step)| stores[step].push((output, part)));
    }
    let mut splitter = Splitter { program, kernels: Vec::new(), last_use: vec![None; steps.len()] };
    for (at, step) in steps.iter().enumerate() {
        if !step.operands.is_empty() {
            splitter.with_values(at, step.reads()).compute(program, at);
        }
        for &(output, part) in &stores[at] {
            let kernel = splitter.with_values(at, [at]);
            kernel.statements.push(Statement::Store(at, output, kernel.outputs.len()));
            kernel.outputs.push((output, part));
        }
        if program.error() == Some(at) {
            splitter.with_values(at, [at]).statements.push(Statement::Fail(at));
        }
    }
    let (places, row_bytes) = program.places(&splitter.last_use);
    let places = places.into_iter().zip(splitter.last_use).map(|(place, used)| used.map(|_| place));
    (splitter.kernels, Temporaries { places: places.collect(), row_bytes })
}

struct Splitter<'a> {
    program: &'a Program,
    kernels: Vec<Kernel>,
    /// For each step, the last at which a later kernel reloads it.
    last_use: Vec<Option<usize>>,
}

impl Splitter<'_> {
    /// A kernel that has these values, and room for a statement about step `at`. A step without
    /// operands is computed by each kernel that needs it.
    fn with_values(&mut self, at: usize, values: impl IntoIterator<Item = usize>) -> &mut Kernel {
        if self.kernels.last().is_none_or(Kernel::is_full) {
            self.kernels.push(Kernel::default());
        }
        let kernel = self.kernels.last_mut().expect("there is one");
        for value in values {
            match kernel.known.insert(value) {
                false => {}
                true if self.program.steps()[value].operands.is_empty() => {
                    kernel.compute(self.program, value)
                }
                true => {
                    self.last_use[value] = Some(at);
                    kernel.statements.push(Statement::Reload(value));
                }
            }
        }
        kernel
    }
}

impl Kernel {
    fn is_full(&self) -> bool {
        let parameter_bytes =
            40 * self.inputs.len() + 16 * self.literals.len() + 8 * self.outputs.len();
        self.statements.len() >= MOST_STATEMENTS || parameter_bytes >= MOST_PARAMETER_BYTES
    }

    fn compute(&mut self, program: &Program, at: usize) {
        let step = &program.steps()[at];
        let place_among = |sources: &mut Vec<usize>| {
            sources.iter().position(|&source| source == step.source).unwrap_or_else(|| {
                sources.push(step.source);
                sources.len() - 1
            })
        };
        let source = match step.op {
            Op::Literal => place_among(&mut self.literals),
            Op::Value | Op::Valid | Op::Lookup | Op::Search => place_among(&mut self.inputs),
            _ => 0,
        };
        self.known.insert(at);
        self.statements.push(Statement::Compute(at, source));
    }
}

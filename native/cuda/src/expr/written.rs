//! A program's kernels. Writing them takes longer than a small one runs, so the latest are kept.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_core::expr::{Form, Program, Step};
use warpfold_core::{Column, DType};

use super::source::Shape;
use super::split::{Kernel, split};

const MOST_KEPT: usize = 64;

pub(super) struct Written {
    pub kernels: Vec<Kernel>,
    /// For each kernel.
    pub shapes: Vec<Shape>,
    /// Of the temporaries.
    pub row_bytes: usize,
}

/// All that the kernels depend on, but for the steps.
#[derive(PartialEq)]
struct Signature {
    inputs: Vec<DType>,
    outputs: Vec<(Form, Vec<usize>)>,
    error: Option<usize>,
}

impl Written {
    pub fn of(program: &Program) -> Arc<Self> {
        type Entry = (Signature, Vec<Step>, Arc<Written>);
        static KEPT: Mutex<VecDeque<Entry>> = Mutex::new(VecDeque::new());
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let signature = Signature {
            inputs: program.inputs().iter().map(Column::dtype).collect(),
            outputs: program.outputs().iter().map(|of| (of.form, of.parts.clone())).collect(),
            error: program.error(),
        };
        let is_it = |of: &&Entry| of.0 == signature && of.1 == program.steps();
        if let Some((.., written)) = kept().iter().find(is_it) {
            return Arc::clone(written);
        }
        let (kernels, temporaries) = split(program);
        let shape = |kernel| Shape::new(program, kernel, &temporaries);
        let shapes = kernels.iter().map(shape).collect();
        let written = Arc::new(Self { kernels, shapes, row_bytes: temporaries.row_bytes });
        // A program that is split would take much memory to keep.
        if written.kernels.len() == 1 {
            let mut kept = kept();
            kept.truncate(MOST_KEPT - 1);
            kept.push_front((signature, program.steps().into(), Arc::clone(&written)));
        }
        written
    }
}

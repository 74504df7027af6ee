//! The CUDA text of a kernel's steps. Literals are arguments, so it holds nothing of a user's.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use warpfold_core::DType;
use warpfold_core::expr::{Form, Lane, Op, Program, Step};

use super::split::{Kernel, Statement, Temporaries};
use crate::compiler::{self, type_name};
use crate::driver::BLOCK;
use crate::powers_of_ten::powers_of_ten;

/// What a thread loads before it computes. With 16, rounding takes 6% longer on an H200; with 64,
/// a filter does.
const BYTES_PER_THREAD: usize = 32;
/// Each of a thread's rows has its own copy of the statements, which takes time to compile.
const MOST_UNROLLED: usize = 128;
const DECIMALS: &str = "expr/decimals.cuh";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    /// Those of a thread.
    pub rows: usize,
    /// Of the inputs, the literals and the outputs.
    counts: [usize; 3],
    headers: BTreeSet<&'static str>,
    body: Arc<str>,
}

impl compiler::Program for Shape {
    fn file(&self) -> &'static str {
        "expr/evaluate.cu"
    }

    fn definitions(&self) -> String {
        let Self { rows, counts, headers, body } = self;
        let [inputs, literals, outputs] = counts.map(|count| count.max(1));
        let table = if headers.contains(DECIMALS) { powers_of_ten() } else { String::new() };
        let headers: String = headers.iter().map(|file| format!("#include \"{file}\"\n")).collect();
        format!(
            "constexpr u32 THREADS = {BLOCK}, ROWS = {rows}, INPUTS = {inputs}, LITERALS = {literals}, \
             OUTPUTS = {outputs};\n{table}{headers}#include \"expr/rows.cuh\"\n\
             __device__ inline void evaluate_rows(const Rows rows) {{\n{body}}}\n"
        )
    }
}

impl Shape {
    pub fn new(program: &Program, kernel: &Kernel, temporaries: &Temporaries) -> Self {
        let mut writer = Writer { program, values: HashMap::new(), phases: Default::default() };
        let (mut loaded_bytes, mut headers) = (0, BTreeSet::new());
        for &statement in &kernel.statements {
            writer.write(statement, temporaries);
            if let Statement::Compute(at, _) | Statement::Reload(at) = statement {
                let step = &program.steps()[at];
                // Of text only the offsets are loaded.
                let width = if step.lane == Lane::Text { 8 } else { step.lane.width() };
                loaded_bytes += if step.op == Op::Value { width } else { 0 };
                headers.extend(header(step));
            }
        }
        let unrolled =
            if temporaries.row_bytes > 0 { 1 } else { MOST_UNROLLED / kernel.statements.len() };
        let rows = BYTES_PER_THREAD.div_ceil(loaded_bytes.max(4)).min(unrolled).next_power_of_two();
        let [once, loads, computing] = writer.phases;
        let each_row =
            |lines| format!("#pragma unroll\nfor (u32 i = 0; i < ROWS; ++i) {{\n{lines}}}\n");
        Self {
            rows,
            counts: [kernel.inputs.len(), kernel.literals.len(), kernel.outputs.len()],
            headers,
            body: [once, each_row(loads), each_row(computing)].concat().into(),
        }
    }
}

/// The statements of a program that has no inputs, for one row inside another kernel, and the name
/// of each output's value. That kernel has `literals`, and `argument0` and so on.
pub(crate) fn inlined(program: &Program) -> (String, Vec<String>) {
    let mut writer = Writer { program, values: HashMap::new(), phases: Default::default() };
    for (at, step) in program.steps().iter().enumerate() {
        let (lane, literal) = (lane_name(step.lane), format!("literals[{}]", step.source));
        let value = match step.op {
            Op::Argument(number) => format!("argument{number}"),
            Op::Literal => format!("op::Constant<{lane}>({literal}.high, {literal}.low)"),
            _ => writer.value(step, step.source),
        };
        writer.define(at, &value, Phase::Once);
    }
    let outputs = program.outputs().iter().map(|output| writer.name(output.parts[0]).into());
    (writer.phases.concat(), outputs.collect())
}

fn header(step: &Step) -> Option<&'static str> {
    match step.op {
        Op::RoundFloat { .. } | Op::FloatToDecimal { .. } | Op::DecimalToFloat => Some(DECIMALS),
        Op::Murmur3 | Op::XxHash64 => Some("expr/hashes.cuh"),
        _ => (step.lane == Lane::Text).then_some("expr/text.cuh"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Once,
    /// For all of a thread's rows before any is stored, so that the loads overlap.
    Loads,
    Computing,
}

struct Writer<'a> {
    program: &'a Program,
    /// For each step, its value's text and where that is set. They are numbered within the kernel,
    /// so that kernels which do the same are one.
    values: HashMap<usize, (String, Phase)>,
    phases: [String; 3],
}

impl Writer<'_> {
    fn write(&mut self, statement: Statement, temporaries: &Temporaries) {
        let steps = self.program.steps();
        let temporary = |at: usize| {
            Some(format!(
                "rows.temporary<{}>({}, i)",
                lane_name(steps[at].lane),
                temporaries.places[at]?
            ))
        };
        let line = match statement {
            Statement::Compute(at, source) => {
                let (step, value) = (&steps[at], self.value(&steps[at], source));
                let phase = match step.op {
                    Op::Value | Op::Valid => Phase::Loads,
                    Op::Row => Phase::Computing,
                    _ if step.reads().all(|read| self.values[&read].1 == Phase::Once) => {
                        Phase::Once
                    }
                    _ => Phase::Computing,
                };
                self.define(at, &value, phase);
                let Some(temporary) = temporary(at) else { return };
                format!("{temporary} = {};\n", self.name(at))
            }
            Statement::Reload(at) => {
                return self.define(at, &temporary(at).expect("it was left"), Phase::Computing);
            }
            Statement::Store(at, output, place) => match self.program.outputs()[output].form {
                Form::Bits => format!("rows.store_bit({place}, i, {});\n", self.name(at)),
                form => format!(
                    "rows.store<{}>({place}, i, {});\n",
                    stored_name(form.dtype()),
                    self.name(at)
                ),
            },
            Statement::Fail(at) => format!("rows.fail(i, {});\n", self.name(at)),
        };
        self.phases[Phase::Computing as usize] += &line;
    }

    fn name(&self, step: usize) -> &str {
        &self.values[&step].0
    }

    fn define(&mut self, at: usize, value: &str, phase: Phase) {
        let (lane, mut name) =
            (lane_name(self.program.steps()[at].lane), format!("v{}", self.values.len()));
        let line = if phase == Phase::Loads {
            self.phases[Phase::Once as usize] += &format!("{lane} {name}[ROWS];\n");
            name += "[i]";
            format!("{name} = {value};\n")
        } else {
            format!("const {lane} {name} = {value};\n")
        };
        self.phases[phase as usize] += &line;
        self.values.insert(at, (name, phase));
    }

    fn value(&self, step: &Step, source: usize) -> String {
        let (lane, operands) =
            (lane_name(step.lane), step.operands.iter().map(|&at| self.name(at)));
        let operands = operands.collect::<Vec<_>>().join(", ");
        let stored = || stored_name(self.program.inputs()[step.source].dtype());
        let value = match step.op {
            Op::Constant(_) if step.lane == Lane::Text => "String{}".into(),
            Op::Constant(bits) => {
                format!("op::Constant<{lane}>({:#x}, {:#x})", (bits >> 64) as u64, bits as u64)
            }
            Op::Literal => format!("rows.literal<{lane}>({source})"),
            Op::Row => "rows.read(i)".into(),
            Op::Value => format!("rows.value<{lane}, {}>({source}, rows.read(i))", stored()),
            Op::Valid => format!("rows.of.inputs[{source}].is_valid(rows.read(i))"),
            Op::Lookup => format!("rows.look_up<{lane}, {}>({source}, {operands})", stored()),
            Op::Search => format!("rows.search<{}>({source}, {operands})", stored()),
            Op::Math(function) => format!("{}({operands})", format!("{function:?}").to_lowercase()),
            Op::Quotient(rounding) => {
                format!("op::Quotient<{lane}, Rounding::{rounding:?}>({operands})")
            }
            Op::RoundFloat { half_even } => {
                format!("op::RoundFloat<{lane}, {half_even}>({operands})")
            }
            Op::FloatToDecimal { rounds } => {
                format!("op::FloatToDecimal<{lane}, {rounds}>({operands})")
            }
            Op::Trim { end } => format!("op::Trim<{lane}, {end}>({operands})"),
            op => format!("op::{op:?}<{lane}>({operands})"),
        };
        match step.guard {
            Some(guard) => format!("{} ? {value} : {lane}{{}}", self.name(guard)),
            None => value,
        }
    }
}

fn lane_name(lane: Lane) -> &'static str {
    ["bool", "i32", "i64", "i128", "i256", "f32", "f64", "String"][lane as usize]
}

fn stored_name(dtype: DType) -> String {
    dtype.element().map_or_else(|| "String".into(), type_name)
}

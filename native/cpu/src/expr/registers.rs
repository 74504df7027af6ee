//! Where the values of a run of rows are kept, and the loops over them.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::i256;
use warpfold_core::expr::{Lane, Op, Program, Step};
use warpfold_core::{Column, Memory, Result};

use crate::array::Bytes;
use crate::processor::{prefetch_stream, vectorized};
use crate::strings::Strings;

/// Short, so that the next rows are on their way from memory while these are worked on.
const LONGEST_RUN: usize = 256;
/// Whole words of a mask, and a multiple of any lane's alignment.
const SHORTEST_RUN: usize = 64;
/// About a second-level cache.
const RUN_BYTES: usize = 512 << 10;
/// The most bytes of a row for values that are computed once.
const MOST_HOISTED: usize = 4096;

/// What a lane is held in.
///
/// # Safety
/// Any bytes must be a value, and a value must have no padding.
pub unsafe trait Register: Copy + Default {}

macro_rules! registers {
    ($($register:ty),*) => {$(
        // SAFETY: each is a number, or a C struct of integers of one width.
        unsafe impl Register for $register {}
    )*};
}

registers!(u8, i32, i64, i128, i256, f32, f64, Text);

/// Some bytes of an input. The default is empty.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Text {
    pub input: u32,
    pub start: u32,
    pub len: u32,
    unused: u32,
}

impl Text {
    #[inline(always)]
    pub fn of(input: usize, strings: Strings, row: usize) -> Self {
        let (start, len) = (strings.offsets[row], strings.length(row) as u32);
        Self { input: input as u32, start, len, unused: 0 }
    }

    /// With each bound moved into the text.
    #[inline(always)]
    pub fn slice(self, start: i32, end: i32) -> Self {
        let start = start.clamp(0, self.len as i32);
        let len = end.clamp(start, self.len as i32) - start;
        Self { start: self.start + start as u32, len: len as u32, ..self }
    }
}

#[inline(always)]
pub fn typed<T: Register>(bytes: &[u8]) -> &[T] {
    // SAFETY: any bytes are a register's value.
    let ([], values, []) = (unsafe { bytes.align_to() }) else { panic!("misaligned values") };
    values
}

#[inline(always)]
pub fn typed_mut<T: Register>(bytes: &mut [u8]) -> &mut [T] {
    // SAFETY: any bytes are a register's value, and all of a value's bytes are initialised.
    let ([], values, []) = (unsafe { bytes.align_to_mut() }) else { panic!("misaligned values") };
    values
}

#[derive(Clone, Copy)]
enum Home<'a> {
    /// All the rows of an input that is already in its lane.
    Input(&'a [u8]),
    /// So many bytes into a row's registers.
    Register(usize),
    /// The same, and it is computed before the first run.
    Hoisted(usize),
}

pub struct RowLayout<'a> {
    program: &'a Program,
    homes: Vec<Home<'a>>,
    /// For each step, the bytes of a value.
    widths: Vec<usize>,
    uniform: Vec<bool>,
    /// For each input, the bytes of its strings.
    texts: Vec<&'a [u8]>,
    row_bytes: usize,
    /// The rows in a run: a power of two.
    pub run: usize,
}

impl<'a> RowLayout<'a> {
    pub fn new(program: &'a Program, rows: usize) -> Self {
        let (steps, uniform) = (program.steps(), program.uniform());
        let kept = |&is_uniform: &bool| is_uniform.then_some(usize::MAX);
        let (fixed_places, fixed) = program.places(&uniform.iter().map(kept).collect::<Vec<_>>());
        let fixed = Some(fixed).filter(|&bytes| bytes <= MOST_HOISTED);
        let own_home = |(at, step): (usize, &Step)| {
            let input = (step.op == Op::Value).then(|| &program.inputs()[step.source]);
            let in_place = input.filter(|input| is_in_lane(input, step.lane));
            let hoisted =
                (uniform[at] && fixed.is_some()).then_some(Home::Hoisted(fixed_places[at]));
            in_place.map(|input| Home::Input(input.row_buffer().host())).or(hoisted)
        };
        let own_homes: Vec<_> = steps.iter().enumerate().map(own_home).collect();
        let mut last_use = vec![None; steps.len()];
        for (at, step) in steps.iter().enumerate() {
            for used in step.reads().chain([at]).filter(|&used| own_homes[used].is_none()) {
                last_use[used] = Some(at);
            }
        }
        let ((places, bytes), fixed) = (program.places(&last_use), fixed.unwrap_or(0));
        let homes = own_homes
            .iter()
            .zip(places)
            .map(|(own, place)| own.unwrap_or(Home::Register(fixed + place)));
        let texts =
            program.inputs().iter().map(|input| Strings::of(input).map_or(&[][..], |of| of.bytes));
        let run = rows.min(RUN_BYTES / (fixed + bytes).max(1)).next_power_of_two();
        Self {
            program,
            homes: homes.collect(),
            widths: steps.iter().map(|step| step.lane.width()).collect(),
            uniform,
            texts: texts.collect(),
            row_bytes: fixed + bytes,
            run: run.clamp(SHORTEST_RUN, LONGEST_RUN),
        }
    }

    pub fn is_hoisted(&self, step: usize) -> bool {
        matches!(self.homes[step], Home::Hoisted(_))
    }

    /// Whether a step has yet to be computed for a run.
    #[inline]
    pub fn prepare(&self, step: usize, rows: &Range<usize>) -> bool {
        if let Home::Input(_) = self.homes[step] {
            prefetch_stream(self.values(step, rows, |_| unreachable!("it has no register")));
        }
        matches!(self.homes[step], Home::Register(_))
    }

    #[inline(always)]
    pub fn bytes(&self, text: Text) -> &'a [u8] {
        &self.input_bytes(text.input)[text.start as usize..][..text.len as usize]
    }

    #[inline(always)]
    pub fn input_bytes(&self, input: u32) -> &'a [u8] {
        self.texts.get(input as usize).copied().unwrap_or_default()
    }

    /// `from` gives the registers from a byte on.
    #[inline(always)]
    fn values(
        &self,
        step: usize,
        rows: &Range<usize>,
        from: impl Fn(usize) -> &'a [u8],
    ) -> &'a [u8] {
        let width = self.widths[step];
        let values = match self.homes[step] {
            Home::Input(bytes) => &bytes[rows.start * width..],
            Home::Register(place) | Home::Hoisted(place) => from(place * self.run),
        };
        &values[..rows.len() * width]
    }
}

fn is_in_lane(input: &Column, lane: Lane) -> bool {
    input.dtype().element().is_some_and(|element| element.width() == lane.width())
}

pub struct Registers<'a> {
    layout: &'a RowLayout<'a>,
    bytes: Bytes,
}

impl<'a> Registers<'a> {
    pub fn new(memory: &Arc<Memory>, layout: &'a RowLayout) -> Result<Self> {
        Ok(Self { layout, bytes: Bytes::for_overwrite(memory, layout.row_bytes * layout.run)? })
    }

    #[inline]
    pub fn values(&self, step: usize, rows: &Range<usize>) -> &[u8] {
        self.layout.values(step, rows, |start| &self.bytes[start..])
    }

    #[inline(always)]
    pub fn call(&mut self, at: usize, rows: Range<usize>) -> Call<'_> {
        let (layout, step) = (self.layout, &self.layout.program.steps()[at]);
        let (Home::Register(place) | Home::Hoisted(place)) = layout.homes[at] else {
            unreachable!("an input is not computed");
        };
        let (before, rest) = self.bytes.split_at_mut(place * layout.run);
        let (output, after) = rest.split_at_mut(rows.len() * layout.widths[at]);
        let after_start = before.len() + output.len();
        Call { step, layout, rows, before, after, after_start, output }
    }
}

/// One step, on one run of rows.
pub struct Call<'a> {
    pub step: &'a Step,
    pub layout: &'a RowLayout<'a>,
    pub rows: Range<usize>,
    before: &'a [u8],
    after: &'a [u8],
    after_start: usize,
    output: &'a mut [u8],
}

impl<'a> Call<'a> {
    pub fn program(&self) -> &'a Program {
        self.layout.program
    }

    pub fn input(&self) -> &'a Column {
        &self.program().inputs()[self.step.source]
    }

    pub fn lane_of(&self, operand: usize) -> Lane {
        self.program().steps()[self.step.operands[operand]].lane
    }

    pub fn is_uniform(&self, operand: usize) -> bool {
        self.layout.uniform[self.step.operands[operand]]
    }

    #[inline]
    pub fn operand<T: Register>(&self, operand: usize) -> &'a [T] {
        typed(self.values(self.step.operands[operand]))
    }

    #[inline(always)]
    fn values(&self, step: usize) -> &'a [u8] {
        self.layout.values(step, &self.rows, |start| match start.checked_sub(self.after_start) {
            Some(start) => &self.after[start..],
            None => &self.before[start..],
        })
    }

    #[inline]
    pub fn output<O: Register>(self) -> &'a mut [O] {
        typed_mut(self.output)
    }

    #[inline]
    pub fn unary<A: Register, O: Register>(self, function: impl Fn(A) -> O) {
        crate::lanes::convert(self.operand(0), self.output(), function);
    }

    #[inline]
    pub fn binary<A: Register, B: Register, O: Register>(self, function: impl Fn(A, B) -> O) {
        let (a, b, output) = (self.operand::<A>(0), self.operand::<B>(1), self.output());
        vectorized(
            #[inline(always)]
            || {
                for (output, (&a, &b)) in output.iter_mut().zip(a.iter().zip(b)) {
                    *output = function(a, b);
                }
            },
        );
    }

    /// A whole vector of results at a time. Left alone, the compiler narrows each vector of
    /// operands to bytes by itself.
    #[inline]
    pub fn test<T: Register>(self, holds: impl Fn(T, T) -> bool) {
        const AT_ONCE: usize = 32;
        let (a, a_rest) = self.operand::<T>(0).as_chunks::<AT_ONCE>();
        let (b, b_rest) = self.operand::<T>(1).as_chunks::<AT_ONCE>();
        let (output, rest) = self.output::<u8>().as_chunks_mut::<AT_ONCE>();
        vectorized(
            #[inline(always)]
            || {
                for (output, (a, b)) in output.iter_mut().zip(a.iter().zip(b)) {
                    *output = std::array::from_fn(|at| holds(a[at], b[at]).into());
                }
            },
        );
        let pairs = a_rest.iter().zip(b_rest);
        rest.iter_mut().zip(pairs).for_each(|(output, (&a, &b))| *output = holds(a, b).into());
    }

    #[inline]
    pub fn ternary<A: Register, B: Register, O: Register>(self, function: impl Fn(A, B, B) -> O) {
        let (a, b, c) = (self.operand::<A>(0), self.operand::<B>(1), self.operand::<B>(2));
        let output = self.output();
        vectorized(
            #[inline(always)]
            || {
                for ((output, &a), (&b, &c)) in output.iter_mut().zip(a).zip(b.iter().zip(c)) {
                    *output = function(a, b, c);
                }
            },
        );
    }

    /// For costly work: only the rows that the step's guard selects are visited.
    #[inline]
    pub fn selected<A: Register, O: Register>(self, mut function: impl FnMut(usize, A) -> O) {
        let guard = self.step.guard.map(|guard| self.values(guard));
        let values = self.operand::<A>(0);
        for (at, (output, &value)) in self.output().iter_mut().zip(values).enumerate() {
            let is_needed = guard.is_none_or(|guard| guard[at] != 0);
            *output = if is_needed { function(at, value) } else { O::default() };
        }
    }

    #[inline]
    pub fn selected_pairs<A: Register, B: Register, O: Register>(
        self,
        function: impl Fn(A, B) -> O,
    ) {
        let others = self.operand::<B>(1);
        self.selected(|at, value| function(value, others[at]));
    }
}

/// Evaluates `$body` with `$T` standing for the register of a lane, which is among those listed.
macro_rules! with_lane {
    ($lane:expr, [$($listed:ident)*], $T:ident => $body:expr) => {
        match $lane {
            $(warpfold_core::expr::Lane::$listed => {
                type $T = with_lane!(@register $listed);
                $body
            })*
            #[allow(unreachable_patterns)]
            other => unreachable!("the step does not take {other:?}"),
        }
    };
    (@register Bool) => { u8 };
    (@register I32) => { i32 };
    (@register I64) => { i64 };
    (@register I128) => { i128 };
    (@register I256) => { arrow_buffer::i256 };
    (@register F32) => { f32 };
    (@register F64) => { f64 };
    (@register Text) => { crate::expr::registers::Text };
}

pub(super) use with_lane;

//! Expressions at the limits of size and depth, and past them.

use warpfold::{BackendKind, DType, Engine, Result};
use warpfold_core::expr::{
    Arithmetic, Comparison, Expr, MAX_EXPR_DEPTH, MAX_EXPR_NODES, Rules, Type, rewrite,
};

use crate::support::{Data, Target, Value, check, check_error, sized, succeed};

const SMALL_STACK: usize = 256 << 10;
/// What a thread of the JVM has. The GPU's compiler runs on it too.
const JVM_STACK: usize = 1 << 20;
const ROWS: usize = 130;

/// A family of expressions of an int column, by their number of parts.
pub struct Shape {
    /// With as many as the limits allow.
    most: usize,
    build: fn(&Expr, usize) -> Result<Expr>,
    /// The int or boolean for a row's value.
    answer: fn(i128, i128) -> i128,
}

pub const DEEP: [Shape; 4] = [
    Shape {
        most: MAX_EXPR_DEPTH - 1,
        build: |x, parts| (0..parts).try_fold(x.clone(), |sum, _| add(&sum, x)),
        answer: |x, parts| x * (parts + 1),
    },
    Shape {
        most: MAX_EXPR_DEPTH - 2,
        build: |x, parts| {
            let case =
                |rest, at| Expr::case(&[(equals(x, at)?, int(2 * at))], Some(&rest), &ansi());
            (0..parts).try_fold(x.clone(), case)
        },
        answer: |x, parts| if x < parts { 2 * x } else { x },
    },
    Shape {
        most: MAX_EXPR_DEPTH - 2,
        build: |x, parts| {
            (0..parts).try_fold(equals(x, 1)?, |rest, at| equals(x, 2 * at)?.or(&rest))
        },
        answer: |x, parts| (x == 1 || x % 2 == 0 && x < 2 * parts).into(),
    },
    Shape {
        most: MAX_EXPR_DEPTH - 3,
        build: |x, parts| {
            let longer = |text, _| Expr::concat(&[Expr::string("é")?, text]);
            (0..parts).try_fold(up_to_three_letters(x)?, longer)?.length()
        },
        answer: |x, parts| x.min(3) + parts,
    },
];

const LISTS: [Shape; 3] = [
    Shape {
        most: MAX_EXPR_NODES - 2,
        build: |x, parts| {
            x.is_in(&(0..parts).rev().map(|at| int(3 * at)).collect::<Vec<_>>(), &ansi())
        },
        answer: |x, parts| (x % 3 == 0 && x < 3 * parts).into(),
    },
    Shape {
        most: MAX_EXPR_NODES - 2,
        build: |x, parts| {
            let item = |at| Expr::integer(15 * at as i128, &Type::decimal(9, 1)?);
            x.is_in(&(0..parts).map(item).collect::<Result<Vec<_>>>()?, &ansi())
        },
        answer: |x, parts| (x % 3 == 0 && 10 * x < 15 * parts).into(),
    },
    Shape {
        most: MAX_EXPR_NODES - 5,
        build: |x, parts| {
            let item = |at| Expr::string(&if at == 0 { "ab".into() } else { format!("a{at}") });
            up_to_three_letters(x)?
                .is_in(&(0..parts).map(item).collect::<Result<Vec<_>>>()?, &ansi())
        },
        answer: |x, _| (x == 2).into(),
    },
];

pub const WIDE: [Shape; 5] = [
    Shape {
        most: MAX_EXPR_NODES / 2,
        build: |x, parts| sum(x, 0..parts),
        answer: |x, parts| x + (parts - 1) * parts / 2,
    },
    Shape {
        most: (MAX_EXPR_NODES - 2) / 6,
        build: |x, parts| {
            let branch = |at| Ok((equals(x, 2 * at)?, add(x, &int(at))?));
            Expr::case(&(0..parts).map(branch).collect::<Result<Vec<_>>>()?, Some(x), &ansi())
        },
        answer: |x, parts| if x % 2 == 0 && x < 2 * parts { x + x / 2 } else { x },
    },
    Shape {
        most: (MAX_EXPR_NODES - 1) / 3,
        build: |x, parts| Expr::greatest(&sums(x, parts)?, &ansi()),
        answer: |x, parts| x + parts - 1,
    },
    Shape {
        most: (MAX_EXPR_NODES - 1) / 3,
        build: |x, parts| Expr::coalesce(&sums(x, parts)?, &ansi()),
        answer: |x, _| x,
    },
    Shape {
        most: (MAX_EXPR_NODES - 2) / 3,
        build: |x, parts| int(200).is_in(&sums(x, parts)?, &ansi()),
        answer: |x, parts| (x..x + parts).contains(&200).into(),
    },
];

fn ansi() -> Rules {
    Rules::default()
}

fn int(value: usize) -> Expr {
    Expr::integer(value as i128, &Type::INT).unwrap()
}

fn add(a: &Expr, b: &Expr) -> Result<Expr> {
    a.arithmetic(Arithmetic::Add, b, &ansi())
}

fn equals(x: &Expr, value: usize) -> Result<Expr> {
    x.compare(Comparison::Equal, &int(value), &ansi())
}

fn up_to_three_letters(x: &Expr) -> Result<Expr> {
    Expr::string("abc")?.substring(&int(1), x)
}

fn sums(x: &Expr, count: usize) -> Result<Vec<Expr>> {
    (0..count).map(|at| add(x, &int(at))).collect()
}

/// A balanced tree, with `x` in place of 0.
fn sum(x: &Expr, terms: std::ops::Range<usize>) -> Result<Expr> {
    let middle = terms.start.midpoint(terms.end);
    match terms.len() {
        1 => Ok(if terms.start == 0 { x.clone() } else { int(terms.start) }),
        _ => add(&sum(x, terms.start..middle)?, &sum(x, middle..terms.end)?),
    }
}

/// The operands of the primitives that an expression is made of, which is what its time follows.
fn work(expr: &Expr) -> usize {
    let mut work = 0;
    let roots = [expr.term(), expr.valid(), expr.error()].map(Clone::clone);
    rewrite(&roots, |term, _| {
        work += 1 + term.operands().len();
        Ok(())
    })
    .unwrap();
    work
}

impl Shape {
    /// Checks the answers, and returns the work and the most bytes held.
    fn run(&self, engine: &Engine, parts: usize) -> [usize; 2] {
        let what = format!("{parts} parts of {}", self.most);
        let input =
            Data { valid: Some(vec![true; ROWS]), ..Data::integers(DType::INT32, 0..ROWS as i128) };
        let expr = succeed((self.build)(&Expr::column(0, "x", &Type::INT), parts), &what);
        let answer = |x: &Value| Value::Int((self.answer)(x.bits(), parts as i128));
        engine.memory().take_peak();
        let got = engine.evaluate(&[input.upload(engine)], std::slice::from_ref(&expr));
        let wanted = input.map(expr.ty().dtype(), answer);
        check(engine, got.map(|mut got| got.remove(0)), &wanted, Some(&input), &what);
        [work(&expr), engine.memory().take_peak()]
    }
}

/// Each is built, run and dropped on a small stack. Eight times the parts take under nine times
/// the work and the memory, and one part too many is refused.
pub fn at_the_limits(target: &Target, shapes: &[Shape]) {
    let engine = &target.own_engine(|_| {});
    let run_all = || {
        for shape in shapes {
            let parts = sized(shape.most, 200);
            let (small, large) = (shape.run(engine, parts / 8), shape.run(engine, parts));
            let is_linear = small.iter().zip(large).all(|(small, large)| large < 9 * small);
            assert!(
                is_linear,
                "{parts} parts take {large:?} of work and bytes; an eighth, {small:?}"
            );
            let past = (shape.build)(&Expr::column(0, "x", &Type::INT), shape.most + 1);
            check_error(past, "InvalidArgument", "the limits are 100000 and 1000", shape.most);
        }
    };
    let stack = if engine.backend() == BackendKind::Gpu { JVM_STACK } else { SMALL_STACK };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, run_all).unwrap();
    });
}

/// A list of literals is a table, so its length adds no primitive.
pub fn long_lists(target: &Target) {
    at_the_limits(target, &LISTS);
    for shape in LISTS {
        let [short, long] = [20, 2000].map(|parts| shape.run(target.engine(), parts)[0]);
        assert_eq!(short, long, "the work of a list of {}", shape.most);
    }
}

/// Long enough that a GPU splits most of them, and short enough that it compiles few kernels.
pub fn long_calls(target: &Target) {
    for shape in DEEP.iter().chain(&WIDE) {
        shape.run(target.engine(), 75);
    }
}

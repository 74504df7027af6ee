//! Each primitive on each lane that it takes, against what `Op` says of it. The hashes and the
//! rounding of floats are left to the recorded cases, which reach all of their lanes.

use fastrand::Rng;
use num_bigint::{BigInt, Sign};
use warpfold::DType;
use warpfold_core::expr::{Expr, Lane, Math, Op, Rounding, Term, Type};

use super::cases::near;
use super::reference::{is_like, ten_to, wrapped};
use super::verify::{Answer, BATCH, Check, Rows, report};
use crate::support::{Data, Target, Value, Wanted, any_value, extremes, sized};

const INTEGERS: [Lane; 4] = [Lane::I32, Lane::I64, Lane::I128, Lane::I256];
const FLOATS: [Lane; 2] = [Lane::F32, Lane::F64];
const ROWS: usize = 600;

/// A term, and its value in each row.
struct Operand<T> {
    term: Term,
    rows: Vec<T>,
}

/// A table, and what to check on it.
struct Suite {
    rng: Rng,
    table: Vec<Data>,
    checks: Vec<Check>,
}

impl Suite {
    fn new() -> Self {
        Self { rng: Rng::with_seed(7), table: Vec::new(), checks: Vec::new() }
    }

    fn column(&mut self, dtype: DType, rows: Vec<Value>) -> Operand<Value> {
        let term = Expr::column(self.table.len(), "input", &Type::of_dtype(dtype)).term().clone();
        self.table.push(Data::new(dtype, rows.clone()));
        Operand { term, rows }
    }

    /// The first rows of two such columns, with strides of 1 and 16, are each pair of extremes.
    fn any(&mut self, lane: Lane, stride: usize) -> Operand<Value> {
        let (dtype, rng) = (lane.dtype().unwrap(), &mut self.rng);
        let edges = extremes(dtype);
        let value = |row| match row {
            _ if lane == Lane::Bool => Value::Int(rng.bool().into()),
            ..256 => edges[row / stride % edges.len()].clone(),
            _ => any_value(rng, dtype),
        };
        let rows = (0..ROWS).map(value).collect();
        self.column(dtype, rows)
    }

    fn integers(&mut self, lane: Lane, stride: usize) -> Operand<BigInt> {
        let low = self.any(lane.min(Lane::I128), stride);
        let rows: Vec<BigInt> = low.rows.iter().map(|value| value.bits().into()).collect();
        if lane != Lane::I256 {
            return Operand { term: low.term, rows };
        }
        let high = self.integers(Lane::I128, stride);
        // Some keep only their low half, and the least is among the others.
        let is_short = self.any(Lane::Bool, 1);
        let whole = |row: usize| match is_short.rows[row].bits() {
            0 => (&high.rows[row] << 128) ^ (&rows[row] << 1_u8 & ((BigInt::from(1) << 128) - 1)),
            _ => rows[row].clone(),
        };
        let bits = |count| Term::constant(Lane::I32, count);
        let [high_term, low] = [&high.term, &low.term].map(|half| half.to(lane));
        let long = (high_term << bits(128)) ^ ((&low << bits(1)) & !(low.like(-1) << bits(128)));
        Operand { term: is_short.term.select(&low, &long), rows: (0..ROWS).map(whole).collect() }
    }

    fn ints_within(&mut self, most: i32) -> Operand<i32> {
        let rows: Vec<_> =
            (0..ROWS).map(|_| self.rng.i32(-most..=most) >> self.rng.u8(..4)).collect();
        let values = rows.iter().map(|&value| Value::Int(value.into())).collect();
        Operand { term: self.column(DType::INT32, values).term, rows }
    }

    fn texts(&mut self, alphabet: &[char], longest: usize) -> Operand<String> {
        let rng = &mut self.rng;
        let mut text = || (0..rng.usize(..=longest)).flat_map(|_| rng.choice(alphabet)).collect();
        let rows: Vec<String> = (0..ROWS).map(|_| text()).collect();
        let values = rows.iter().map(|text| Value::Text(text.as_bytes().into())).collect();
        Operand { term: self.column(DType::STRING, values).term, rows }
    }

    fn check(&mut self, term: Term, wanted: impl Fn(usize) -> Wanted) {
        let lanes: Vec<_> = term.operands().iter().map(|of| format!("{of:?}")).collect();
        let what = format!("check {}, {term:?} of {lanes:?}", self.checks.len());
        let expr = Expr::of_term(Type::of_dtype(term.lane().dtype().unwrap()), term);
        self.checks.push(Check {
            what,
            expr,
            answers: (0..ROWS).map(wanted).map(Answer::Value).collect(),
        });
    }

    /// The wanted value is wrapped to the lane.
    fn integer<T: Into<BigInt>>(&mut self, term: Term, wanted: impl Fn(usize) -> T) {
        let bits = 8 * term.lane().width().min(16) as u32;
        let part = |shift: u32, row| {
            Wanted::Exactly(Value::Int(
                wrapped(&(wanted(row).into() >> shift), bits).try_into().unwrap(),
            ))
        };
        if term.lane() == Lane::I256 {
            self.check((&term >> Term::constant(Lane::I32, 128)).to(Lane::I128), |row| {
                part(128, row)
            });
        }
        self.check(term.to(term.lane().min(Lane::I128)), |row| part(0, row));
    }

    fn float(&mut self, term: Term, wanted: impl Fn(usize) -> f64) {
        let dtype = term.lane().dtype().unwrap();
        self.check(term, |row| match wanted(row) {
            value if value.is_nan() => Wanted::AnyNan,
            value => Wanted::Exactly(Value::from_float(dtype, value)),
        });
    }

    /// The float nearest some decimal text.
    fn parsed(&mut self, term: Term, wanted: impl Fn(usize) -> String) {
        let dtype = term.lane().dtype().unwrap();
        self.check(term, |row| Wanted::Exactly(Value::parse_float(dtype, &wanted(row))));
    }

    fn text<'a>(&mut self, term: Term, wanted: impl Fn(usize) -> &'a [u8]) {
        self.check(term, |row| Wanted::Exactly(Value::Text(wanted(row).into())));
    }

    fn comparisons<T: PartialOrd>(&mut self, [a, b]: [&Term; 2], values: impl Fn(usize) -> [T; 2]) {
        let holds = |test: fn(&T, &T) -> bool, row| {
            let [a, b] = values(row);
            u8::from(test(&a, &b))
        };
        self.integer(a.equals(b), |row| holds(T::eq, row));
        self.integer(a.less(b), |row| holds(T::lt, row));
        self.integer(a.at_most(b), |row| holds(T::le, row));
    }

    fn run(self, target: &Target) {
        let picked = (0..sized(4 * ROWS + 1, ROWS)).map(|row| row % ROWS);
        let rows = Rows::new(target.engine(), &self.table, picked, 5, |_| false);
        report(
            &self
                .checks
                .chunks(BATCH)
                .flat_map(|batch| rows.faults_together(batch, 1))
                .collect::<Vec<_>>(),
        );
    }
}

pub fn integers(target: &Target, lanes: &[Lane]) {
    let mut suite = Suite::new();
    for &lane in lanes {
        let (a, b, flag) =
            (suite.integers(lane, 1), suite.integers(lane, 16), suite.integers(Lane::Bool, 1));
        let (x, y, bits) = (&a.rows, &b.rows, 8 * lane.width() as i32);
        suite.integer(&a.term & &b.term, |row| &x[row] & &y[row]);
        suite.integer(&a.term | &b.term, |row| &x[row] | &y[row]);
        suite.integer(&a.term ^ &b.term, |row| &x[row] ^ &y[row]);
        suite.comparisons([&a.term, &b.term], |row| [&x[row], &y[row]]);
        let chosen =
            |row: usize| if flag.rows[row].bit(0) { x[row].clone() } else { y[row].clone() };
        suite.integer(flag.term.select(&a.term, &b.term), chosen);
        for to in INTEGERS {
            suite.integer(a.term.to(to), |row| x[row].clone());
        }
        if lane == Lane::Bool {
            continue;
        }
        let unless_by_zero = |row: usize, op: fn(&BigInt, &BigInt) -> BigInt| {
            if y[row] == BigInt::ZERO { BigInt::ZERO } else { op(&x[row], &y[row]) }
        };
        suite.integer(&a.term + &b.term, |row| &x[row] + &y[row]);
        suite.integer(&a.term - &b.term, |row| &x[row] - &y[row]);
        suite.integer(&a.term * &b.term, |row| &x[row] * &y[row]);
        suite.integer(&a.term / &b.term, |row| unless_by_zero(row, |a, b| a / b));
        suite.integer(&a.term % &b.term, |row| unless_by_zero(row, |a, b| a % b));
        let count = suite.ints_within(2 * bits);
        suite.integer(&a.term << &count.term, |row| &x[row] << count.rows[row].rem_euclid(bits));
        suite.integer(&a.term >> &count.term, |row| &x[row] >> count.rows[row].rem_euclid(bits));
        suite.integer(a.term.like(-77) + Term::literal(lane, -1 << 30) + &a.term, |row| {
            &x[row] - 77 - (1 << 30)
        });
        if lane <= Lane::I64 {
            let unsigned =
                |row: usize| (&x[row] & ((BigInt::from(1) << bits) - 1_u8)).magnitude().clone();
            let counted = |op| Term::new(op, Lane::I32, &[&a.term]);
            suite.integer(counted(Op::CountOnes), |row| unsigned(row).count_ones());
            suite.integer(counted(Op::LeadingZeros), |row| bits as u64 - unsigned(row).bits());
        }
    }
    suite.run(target);
}

pub fn quotients(target: &Target) {
    let mut suite = Suite::new();
    for lane in [Lane::I64, Lane::I128] {
        let (a, most) = (suite.integers(lane, 1), u128::MAX >> (128 - 8 * lane.width()));
        for rounding in
            [Rounding::HalfUp, Rounding::HalfEven, Rounding::TowardZero, Rounding::Floor]
        {
            for divisor in [1, 2, 10, 86_400_000_000, 10_u128.pow(19), most / 2 + 1, most] {
                suite.integer(a.term.over(divisor, rounding), |row| {
                    divided(&a.rows[row], &divisor.into(), rounding)
                });
            }
            // The CPU divides a run in doubles if all of it is small.
            let small = [(12, 1), (13, 3), (13, 1 << 49), (13, (1 << 51) - 1), (40, 49), (57, 10)];
            for (bits, divisor) in small.into_iter().filter(|_| lane == Lane::I64) {
                let shifted = &a.term >> Term::constant(Lane::I32, bits);
                suite.integer(shifted.over(divisor, rounding), |row| {
                    divided(&(&a.rows[row] >> bits), &divisor.into(), rounding)
                });
            }
        }
    }
    suite.run(target);
}

fn divided(value: &BigInt, divisor: &BigInt, rounding: Rounding) -> BigInt {
    let (cut, rest) = (value / divisor, value % divisor);
    let past_half = (rest.magnitude() * 2_u8).cmp(divisor.magnitude());
    let goes_away = match rounding {
        Rounding::HalfUp => past_half.is_ge(),
        Rounding::HalfEven => past_half.is_gt() || past_half.is_eq() && cut.bit(0),
        Rounding::TowardZero => false,
        Rounding::Floor => rest.sign() == Sign::Minus,
    };
    cut + BigInt::from_biguint(value.sign(), u8::from(goes_away).into())
}

pub fn floats(target: &Target) {
    let mut suite = Suite::new();
    for lane in FLOATS {
        let (a, b, flag) = (suite.any(lane, 1), suite.any(lane, 16), suite.any(Lane::Bool, 1));
        let [x, y] = [&a, &b].map(|of| |row: usize| of.rows[row].float().unwrap());
        // A double has enough digits that rounding these again gives the nearest float.
        suite.float(&a.term + &b.term, |row| x(row) + y(row));
        suite.float(&a.term - &b.term, |row| x(row) - y(row));
        suite.float(&a.term * &b.term, |row| x(row) * y(row));
        suite.float(&a.term / &b.term, |row| x(row) / y(row));
        suite.float(&a.term % &b.term, |row| x(row) % y(row));
        suite.comparisons([&a.term, &b.term], |row| [x(row), y(row)]);
        let chosen =
            |row: usize| if flag.rows[row].bits() == 1 { &a.rows[row] } else { &b.rows[row] };
        suite.check(flag.term.select(&a.term, &b.term), |row| Wanted::of(Some(chosen(row))));
        suite.integer(a.term.reinterpreted(), |row| a.rows[row].bits());
        let bits = suite.any(a.term.reinterpreted().lane(), 1);
        let of_bits = |row: usize| Value::from_bits(lane.dtype().unwrap(), bits.rows[row].bits());
        suite.check(bits.term.reinterpreted(), |row| Wanted::Exactly(of_bits(row)));
        // A fused multiply and add would keep the product's last digits.
        let rounded = |value: f64| if lane == Lane::F32 { f64::from(value as f32) } else { value };
        suite.float(&a.term * &b.term - &a.term, |row| rounded(x(row) * y(row)) - x(row));
    }
    suite.run(target);
}

pub fn conversions(target: &Target) {
    let mut suite = Suite::new();
    for (float, other) in [(Lane::F32, Lane::F64), (Lane::F64, Lane::F32)] {
        let (a, other_type) = (suite.any(float, 1), other.dtype().unwrap());
        let x = |row: usize| a.rows[row].float().unwrap();
        suite.check(a.term.to(other), |row| match x(row) {
            value if value.is_nan() => Wanted::Exactly(Value::canonical_nan(other_type)),
            value => Wanted::Exactly(Value::from_float(other_type, value)),
        });
        suite.integer(a.term.to(Lane::I32), |row| x(row) as i32);
        suite.integer(a.term.to(Lane::I64), |row| x(row) as i64);
        suite.integer(a.term.to(Lane::I128), |row| x(row) as i128);
        for lane in [Lane::I32, Lane::I64, Lane::I128] {
            let digits = suite.integers(lane, 1);
            suite.parsed(digits.term.to(float), |row| digits.rows[row].to_string());
            for exponent in [-340, -45, -23, -6, 3, 300].into_iter().filter(|_| lane != Lane::I32) {
                let scaled = digits.term.scaled_to(float, exponent);
                suite.parsed(scaled, |row| format!("{}e{exponent}", digits.rows[row]));
            }
        }
        let digits = suite.integers(Lane::I256, 1);
        let exponent = suite.ints_within(if float == Lane::F32 { 420 } else { 1400 });
        let term = Term::new(Op::BinaryToFloat, float, &[&digits.term, &exponent.term]);
        suite.parsed(term, |row| match (&digits.rows[row], exponent.rows[row]) {
            (digits, up @ 0..) => (digits << up).to_string(),
            (digits, down) => {
                format!("{}e{down}", digits * BigInt::from(5).pow(down.unsigned_abs()))
            }
        });
        for (places, rounds) in
            [(0, true), (2, true), (2, false), (-5, true), (38, false), (330, true)]
        {
            let exact = |row: usize| shortest_digits(&a.rows[row], places, rounds);
            let term = a.term.decimal_digits(places, rounds);
            suite.integer(term.to(Lane::I128), exact);
            let fits = term.to(Lane::I128).to(Lane::I256).equals(&term);
            suite.integer(fits, |row| u8::from(i128::try_from(exact(row)).is_ok()));
        }
    }
    suite.run(target);
}

fn shortest_digits(value: &Value, places: i32, rounds: bool) -> BigInt {
    let text = match *value {
        Value::F32(bits) => format!("{:e}", f32::from_bits(bits)),
        _ => format!("{:e}", value.float().unwrap()),
    };
    let Some((mantissa, exponent)) = text.split_once('e') else { return BigInt::ZERO };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: BigInt = format!("{whole}{fraction}").parse().unwrap();
    let zeros = exponent.parse::<i32>().unwrap() - fraction.len() as i32 + places;
    let rounding = if rounds { Rounding::HalfUp } else { Rounding::TowardZero };
    divided(&(digits * ten_to(zeros.max(0) as u32)), &ten_to((-zeros).max(0) as u32), rounding)
}

/// The recorded cases have Spark's values for the functions of one double that are not exact.
pub fn functions(target: &Target) {
    let mut suite = Suite::new();
    let (a, b) = (suite.any(Lane::F64, 1), suite.any(Lane::F64, 16));
    // C leaves open what a signalling NaN gives, so these are made quiet. A power must do that itself.
    let [x, y] = [&a, &b]
        .map(|of| |row: usize| of.rows[row].float().filter(|of| !of.is_nan()).unwrap_or(f64::NAN));
    let power = Term::new(Op::Power, Lane::F64, &[&a.term, &b.term]);
    suite.check(power, |row| near(x(row).powf(y(row))));
    let (a, b) = (a.term.with_one_nan(), b.term.with_one_nan());
    suite.float(a.math(Math::Floor), |row| x(row).floor());
    suite.float(a.math(Math::Ceil), |row| x(row).ceil());
    suite.float(a.math(Math::Rint), |row| x(row).round_ties_even());
    suite.float(a.math(Math::Sqrt), |row| x(row).sqrt());
    suite.check(Term::new(Op::Atan2, Lane::F64, &[&a, &b]), |row| near(x(row).atan2(y(row))));
    suite.run(target);
}

pub fn text(target: &Target) {
    let mut suite = Suite::new();
    let (a, b) = (
        suite.texts(&['a', 'a', 'a', 'b', 'é', '日', '😀'], 45),
        suite.texts(&['a', 'a', 'b', 'é'], 4),
    );
    let (start, end, flag) =
        (suite.ints_within(60), suite.ints_within(90), suite.integers(Lane::Bool, 1));
    let (x, y) = (&a.rows, &b.rows);
    suite.integer(a.term.size(), |row| x[row].len());
    suite.integer(a.term.characters(), |row| x[row].chars().count());
    suite.text(a.term.slice(&start.term, &end.term), |row| {
        let [start, end] =
            [&start, &end].map(|of| of.rows[row].clamp(0, x[row].len() as i32) as usize);
        &x[row].as_bytes()[start..end.max(start)]
    });
    suite.integer(Term::new(Op::Advance, Lane::I32, &[&a.term, &start.term]), |row| {
        x[row].chars().take(start.rows[row].max(0) as usize).map(char::len_utf8).sum::<usize>()
    });
    suite.integer(a.term.find(&b.term), |row| x[row].find(&y[row]).map_or(-1, |at| at as i32));
    suite.integer(a.term.find(&Term::text(b"aab")), |row| {
        x[row].find("aab").map_or(-1, |at| at as i32)
    });
    let trim = |end| Term::new(Op::Trim { end }, Lane::Text, &[&a.term, &b.term]);
    suite.text(trim(false), |row| x[row].trim_start_matches(|of| y[row].contains(of)).as_bytes());
    suite.text(trim(true), |row| x[row].trim_end_matches(|of| y[row].contains(of)).as_bytes());
    suite.text(flag.term.select(&a.term, &b.term), |row| {
        if flag.rows[row].bit(0) { &x[row] } else { &y[row] }.as_bytes()
    });
    for pattern in ["%a_b%", "_%é_%a", "%a%a%a%b%a%é%", "a%日%b", "%", "__"] {
        let is_matched = Expr::of_term(Type::STRING, a.term.clone()).like(pattern, '\\').unwrap();
        suite.integer(is_matched.term().clone(), |row| u8::from(is_like(&x[row], pattern)));
    }
    // These have any bytes, and long starts in common.
    let (a, b) = (suite.any(Lane::Text, 1), suite.any(Lane::Text, 16));
    suite.comparisons([&a.term, &b.term], |row| [a.rows[row].text(), b.rows[row].text()]);
    suite.run(target);
}

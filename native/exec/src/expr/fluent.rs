//! The functions that build expressions. Types, nulls and errors are those of Spark in ANSI mode.

use warpfold_core::expr::Type;

use super::literal::Literal;
use super::tree::{Expr, Kind};

pub fn col(name: &str) -> Expr {
    Expr::new(Kind::Column(name.into()), Vec::new())
}

pub fn lit(value: impl Into<Literal>) -> Expr {
    Expr::new(Kind::Literal(value.into()), Vec::new())
}

impl<T: Into<Literal>> From<T> for Expr {
    fn from(value: T) -> Self {
        lit(value)
    }
}

/// `then` where the condition is true, and else `otherwise`. Only that side can fail.
pub fn when(condition: Expr, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
    Expr::call("case", [condition, then.into(), otherwise.into()])
}

/// A struct whose fields are named as columns would be.
pub fn struct_of(fields: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::call("struct", fields)
}

macro_rules! functions {
    (of_nothing: $($bare:ident)*; of_many: $($many:ident)*;) => {
        $(pub fn $bare() -> Expr {
            Expr::call(stringify!($bare), [])
        })*
        $(pub fn $many(values: impl IntoIterator<Item = Expr>) -> Expr {
            Expr::call(stringify!($many), values)
        })*
    };
}

functions! {
    of_nothing: count row_number rank dense_rank percent_rank;
    of_many: coalesce concat greatest least;
}

macro_rules! methods {
    ($($method:ident($($argument:ident),*) $($name:literal)?,)*) => {$(
        pub fn $method(&self $(, $argument: impl Into<Self>)*) -> Self {
            Self::call([$($name,)? stringify!($method)][0], [self.clone() $(, $argument.into())*])
        }
    )*};
}

impl Expr {
    methods! {
        plus(other) "+", minus(other) "-", times(other) "*", divide(other) "/", quotient(other) "div",
        remainder(other) "%", pmod(other), negate(), abs(), round(places), bround(places), floor(),
        ceil(), sqrt(), exp(), log(), log10(), log1p(), power(exponent),

        equals(other) "=", not_equals(other) "!=", lt(other) "<", le(other) "<=", gt(other) ">",
        ge(other) ">=", is_same(other) "<=>", between(least, most), and(other), or(other), not(),
        is_null(), is_not_null(), is_nan(),

        bit_and(other) "&", bit_or(other) "|", bit_xor(other) "^", bit_not(), bit_count(),
        shift_left(bits), shift_right(bits), shift_right_unsigned(bits),

        like(pattern), starts_with(start), ends_with(end), contains(part), length(),
        substring(position, length), trim(), ltrim(), rtrim(), field(name),

        year(), quarter(), month(), week(), day(), day_of_year(), day_of_week(), hour(), minute(),
        second(), date_add(days), date_sub(days), date_diff(start), trunc(unit), date_trunc(unit),
        unix_seconds(), timestamp_seconds(),

        count(), count_distinct(), sum(), mean(), min(), max(), first(), last(), any(), all(),
        variance(), variance_pop(), stddev(), stddev_pop(), skewness(), kurtosis(), median(),
        covariance(other), covariance_pop(other), correlation(other),
        regr_slope(x), regr_intercept(x), regr_r2(x), regr_sxx(x), regr_syy(x), regr_sxy(x),
        regr_avgx(x), regr_avgy(x), regr_count(x), min_by(order), max_by(order), mode(), top_k(k),
        bottom_k(k), approx_nunique(rsd), approx_quantile(fraction, accuracy),
        quantile(fraction), collect_list(), collect_set(), lead(rows), lag(rows),
    }

    pub fn is_in<T: Into<Self>>(&self, list: impl IntoIterator<Item = T>) -> Self {
        Self::call("in", [self.clone()].into_iter().chain(list.into_iter().map(Into::into)))
    }

    pub fn cast(&self, to: Type) -> Self {
        Self::new(Kind::Cast(to), vec![self.clone()])
    }

    /// Names its column.
    pub fn alias(&self, name: &str) -> Self {
        Self::new(Kind::Alias(name.into()), vec![self.clone()])
    }

    /// For an order: descending, with nulls last. Otherwise it ascends, with nulls first.
    pub fn desc(&self) -> Self {
        self.ordered(true, false)
    }

    pub fn nulls_first(&self) -> Self {
        self.ordered(self.direction().1, true)
    }

    pub fn nulls_last(&self) -> Self {
        self.ordered(self.direction().1, false)
    }

    fn ordered(&self, descending: bool, nulls_first: bool) -> Self {
        Self::new(Kind::Ordered { descending, nulls_first }, vec![self.direction().0.clone()])
    }
}

//! Reads the case files, whose format `tests/README.md` describes.

use warpfold::{
    Aggregation, BitCount, BitwiseOp, DType, Family, GroupBy, NullPolicy, OnOverflow, OrderBy,
    RoundMode, TypeId,
};

use crate::reference::statistics::METHODS;
use crate::support::{
    Data, Value, WRAPPING_PRODUCT, WRAPPING_SQUARES, Wanted, data_path, extremes,
};

pub enum Operation {
    /// The words of one of [`crate::collecting::cases::OPERATIONS`].
    Collect(Vec<String>),
    GroupBy(GroupBy),
    Round(usize, i32, RoundMode, OnOverflow),
    CountBits(usize, BitCount),
    Cast(usize, DType, OnOverflow),
    Sort(Vec<OrderBy>),
    Window(warpfold::Windows),
    /// The words of one of [`crate::folds::cases::OPERATIONS`].
    Fold(Vec<String>),
    /// The words of one of [`crate::operators::cases::OPERATIONS`].
    Operator(Vec<String>),
    /// The words of one of [`crate::tables::cases::OPERATIONS`].
    Table(Vec<String>),
}

pub enum Outcome {
    Columns(Vec<(DType, Vec<Wanted>)>),
    Error { class: String, text: String },
}

pub enum Step {
    Column(Data),
    Encode(usize),
    Slice(usize, usize),
    Run { place: String, operation: Operation, outcome: Outcome },
}

/// The steps of every case of every file.
pub fn read_cases() -> Vec<Vec<Step>> {
    let folder = data_path("cases");
    let entries = folder.read_dir().unwrap_or_else(|why| panic!("{}: {why}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "test"));
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        for (line, words) in statements(&text) {
            let place = format!("{}:{line}", path.file_name().unwrap().display());
            match words[0] {
                "case" => cases.push(Vec::new()),
                _ => add_statement(cases.last_mut().expect(&place), &words, place.clone()),
            }
        }
    }
    cases
}

/// The line number and the words of each statement.
pub fn statements(text: &str) -> Vec<(usize, Vec<&str>)> {
    let mut statements: Vec<(usize, Vec<&str>)> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        match statements.last_mut() {
            Some((_, words)) if line.starts_with(' ') => words.extend(line.split_whitespace()),
            _ => statements.push((index + 1, line.split_whitespace().collect())),
        }
    }
    statements
}

fn add_statement(steps: &mut Vec<Step>, words: &[&str], place: String) {
    match (words, steps.last_mut()) {
        (["column", dtype, values @ ..], _) => steps.push(Step::Column(column(dtype, values))),
        (["encode", column], _) => steps.push(Step::Encode(index(column))),
        (["slice", start, end], _) => steps.push(Step::Slice(index(start), index(end))),
        (
            ["expect", dtype, values @ ..],
            Some(Step::Run { outcome: Outcome::Columns(columns), .. }),
        ) => {
            let data = column(dtype, values);
            let wanted = |(row, &word): (usize, &&str)| match near(word) {
                _ if word == "NaN" => Wanted::AnyNan,
                Some((value, error)) => Wanted::Between(value - error, value + error),
                None => Wanted::of(data.get(row)),
            };
            columns.push((data.dtype, values.iter().enumerate().map(wanted).collect()));
        }
        (["error", class, text @ ..], Some(Step::Run { outcome, .. })) => {
            *outcome = Outcome::Error { class: class.to_string(), text: text.join(" ") };
        }
        _ => {
            let operation =
                operation(words).unwrap_or_else(|| panic!("{place}: what is {words:?}?"));
            steps.push(Step::Run { place, operation, outcome: Outcome::Columns(Vec::new()) });
        }
    }
}

fn operation(words: &[&str]) -> Option<Operation> {
    Some(match *words {
        ["groupby", keys, ref rest @ ..] => Operation::GroupBy(group_by(keys, rest)?),
        [name @ ("round" | "round_checked" | "wrapping_round"), column, places, mode] => {
            Operation::Round(
                index(column),
                places.parse().ok()?,
                round_mode(mode),
                on_overflow(name),
            )
        }
        [name, ..] if crate::folds::cases::OPERATIONS.contains(&name) => {
            Operation::Fold(words.iter().map(|word| word.to_string()).collect())
        }
        [name, ..] if crate::collecting::cases::OPERATIONS.contains(&name) => {
            Operation::Collect(words.iter().map(|word| word.to_string()).collect())
        }
        [name, ..] if crate::operators::cases::OPERATIONS.contains(&name) => {
            Operation::Operator(words.iter().map(|word| word.to_string()).collect())
        }
        [name, ..] if crate::tables::cases::OPERATIONS.contains(&name) => {
            Operation::Table(words.iter().map(|word| word.to_string()).collect())
        }
        ["popcount", column] => Operation::CountBits(index(column), BitCount::Ones),
        ["clz", column] => Operation::CountBits(index(column), BitCount::LeadingZeros),
        ["ctz", column] => Operation::CountBits(index(column), BitCount::TrailingZeros),
        [name @ ("cast" | "wrapping_cast"), column, to] => {
            Operation::Cast(index(column), dtype(to), on_overflow(name))
        }
        ["window", keys, preceding, following, ref rest @ ..] => {
            Operation::Window(crate::windows::case::parse(keys, [preceding, following], rest)?)
        }
        ["sort", ref order @ ..] => {
            Operation::Sort(order.iter().map(|word| order_by(word)).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

pub fn on_overflow(name: &str) -> OnOverflow {
    if name.starts_with("wrapping_") { OnOverflow::Wrap } else { OnOverflow::Fail }
}

pub fn round_mode(word: &str) -> RoundMode {
    match word {
        "HALF_UP" => RoundMode::HalfUp,
        "HALF_EVEN" => RoundMode::HalfEven,
        _ => panic!("{word} is no rounding mode"),
    }
}

/// Every aggregation of one plain column that any values suit, by its name in a case file.
pub const AGGREGATIONS: [(&str, Aggregation); 25] = [
    ("wrapping_sum", Aggregation::WRAPPING_SUM),
    ("wrapping_product", WRAPPING_PRODUCT),
    ("min", Aggregation::MIN),
    ("max", Aggregation::MAX),
    ("wrapping_sum_of_squares", WRAPPING_SQUARES),
    ("mean", Aggregation::MEAN),
    ("wide_sum", Aggregation::WIDE_SUM),
    ("count", Aggregation::count(NullPolicy::Exclude)),
    ("count_all", Aggregation::count(NullPolicy::Include)),
    ("wide_count", Aggregation::wide_count(NullPolicy::Exclude)),
    ("wide_count_all", Aggregation::wide_count(NullPolicy::Include)),
    ("variance", Aggregation::variance(1)),
    ("population_variance", Aggregation::variance(0)),
    ("std", Aggregation::standard_deviation(1)),
    ("m2", Aggregation::M2),
    ("skewness", Aggregation::SKEWNESS),
    ("kurtosis", Aggregation::KURTOSIS),
    ("arg_min", Aggregation::ARG_MIN),
    ("arg_max", Aggregation::ARG_MAX),
    ("any", Aggregation::ANY),
    ("all", Aggregation::ALL),
    ("bit_and", Aggregation::bitwise(BitwiseOp::And)),
    ("bit_or", Aggregation::bitwise(BitwiseOp::Or)),
    ("bit_xor", Aggregation::bitwise(BitwiseOp::Xor)),
    ("sum_overflow", Aggregation::SUM_OVERFLOW),
];

/// One of [`AGGREGATIONS`], or a checked total.
pub fn aggregation_named(name: &str) -> Option<Aggregation> {
    let checked = [
        ("sum", Aggregation::SUM),
        ("product", Aggregation::PRODUCT),
        ("sum_of_squares", Aggregation::SUM_OF_SQUARES),
    ];
    Some(AGGREGATIONS.into_iter().chain(checked).find(|(known, _)| *known == name)?.1)
}

fn group_by(keys: &str, words: &[&str]) -> Option<GroupBy> {
    let mut request = GroupBy { keys: keys.split(',').map(index).collect(), ..GroupBy::default() };
    for &word in words {
        match word {
            "ignore_null_keys" => request.options.ignore_null_keys = true,
            "keys_sorted" => request.options.keys_sorted = true,
            "reproducible_sums" => request.options.reproducible_sums = true,
            _ => {
                let (name, column) = call(word)?;
                let aggregation = aggregation_named(name).or_else(|| statistic(name))?;
                request.aggregations.push((index(column), aggregation));
            }
        }
    }
    request.options.sorted_output = !request.options.keys_sorted;
    Some(request)
}

/// `merge_m2`, `median`, `nunique`, `nunique_all`, or a quantile such as `quantile_NEAREST_0.25`.
fn statistic(name: &str) -> Option<Aggregation> {
    match name.split('_').collect::<Vec<_>>()[..] {
        ["merge", "m2"] => Some(Aggregation::MERGE_M2),
        ["median"] => Some(Aggregation::MEDIAN),
        ["nunique"] => Some(Aggregation::nunique(NullPolicy::Exclude)),
        ["nunique", "all"] => Some(Aggregation::nunique(NullPolicy::Include)),
        ["quantile", method, quantile] => {
            let is_named = |known: &_| format!("{known:?}").eq_ignore_ascii_case(method);
            Aggregation::quantile(METHODS.into_iter().find(is_named)?, &[quantile.parse().ok()?])
                .ok()
        }
        _ => None,
    }
}

pub fn order_by(word: &str) -> Option<OrderBy> {
    let (name, column) = call(word)?;
    let direction = name.trim_end_matches("_null_smallest");
    ["asc", "desc"].contains(&direction).then(|| OrderBy {
        column: index(column),
        descending: direction == "desc",
        null_smallest: direction != name,
    })
}

/// Splits `name(argument)`.
pub fn call(word: &str) -> Option<(&str, &str)> {
    word.strip_suffix(')')?.split_once('(')
}

/// Splits `value~error`.
fn near(word: &str) -> Option<(f64, f64)> {
    let (value, error) = word.split_once('~')?;
    value.parse().ok().zip(error.parse().ok())
}

pub fn index(word: &str) -> usize {
    word.parse().expect(word)
}

pub fn dtype(word: &str) -> DType {
    let (name, scale) = call(word).unwrap_or((word, "0"));
    let id = TypeId::ALL.iter().find(|id| id.name() == name).expect(word);
    DType::new(*id, scale.parse().expect(word)).expect(word)
}

pub fn column(type_word: &str, words: &[&str]) -> Data {
    let dtype = dtype(type_word);
    let value = |&word: &&str| match dtype.family() {
        _ if word == "N" => extremes(dtype)[3].clone(),
        Family::Float => Value::parse_float(dtype, word.split('~').next().unwrap()),
        Family::String => Value::Text(unescape(word).expect(word).into()),
        _ => Value::Int(word.parse().expect(word)),
    };
    let valid = words.contains(&"N").then(|| words.iter().map(|&word| word != "N").collect());
    Data { valid, ..Data::new(dtype, words.iter().map(value)) }
}

pub fn unescape(word: &str) -> Option<Vec<u8>> {
    let mut parts = word.strip_prefix('"')?.strip_suffix('"')?.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

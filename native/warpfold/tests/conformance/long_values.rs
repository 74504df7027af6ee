//! Strings that are too long for one thread, among short ones, and very many small slices.

use fastrand::Rng;
use warpfold::expr::{Comparison, Expr, Rules, Side, Type};
use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn, NullEquality,
    NullPolicy, OrderBy,
};

use crate::joins::check_maps;
use crate::reference::sort_order;
use crate::sort::check_sort;
use crate::streaming::{Feed, check_with_reference};
use crate::support::{Data, Nulls, Target, Value, check, random_data, succeed, upload_slice};
use crate::workload::Answer;

/// Around a GPU's limit and the ends of its pieces. The last is cut twice.
const LENGTHS: [usize; 10] = [0, 1, 255, 256, 257, 1024, 1025, 1280, 5000, 70_001];

fn strings(values: impl IntoIterator<Item = Vec<u8>>) -> Data {
    Data::new(DType::STRING, values.into_iter().map(|bytes| Value::Text(bytes.into())))
}

/// Prefixes of one text, of up to `most` bytes: as they are, with another last or middle byte, and
/// with a zero after them. Each comes twice, and some nulls hide one.
fn alike(rng: &mut Rng, most: usize) -> Data {
    let text: Vec<_> = (0..most).map(|at| (at * at / 7 % 251) as u8).collect();
    let mut values = Vec::new();
    for length in LENGTHS.into_iter().filter(|&length| length <= most) {
        let prefix = &text[..length];
        values.extend([prefix.to_vec(), [prefix, &[0]].concat()]);
        for at in [length.saturating_sub(1), length / 2].into_iter().filter(|_| length > 0) {
            values.push([&prefix[..at], &[prefix[at] ^ 0x80], &prefix[at + 1..]].concat());
        }
    }
    values.extend(values.clone());
    rng.shuffle(&mut values);
    Data { valid: Nulls::Percent(15).mask(rng, values.len()), ..strings(values) }
}

/// Two columns of such strings, the second with only a few values, and one of row numbers.
fn table(rng: &mut Rng) -> [Data; 3] {
    let (first, second) = (alike(rng, 70_001), alike(rng, 5000));
    let mut longest: Vec<_> = (0..second.rows()).collect();
    longest.sort_by_key(|&row| usize::MAX - second.values[row].text().len());
    let picks: Vec<_> = (0..first.rows()).map(|_| longest[rng.usize(..4)]).collect();
    let numbers = Data::integers(DType::INT32, 0..first.rows() as i128);
    [first, second.take(picks.into_iter()), numbers]
}

fn upload(engine: &Engine, table: &[Data], offset: usize) -> Vec<Column> {
    table.iter().map(|data| upload_slice(engine, data, offset, false)).collect()
}

pub fn group_by(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let count = (2, Aggregation::count(NullPolicy::Include));
    for round in 0..8 {
        let mut table = table(rng).to_vec();
        let options = GroupByOptions {
            ignore_null_keys: round & 1 == 1,
            sorted_output: round & 2 == 2,
            keys_sorted: round >= 6,
            ..GroupByOptions::default()
        };
        let keys = if round % 3 == 0 { vec![0] } else { vec![0, 1] };
        if options.keys_sorted {
            let order = sort_order(&table, &[0, 1].map(OrderBy::asc));
            table = table.iter().map(|data| data.take(order.iter().copied())).collect();
        }
        let mut aggregations = vec![count.clone(), (2, Aggregation::SUM)];
        // A median has each row look up its group.
        aggregations.extend((round >= 3).then_some((2, Aggregation::MEDIAN)));
        let (request, what) = (GroupBy { keys, aggregations, options }, format!("round {round}"));
        let columns = upload(engine, &table, round);
        Answer::new(&table, &request).check_each(engine, &columns, &request, [None], &what);
    }
}

pub fn extremes(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let kinds = [Aggregation::MIN, Aggregation::MAX, Aggregation::ARG_MIN, Aggregation::ARG_MAX];
    for (round, keys_sorted) in [false, true].into_iter().enumerate() {
        let values = alike(rng, 70_001);
        let keys = Data::integers(DType::INT32, (0..values.rows() as i128).map(|row| row / 9));
        let table = [keys, values];
        let request = GroupBy {
            keys: vec![0],
            aggregations: kinds.clone().map(|kind| (1, kind)).into(),
            options: GroupByOptions { keys_sorted, ..GroupByOptions::default() },
        };
        let columns = upload(engine, &table, round);
        Answer::new(&table, &request).check_each(engine, &columns, &request, [None], "extremes");

        let texts = (0..table[1].rows()).filter_map(|row| table[1].get(row)).map(Value::text);
        let wanted = strings(texts.max().map(<[u8]>::to_vec));
        check(engine, engine.reduce(&columns[1], &Aggregation::MAX, None), &wanted, None, "max");
    }
}

/// A key goes to the same part from a batch that has long ones as from a batch that has none.
pub fn spilling(target: &Target) {
    let key = |id: usize, length| (0..length).map(|at| (id >> (at % 2 * 8)) as u8).collect();
    let usual = |row: usize| key(row % 150, row % 150 * 6);
    let first = (0..300).map(|row| if row % 10 == 0 { key(row % 70, 5000) } else { usual(row) });
    let keys = strings(first.chain((0..600).map(usual)));
    let keys = Data { valid: Nulls::Percent(5).mask(&mut Rng::with_seed(0), keys.rows()), ..keys };
    let table = [keys, Data::integers(DType::INT32, 0..900)];
    let request =
        GroupBy { keys: vec![0], aggregations: vec![(1, Aggregation::SUM)], ..GroupBy::default() };
    check_with_reference(target.engine(), &table, &request, &[Feed(9, Some(50_000))]);
}

pub fn compare(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let values = alike(rng, 5000);
    let count = values.rows();
    let side =
        |pick: fn(usize, usize) -> usize| values.take((0..count * count).map(|at| pick(at, count)));
    let table = [side(|at, count| at / count), side(|at, count| at % count)];
    let columns = upload(engine, &table, 1);
    let [a, b] = [0, 1].map(|at| Expr::stored(&columns, at));
    for (comparison, orders) in
        [(Comparison::Equal, 0..=0), (Comparison::Less, -1..=-1), (Comparison::GreaterEqual, 0..=1)]
    {
        let holds = |row: usize| {
            let order = table[0].values[row].text().cmp(table[1].values[row].text());
            orders.contains(&(order as i8)).into()
        };
        let valid = (0..count * count).map(|row| table.iter().all(|of| of.get(row).is_some()));
        let wanted = Data::integers(DType::BOOL8, (0..count * count).map(holds));
        let expr = succeed(a.compare(comparison, &b, &Rules::default()), "comparing");
        let found = engine.evaluate(&columns, &[expr]).map(|mut columns| columns.remove(0));
        let wanted = Data { valid: Some(valid.collect()), ..wanted };
        check(engine, found, &wanted, None, format!("{comparison:?}"));
    }
}

/// As Spark has them: the first byte alone says how long each is.
fn characters(mut text: &[u8]) -> Vec<&[u8]> {
    let next = || {
        let length = match text.first()? {
            0xC2..=0xDF => 2,
            0xE0..=0xEF => 3,
            0xF0..=0xF4 => 4,
            _ => 1,
        };
        text.split_off(..text.len().min(length))
    };
    std::iter::from_fn(next).collect()
}

pub fn walk(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    // The last two are no UTF-8, and the very last has no place that surely starts a character.
    let alphabets: [&[&[u8]]; 4] = [
        &[b"a", b" "],
        &[b" ", "é".as_bytes(), "€".as_bytes(), "😀".as_bytes()],
        &[b" ", b" ", b"\x80", b"\xC2", b"\xE0", b"\xF0", b"\xFF"],
        &[b"\xE0"],
    ];
    let mut texts = Vec::new();
    for (alphabet, length) in alphabets.iter().flat_map(|of| LENGTHS.map(|length| (of, length))) {
        let text = (0..length.min(6000)).flat_map(|_| alphabet[rng.usize(..alphabet.len())]);
        texts.push(text.chain(&[b' '; 300][..length % 300]).copied().collect());
    }
    let data = Data { valid: Nulls::Percent(10).mask(rng, texts.len()), ..strings(texts) };
    let column = [upload_slice(engine, &data, 3, false)];
    let text = Expr::stored(&column, 0);
    let check_text = |expr, of: &dyn Fn(Vec<&[u8]>) -> Vec<u8>, what: &str| {
        let found = engine.evaluate(&column, &[succeed(expr, what)]).map(|mut of| of.remove(0));
        let wanted = |value: &Value| Value::Text(of(characters(value.text())).into());
        check(engine, found, &data.map(DType::STRING, wanted), None, what);
    };

    let lengths = engine.evaluate(&column, &[succeed(text.length(), "length")]);
    let length = |value: &Value| Value::Int(characters(value.text()).len() as i128);
    check(
        engine,
        lengths.map(|mut of| of.remove(0)),
        &data.map(DType::INT32, length),
        None,
        "length",
    );
    let int = |value: usize| succeed(Expr::integer(value as i128, &Type::INT), "a literal");
    for (start, length) in [(0, 0), (0, 256), (85, 1), (255, 770), (1024, 100_000)] {
        let part =
            |all: Vec<&[u8]>| all.into_iter().skip(start).take(length).flatten().copied().collect();
        check_text(text.substring(&int(start + 1), &int(length)), &part, &format!("from {start}"));
    }
    let kept = |all: Vec<&[u8]>| {
        all[..all.iter().rposition(|of| of != b" " && of != b"a").map_or(0, |at| at + 1)].concat()
    };
    let set = succeed(Expr::string("a "), "a literal");
    check_text(text.trim(Side::End, Some(&set)), &kept, "trimming a set");
    let without_spaces = |all: Vec<&[u8]>| all.concat().trim_ascii_end().into();
    check_text(text.trim(Side::End, None), &without_spaces, "trimming spaces");
}

pub fn join(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let mut one = |most| vec![alike(rng, most)];
    let mut sides: Vec<_> = [(70_001, 70_001), (70_001, 5000), (257, 70_001), (70_001, 256)]
        .map(|(left, right)| (one(left), one(right)))
        .into();
    // The longest held string is as long as one can be without being cut.
    let held = alike(rng, 1024);
    let uncut = (0..held.rows()).filter(|&row| held.values[row].text().len() <= 1024);
    sides.push((vec![alike(rng, 5000)], vec![held.take(uncut)]));
    sides.push((table(rng)[..2].into(), table(rng)[..2].into()));
    for (round, (left, right)) in sides.iter().enumerate() {
        let (probing, built) = (upload(engine, left, round), upload(engine, right, round % 2));
        for nulls in [NullEquality::Equal, NullEquality::Unequal] {
            let is_match = |a, b| {
                left.iter().zip(right).all(|(left, right)| {
                    left.get(a) == right.get(b)
                        && (nulls == NullEquality::Equal || left.get(a).is_some())
                })
            };
            let rows = right[0].rows();
            let partners_of = |a| (0..rows as i32).filter(|&b| is_match(a, b as usize)).collect();
            let partners: Vec<_> = (0..left[0].rows()).map(partners_of).collect();
            let what = format!("round {round}, nulls {nulls:?}");
            let table = succeed(engine.hash_join(&built, nulls), &what);
            check_maps(engine, &probing, (&table, rows), &partners, &what);
        }
    }
}

pub fn sort(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    for way in 0..4 {
        let table = table(rng);
        let by = |column| OrderBy { column, descending: way & 1 == 1, null_smallest: way > 1 };
        for order in [&[by(0)][..], &[by(1), by(0)]] {
            check_sort(engine, &table, &upload(engine, &table, way), order, &format!("way {way}"));
        }
    }
}

/// A list of bytes orders as the string of them does.
pub fn lists(target: &Target) {
    let engine = target.engine();
    let data = Data { valid: None, ..alike(&mut Rng::with_seed(0), 70_001) };
    let (mut offsets, mut elements) = (vec![0], Vec::new());
    for value in &data.values {
        elements.extend(value.text());
        offsets.push(elements.len() as i32);
    }
    let host =
        HostColumn::from_lists(&offsets, HostColumn::from_values::<u8>(DType::UINT8, &elements));
    let (lists, order) = ([succeed(engine.upload(&host), "uploading")], [OrderBy::asc(0)]);
    let rows = sort_order(std::slice::from_ref(&data), &order);
    let sorted = succeed(engine.order_by(&lists, &order), "sorting");
    let bytes = rows.iter().flat_map(|&row| data.values[row].text()).map(|&byte| byte.into());
    let elements = engine.children(&sorted[0]).map(|mut children| children.remove(0));
    check(engine, elements, &Data::integers(DType::UINT8, bytes), None, "the sorted elements");

    let (half, count) = (data.rows() / 2, data.rows());
    let right = [succeed(engine.slice(&lists[0], half..count), "slicing")];
    let matched = (0..count).filter(|&row| data.values[half..].contains(&data.values[row]));
    let wanted = Data::integers(DType::INT32, matched.map(|row| row as i128));
    check(engine, engine.semi_join_map(&lists, &right, NullEquality::Equal), &wanted, None, "join");
}

pub fn copying(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let data = alike(rng, 70_001);
    let column = [upload_slice(engine, &data, 3, false)];
    let picks: Vec<_> = (0..300).map(|_| rng.usize(..data.rows())).collect();
    let indices = Data::integers(DType::INT32, picks.iter().map(|&row| row as i128)).upload(engine);
    let gathered = engine.gather(&column, &indices).map(|mut columns| columns.remove(0));
    check(engine, gathered, &data.take(picks.into_iter()), None, "gathering");

    let text = Expr::stored(&column, 0);
    let dash = succeed(Expr::binary(b"-"), "a literal");
    let joined = succeed(Expr::concat(&[text.clone(), dash, text]), "concat");
    let twice = |value: &Value| Value::Text([value.text(), b"-", value.text()].concat().into());
    let found = engine.evaluate(&column, &[joined]).map(|mut columns| columns.remove(0));
    check(engine, found, &data.map(DType::STRING, twice), None, "joining parts");
}

pub fn small_slices(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    for dtype in [DType::INT8, DType::decimal128(0), DType::STRING] {
        let sources = [Nulls::Percent(30), Nulls::NoMask].map(|nulls| {
            let data = random_data(rng, dtype, 200, nulls);
            (data.upload(engine), data)
        });
        let (mut slices, mut parts) = (Vec::new(), Vec::new());
        for _ in 0..3000 {
            let ((column, data), start) = (&sources[rng.usize(..2)], rng.usize(..130));
            let rows = start..start + rng.choice([1, 1, 2, 7, 32, 70]).unwrap();
            slices.push(succeed(engine.slice(column, rows.clone()), "slicing"));
            parts.push(data.take(rows));
        }
        let wanted = Data::join(&parts.iter().collect::<Vec<_>>());
        check(engine, engine.concatenate(&slices), &wanted, None, dtype);
    }
}

/// By the places in the pattern that each prefix of the text can reach.
fn is_like(text: &str, pattern: &str) -> bool {
    let pattern: Vec<_> = pattern.chars().collect();
    let any_text = pattern.iter().rev().fold(0_u32, |bits, &at| bits << 1 | u32::from(at == '%'));
    let closed = |places: u32| places | (places & any_text) << 1;
    let step = |places: u32, character: char| {
        let fits = |bits: u32, &at: &char| bits << 1 | u32::from(at == '_' || at == character);
        closed(places & any_text | (places & pattern.iter().rev().fold(0, fits)) << 1)
    };
    text.chars().fold(closed(1), step) >> pattern.len() & 1 == 1
}

pub fn like(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let mut texts: Vec<String> = ["", "x", "xyz", "axy€z"].map(String::from).into();
    // What is looked for lies at either end, and on each side of the end of a piece.
    for before in [0, 1, 252, 253, 254, 255, 256, 257, 511, 3000] {
        for (filler, after) in [("a", 0), ("a", 2000), ("€", 1), ("é😀", 400)] {
            let middle = rng.choice(["xy€z", "xyz", "x", "zyx", "xy€zxyz"]).unwrap();
            texts.push([&filler.repeat(before), middle, &filler.repeat(after)].concat());
        }
    }
    let valid = Nulls::Percent(10).mask(rng, texts.len());
    let data = Data { valid, ..strings(texts.into_iter().map(String::into_bytes)) };
    let column = upload_slice(engine, &data, 5, false);
    let plain = ["%xyz%", "%xy€z%", "a%x%z%a", "%z%y%", "%q%"];
    let wild = ["%_x%", "%xy_z%", "%x__z", "_%x%y%_z%_", "%😀_y%", "%z_", "x_%", "%€__€z%", "___"];
    for pattern in plain.into_iter().chain(wild) {
        let matches =
            |of: &Value| Value::Int(is_like(str::from_utf8(of.text()).unwrap(), pattern).into());
        let wanted = data.map(DType::BOOL8, matches);
        check(engine, engine.like(&column, pattern, None), &wanted, None, pattern);
    }
    for part in ["", "y€z", &"a".repeat(300), &("a".repeat(600) + "x")] {
        let has = |of: &Value| Value::Int(str::from_utf8(of.text()).unwrap().contains(part).into());
        let wanted = data.map(DType::BOOL8, has);
        check(engine, engine.string_contains(&column, part), &wanted, None, part);
    }
}

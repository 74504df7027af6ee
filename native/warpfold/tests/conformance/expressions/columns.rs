//! Expressions over each layout and type of column: dictionaries, structs, lists and unsigned types.

use std::sync::Arc;

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Family, HostColumn};
use warpfold_core::expr::{Expr, Field, Lane, Mode, Rules, Table, Term, Type, Zone};
use warpfold_core::nesting::MAX_DEPTH;

use super::sql;
use super::verify::class_and_row;
use super::words::parse_column;
use crate::support::{
    Data, Nulls, Target, Value, check, check_error, one_of_each_element, random_data, sized,
    succeed, upload_all, upload_slice,
};

/// Over columns named `a`, `b` and so on.
fn parse(text: &str, types: &[Type]) -> Expr {
    let column = |(at, (name, ty)): (usize, (&str, _))| (name.into(), Expr::column(at, name, ty));
    let columns: Vec<_> = ["a", "b", "c"].into_iter().zip(types).enumerate().map(column).collect();
    succeed(sql::parse(text, &columns, &Rules::default()), text)
}

fn data(ty: &Type, words: &str) -> Data {
    parse_column(ty, &words.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn check_all(engine: &Engine, table: &[Column], exprs: &[Expr], wanted: &[Data]) {
    let got = succeed(engine.evaluate(table, exprs), &exprs[0]);
    assert_eq!(got.len(), wanted.len());
    for (at, (got, wanted)) in got.into_iter().zip(wanted).enumerate() {
        check(engine, Ok(got), wanted, None, format!("result {at}, {}", exprs[at]));
    }
}

/// Each element is read, looked up and stored again as it was.
pub fn elements(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(3), sized(2051, 130));
    let types = [one_of_each_element(), vec![DType::BOOL8]].concat();
    let table: Vec<_> =
        types.iter().map(|&of| random_data(rng, of, rows, Nulls::Percent(20))).collect();
    let wanted: Vec<_> = table
        .iter()
        .map(|data| {
            let valid = (0..rows).map(|row| row % 2 == 0 && data.get(row).is_some()).collect();
            Data { valid: Some(valid), ..data.clone() }
        })
        .collect();
    for is_encoded in [false, true] {
        let upload = |data: &Data| {
            upload_slice(engine, data, 9, is_encoded && data.dtype.family() != Family::Float)
        };
        let columns: Vec<_> = table.iter().map(upload).collect();
        let is_even = (Term::row() & Term::constant(Lane::I32, 1)).is_zero();
        let even_rows = |at| {
            let column = Expr::stored(&columns, at);
            Expr::choose(&is_even, &column, &Expr::null(column.ty()).unwrap()).unwrap()
        };
        check_all(engine, &columns, &(0..types.len()).map(even_rows).collect::<Vec<_>>(), &wanted);
    }
}

/// An index that is out of range gives the last value, and a search counts equal values.
pub fn tables(target: &Target) {
    let (engine, keys) = (target.engine(), [i32::MIN, -1, 0, 1, 2, 3, 4, 7, 8, i32::MAX]);
    let table = [Data::integers(DType::INT32, keys.map(i128::from)).upload(engine)];
    let (key, mut exprs, mut wanted) = (Expr::stored(&table, 0), Vec::new(), Vec::new());
    for dtype in [DType::INT32, DType::INT64, DType::decimal128(0)] {
        let values = table_of(dtype, &[-1, 2, 2, 7]);
        exprs.push(key.map(Type::of_dtype(dtype), key.term().index_into(&values)));
        wanted.push(Data::integers(dtype, [7, 7, -1, 2, 2, 7, 7, 7, 7, 7]));
        exprs.push(key.map(Type::INT, key.term().to(Lane::of(dtype).unwrap()).search(&values)));
        wanted.push(Data::integers(DType::INT32, [0, 1, 1, 1, 3, 3, 3, 4, 4, 4]));
    }
    // The second is a NaN that a conversion would change.
    for (dtype, bits) in
        [(DType::FLOAT32, [1 << 31, 0x7F80_0001]), (DType::FLOAT64, [1 << 63, (0x7FF << 52) + 1])]
    {
        let floats = Data::new(dtype, bits.map(|bits| Value::from_bits(dtype, bits)));
        exprs.push(key.map(Type::of_dtype(dtype), key.term().index_into(&table_of(dtype, &bits))));
        wanted.push(floats.take(keys.iter().map(|&key| usize::from(key != 0))));
    }
    check_all(engine, &table, &exprs, &wanted);
}

fn table_of(dtype: DType, bits: &[i128]) -> Arc<Table> {
    let width = dtype.element().unwrap().width();
    let values = bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect();
    Arc::new(Table { dtype, values, offsets: Vec::new() })
}

/// A predicate is computed for each of a dictionary's values, but only a row can raise an error.
pub fn dictionaries(target: &Target, has_nulls: bool) {
    let (engine, rows) = (target.engine(), sized(9001, 301));
    // The first row has a value that no later one does. Two rows near the end fail, and the later
    // has the lower value.
    let length = |row| match rows - row {
        _ if row == 0 => 6,
        20 => 8,
        10 => 7,
        _ => row % 5,
    };
    let texts = Data {
        valid: has_nulls.then(|| (0..rows).map(|row| row % 7 != 3 || length(row) > 5).collect()),
        ..Data::new(
            DType::STRING,
            (0..rows).map(|row| Value::Text("é".repeat(length(row)).as_bytes().into())),
        )
    };
    let table = [texts, Data::integers(DType::INT32, (0..rows as i128).map(|row| row % 3))];
    let types = [Type::STRING, Type::INT];
    // The product overflows from a length of six on.
    let of_one = parse("((length(a) * 400000000) > 0) and (a like 'é_%')", &types);
    let of_both =
        parse("(b = 5) or ((length(concat(a, '')) * 400000000) > (b + 400000000))", &types);
    let plain = upload_all(engine, &table);
    let encoded = [succeed(engine.dictionary_encode(&plain[0]), "encoding"), plain[1].clone()];
    for (layout, columns) in [("plain", &plain[..]), ("encoded", &encoded)] {
        for (predicate, range) in [&of_one, &of_both].into_iter().flat_map(|of| {
            [0..rows, 1..rows, 1..rows - 20, rows - 19..rows, 1..4, 2..2].map(|range| (of, range))
        }) {
            let what = format!("{predicate} on {layout} rows {range:?}");
            let slice = |column| succeed(engine.slice(column, range.clone()), &what);
            let got = engine.filter_by(&columns.iter().map(slice).collect::<Vec<_>>(), predicate);
            if let Some(first) = range.clone().position(|row| length(row) > 5) {
                let error = got.expect_err(&what);
                assert_eq!(class_and_row(&error), Some(("ARITHMETIC_OVERFLOW", first)), "{what}");
                continue;
            }
            let kept = range.filter(|&row| length(row) > 1 && table[0].get(row).is_some());
            for (got, data) in succeed(got, &what).into_iter().zip(&table) {
                check(engine, Ok(got), &data.take(kept.clone()), None, &what);
            }
        }
    }
}

/// A field is null where its struct is, whatever is stored there. A list is passed on.
pub fn nested(target: &Target) {
    let engine = target.engine();
    let numbers = data(&Type::INT, "0 1 2147483647 N 4");
    let texts = data(&Type::STRING, r#""" "p" "q" "é" N"#);
    let structs = HostColumn::from_fields(5, vec![numbers.to_host(), texts.to_host()]);
    let lists = HostColumn::from_lists(&[0, 0, 1, 3, 3, 5], numbers.to_host());
    let table = [structs.with_validity(|row| row != 2), lists.with_validity(|row| row != 3)]
        .map(|host| engine.slice(&engine.upload(&host).unwrap(), 1..5).unwrap());
    let field = |name: &str, ty| Field { name: name.into(), ty };
    let fields = Type::of_fields(vec![field("n", Type::INT), field("t", Type::STRING)]).unwrap();
    let types = [fields, Type::of(&table[1])];
    let exprs =
        ["isnull(a)", "(a).n + 1", "concat((a).t, 'x')", "isnull(b)"].map(|of| parse(of, &types));
    let wanted = [
        data(&Type::BOOLEAN, "false true false false"),
        data(&Type::INT, "2 N N 5"),
        data(&Type::STRING, r#""px" N "éx" N"#),
        data(&Type::BOOLEAN, "false false true false"),
    ];
    check_all(engine, &table, &exprs, &wanted);

    let made = parse(
        "named_struct('list', b, 'inner', if((a).n > 1, a, named_struct('n', 9, 't', 'z')))",
        &types,
    );
    assert_eq!(made.ty().to_string(), "STRUCT<list: LIST, inner: STRUCT<n: INT32, t: STRING>>");
    let made = succeed(engine.evaluate(&table, &[made]), "making a struct").remove(0);
    let [list, inner] = &engine.children(&made).unwrap()[..] else { panic!("{made:?}") };
    let list = engine.download(list).unwrap();
    let lengths: Vec<_> = (0..4)
        .map(|row| list.element_rows(row).filter(|_| list.is_valid(row)).map(|of| of.len()))
        .collect();
    assert_eq!(lengths, [Some(1), Some(2), None, Some(2)]);
    let wanted = [data(&Type::INT, "9 9 9 4"), data(&Type::STRING, r#""z" "z" "z" N"#)];
    for (got, wanted) in engine.children(inner).unwrap().into_iter().zip(&wanted) {
        check(engine, Ok(got), wanted, None, "a chosen struct's field");
    }
}

pub fn deep_lists(target: &Target) {
    let engine = target.engine();
    let [offsets, one] = ["0 1", "7"].map(|words| data(&Type::INT, words).upload(engine));
    let table = [(2..MAX_DEPTH).fold(one, |inner, _| engine.make_list(&offsets, &inner).unwrap())];
    let in_structs = |count| {
        let wrap = |inner, _| Expr::make_struct(&[("a", inner)]).unwrap();
        engine.evaluate(&table, &[(0..count).fold(Expr::stored(&table, 0), wrap)])
    };
    succeed(in_structs(2), "at the limit");
    check_error(in_structs(3), "InvalidArgument", "nests 65 deep; the limit is 64", "past it");
}

/// A row's text is made only by the branch that it takes.
pub fn chosen_concatenations(target: &Target) {
    const ROWS: usize = 600;
    const BRANCHES: usize = 12;
    let (engine, long) = (&target.own_engine(|_| {}), "é".repeat(500));
    let texts = |of: &dyn Fn(usize) -> Option<String>| Data {
        valid: Some((0..ROWS).map(|row| of(row).is_some()).collect()),
        ..Data::new(
            DType::STRING,
            (0..ROWS).map(|row| Value::Text(of(row).unwrap_or_default().as_bytes().into())),
        )
    };
    let text = |row: usize| (row % 7 != 3).then(|| format!("{row}{long}"));
    let taken = |row: usize| row % (BRANCHES + 2);
    let table =
        [texts(&text), Data::integers(DType::INT32, (0..ROWS).map(|row| taken(row) as i128))];
    let table = upload_all(engine, &table);
    // Branches have one, two and three parts. The last has more than are chosen one by one.
    let ends = |at: usize| if at == BRANCHES { 20 } else { at % 3 };
    let branch = |rest, at| {
        format!("if(b = {at}, concat(a{}), {rest})", format!(", '{at}'").repeat(ends(at)))
    };
    for last in [BRANCHES - 1, BRANCHES] {
        let expr = parse(&(0..=last).fold("'none'".into(), branch), &[Type::STRING, Type::INT]);
        let wanted = texts(&|row| match taken(row) {
            at if at <= last => Some(text(row)? + &at.to_string().repeat(ends(at))),
            _ => Some("none".into()),
        });
        engine.memory().take_peak();
        let got = engine.evaluate(&table, &[expr]);
        let columns = engine.memory().take_peak() / (ROWS * long.len());
        assert!(columns < 6, "the peak is that of {columns} such columns");
        check(engine, got.map(|mut got| got.remove(0)), &wanted, None, last);
    }
}

/// A column may hold what no type of Spark's does.
pub fn beyond_spark(target: &Target) {
    let engine = target.engine();
    let (least, most) = (i128::from(i64::MIN), i128::from(u64::MAX));
    let table = [
        Data::integers(DType::decimal64(-2), [-199, 101, least]),
        Data::integers(DType::UINT64, [0, 1 << 63, most]),
    ];
    let (types, table) =
        (table.each_ref().map(|of| Type::of_dtype(of.dtype)), upload_all(engine, &table));
    let exprs = ["ceil(a)", "a + a", "try_cast(b as BIGINT)", "cast(b as DECIMAL(21,1))"];
    let wanted = [
        Data::integers(DType::decimal64(0), [-1, 2, least / 100]),
        Data::integers(DType::decimal128(-2), [-398, 202, 2 * least]),
        data(&Type::LONG, "0 N N"),
        Data::integers(DType::decimal128(-1), [0, 10 << 63, 10 * most]),
    ];
    check_all(engine, &table, &exprs.map(|of| parse(of, &types)), &wanted);
    let failure = |expr: Expr| engine.evaluate(&table, &[expr]);
    check_error(
        failure(parse("abs(a)", &types)),
        "Arithmetic",
        "abs(a) for row 2 does not fit",
        "the least decimal",
    );
    let declared = Expr::column(0, "price", &Type::decimal(3, 2).unwrap());
    check_error(
        failure(declared),
        "Arithmetic",
        "price for row 2 does not fit DECIMAL(3, 2)",
        "too many digits",
    );
}

pub fn bad_arguments(target: &Target) {
    let engine = target.engine();
    let table = upload_all(engine, &[data(&Type::INT, "1 2"), data(&Type::INT, "1")]);
    let (first, long) = (&table[..1], Expr::column(0, "a", &Type::LONG));
    let refused =
        |result: warpfold::Result<()>, text| check_error(result, "InvalidArgument", text, text);
    let evaluate =
        |table, expr: &Expr| engine.evaluate(table, std::slice::from_ref(expr)).map(drop);
    refused(evaluate(first, &long), "column 0 is INT32; the expression takes it for INT64");
    refused(evaluate(first, &Expr::column(1, "b", &Type::INT)), "column is 1");
    refused(evaluate(&table, &Expr::stored(&table, 0)), "rows");
    refused(
        engine.filter_by(first, &Expr::stored(first, 0)).map(drop),
        "is INT32; it must be BOOL8",
    );
    refused(Expr::integer(128, &Type::BYTE).map(drop), "128 does not fit INT8");
    refused(
        Expr::integer(-100, &Type::decimal(2, 1).unwrap()).map(drop),
        "-100 does not fit DECIMAL(2, 1)",
    );
    refused(Type::decimal(39, 0).map(drop), "DECIMAL(39, 0) is not a type");
    refused(Expr::coalesce(&[], &Mode::Ansi.into()).map(drop), "needs at least one value");
    refused(Zone::new(0, &[(10, 0), (5, 0)], false).map(drop), "must ascend");
    refused(Zone::new(19 * 3600, &[], false).map(drop), "within 18 hours");
    let filter = [[0, 0, 0, 1], [0, 0, 0, 3], [0, 0, 0, 1], [0; 4], [0; 4]].concat();
    assert!(long.might_be_in(&filter).is_ok());
    (0..filter.len())
        .for_each(|cut| refused(long.might_be_in(&filter[..cut]).map(drop), "not a Bloom filter"));
}

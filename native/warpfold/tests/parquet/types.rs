//! What stored values mean, and the types that they are read as.

use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use warpfold::expr::Type;
use warpfold::parquet::{Request, Typing};
use warpfold::{DType, Engine, Error, TypeId};

use crate::files::{Leaf, file, file_with, options};
use crate::handmade::{self, Page};
use crate::reading::{NAME, field, footer, refused, rows, rows_in_batches, rows_of, types};

const DAY: i64 = 86_400_000_000;

fn decimal(precision: i32, scale: i32) -> Type {
    Type::decimal(precision, scale).unwrap()
}

/// As Spark writes them.
fn int96(micros: &[i64]) -> Leaf {
    Leaf::of_bytes(micros.iter().map(|micros| {
        let julian = micros.wrapping_add(2_440_588 * DAY);
        [&(julian % DAY * 1000).to_le_bytes()[..], &((julian / DAY) as i32).to_le_bytes()].concat()
    }))
}

pub fn integers_and_decimals(engine: &Engine) {
    let integers = file(
        "required int32 a (UINT_8); required int32 b (UINT_16); required int32 c (UINT_32);
         required int64 d (UINT_64); required int32 e (INT_8); required int32 f (INT_16);",
        &[255, 65535, -1, 0, -128, -32768]
            .map(|it| if it == 0 { Leaf::of(&[-1_i64]) } else { Leaf::of(&[it]) }),
    );
    for (typing, expected) in [
        (Typing::Spark, "a: INT16, b: INT32, c: INT64, d: DECIMAL(20, 0), e: INT8, f: INT16"),
        (Typing::Cudf, "a: UINT8, b: UINT16, c: UINT32, d: UINT64, e: INT8, f: INT16"),
    ] {
        let fields = footer(&integers).unwrap().fields(typing);
        assert_eq!(types(&fields), expected);
        let found = rows_of(engine, &integers, &fields).unwrap();
        assert_eq!(found, ["255 65535 4294967295 18446744073709551615 -128 -32768"]);
    }

    let most = 10_i128.pow(38) - 1;
    let decimals = file(
        "required int32 a (DECIMAL(5,2)); required int64 b (DECIMAL(18,2));
         required fixed_len_byte_array(3) c (DECIMAL(5,2)); required binary d (DECIMAL(38,2));",
        &[
            Leaf::of(&[-50, 99_999]),
            Leaf::of(&[-50_i64, 7]),
            Leaf::of_bytes([[0xff, 0xff, 0xce], [0, 0x80, 0]]),
            Leaf::of_bytes([vec![0xce], [&[0, 0], &most.to_be_bytes()[..]].concat()]),
        ],
    );
    let cudf = footer(&decimals).unwrap().fields(Typing::Cudf);
    let stored =
        [DType::decimal32(-2), DType::decimal64(-2), DType::decimal32(-2), DType::decimal128(-2)];
    assert!(cudf.iter().map(|it| it.ty.dtype()).eq(stored));
    for found in [rows(engine, &decimals), rows_of(engine, &decimals, &cudf)] {
        assert_eq!(found.unwrap(), ["-50 -50 -50 -50".into(), format!("99999 7 32768 {most}")]);
    }
    let too_long = file("required int64 a (DECIMAL(10,0));", &[Leaf::of(&[10_i64.pow(10)])]);
    refused(rows(engine, &too_long), Error::File, &[NAME, "\"a\"", "10 digits"]);
}

pub fn times(engine: &Engine) {
    let ticks = || Leaf::of(&[-1_i64]);
    let units = file(
        "required int64 a (TIMESTAMP(MILLIS,true)); required int64 b (TIMESTAMP(MICROS,false));
         required int64 c (TIMESTAMP(NANOS,true)); required int64 d (TIMESTAMP(NANOS,false));
         required int64 e (TIME(MICROS,true)); required int32 f (DATE);",
        &[ticks(), ticks(), ticks(), ticks(), ticks(), Leaf::of(&[-1])],
    );
    let fields = footer(&units).unwrap().fields(Typing::Spark);
    assert!(fields.iter().map(|it| it.ty.is_zoned()).eq([true, false, true, false, false, false]));
    assert_eq!(rows(engine, &units).unwrap(), ["-1000 -1 -1 -1 -1 -1"]);
    let far = file("required int64 a (TIMESTAMP_MILLIS);", &[Leaf::of(&[i64::MAX])]);
    refused(rows(engine, &far), Error::Arithmetic, &[NAME, "does not fit"]);

    let old = file("required int96 a;", &[int96(&[9_100_000_000_000_000_000, -1])]);
    assert_eq!(rows(engine, &old).unwrap(), ["9100000000000000000", "-1"]);
    let nanos = footer(&old).unwrap().fields(Typing::Cudf);
    assert_eq!(nanos[0].ty.dtype().id(), TypeId::TimestampNanoseconds);
    refused(rows_of(engine, &old, &nanos), Error::Arithmetic, &["TIMESTAMP_NANOSECONDS"]);
}

pub fn the_hybrid_calendar(engine: &Engine) {
    // 1200-03-01, in the Julian calendar and in the Gregorian.
    let (julian, gregorian) = (-281_170_i64, -281_177_i64);
    let read = |properties: &[(&str, &str)]| {
        let pair = |(key, value): &(_, &str)| {
            KeyValue::new(format!("org.apache.spark.{key}"), value.to_string())
        };
        let micros = [julian * DAY + 5, 5];
        let file = file_with(
            "required int32 a (DATE); required int64 b (TIMESTAMP_MICROS); required int96 c;",
            options().set_key_value_metadata(Some(properties.iter().map(pair).collect())),
            &[&[Leaf::of(&[julian as i32, 5]), Leaf::of(&micros), int96(&micros)]],
        );
        rows(engine, &file)
    };
    let (legacy, legacy_int96) = (("legacyDateTime", ""), ("legacyINT96", ""));
    for (properties, day, int96_day) in [
        (&[][..], julian, julian),
        (&[("version", "4.3.0")], julian, julian),
        (&[("version", "2.4.8")], gregorian, gregorian),
        (&[("version", "3.0.1")], julian, gregorian),
        (&[("version", "4.3.0"), legacy, ("timeZone", "UTC")], gregorian, julian),
        (&[("version", "4.3.0"), legacy_int96], julian, gregorian),
    ] {
        let first = format!("{day} {} {}", day * DAY + 5, int96_day * DAY + 5);
        assert_eq!(read(properties).unwrap(), [&first, "5 5 5"], "{properties:?}");
    }
    let elsewhere = read(&[("version", "4.3.0"), legacy, ("timeZone", "Asia/Tokyo")]);
    refused(elsewhere, Error::Unsupported, &[NAME, "\"b\"", "Asia/Tokyo"]);
}

pub fn narrow_types_widen_and_missing_ones_are_null(engine: &Engine) {
    let file = file(
        "required int32 i; required float f; required int32 d (DECIMAL(5,2)); required int32 t (DATE);",
        &[Leaf::of(&[-7]), Leaf::of(&[0.5_f32]), Leaf::of(&[-7]), Leaf::of(&[2])],
    );
    let pair = Type::of_fields(vec![field("x", Type::STRING)]).unwrap();
    for (name, ty, expected) in [
        ("i", Type::LONG, "-7"),
        ("i", Type::DOUBLE, "-7"),
        ("i", decimal(12, 2), "-700"),
        ("f", Type::DOUBLE, "0.5"),
        ("d", decimal(30, 4), "-700"),
        ("t", Type::TIMESTAMP_NTZ, "172800000000"),
        ("gone", Type::STRING, "null"),
        ("gone", decimal(38, 0), "null"),
        ("gone", Type::list_of(pair.clone()).unwrap(), "null"),
        ("gone", pair.clone(), "null"),
    ] {
        assert_eq!(rows_of(engine, &file, &[field(name, ty)]).unwrap(), [expected]);
    }
    let narrower =
        [("i", Type::SHORT), ("i", Type::FLOAT), ("d", decimal(5, 3)), ("d", decimal(9, 1))];
    for (name, ty) in
        narrower.into_iter().chain([("i", Type::STRING), ("i", pair), ("t", Type::TIMESTAMP)])
    {
        let wanted = ty.to_string();
        refused(rows_of(engine, &file, &[field(name, ty)]), Error::File, &[NAME, &wanted]);
    }
}

pub fn names_match_in_any_case(engine: &Engine) {
    let leaves = [1, 2, 3].map(|value| Leaf::of(&[value]));
    let file = file("required int32 qty; required int32 QTY; required int32 n;", &leaves);
    let read = |name, case_sensitive| {
        let request = Request { case_sensitive, ..Request::new(vec![field(name, Type::INT)]) };
        rows_in_batches(engine, &file, &request, 1)
    };
    assert_eq!(read("N", false).unwrap(), ["3"]);
    assert_eq!(read("N", true).unwrap(), ["null"]);
    assert_eq!(read("QTY", true).unwrap(), ["2"]);
    refused(read("qty", false), Error::File, &[NAME, "\"qty\" and \"QTY\""]);
}

pub fn what_we_lack_is_refused_only_if_read(engine: &Engine) {
    let file = file(
        "required group m (MAP) { repeated group key_value { required int32 key; } }
         required fixed_len_byte_array(2) h (FLOAT16); required binary d (DECIMAL(40,0));
         required int32 n;",
        &[Leaf::of(&[1]).levels(&[0], &[1]), Leaf::of(&[1_u16]), Leaf::of(&[1_u8]), Leaf::of(&[4])],
    );
    let fields = footer(&file).unwrap().fields(Typing::Spark);
    assert_eq!(rows_of(engine, &file, &fields[3..]).unwrap(), ["4"]);
    for (at, what) in ["a map", "FLOAT16", "DECIMAL(40, 0)"].into_iter().enumerate() {
        refused(rows_of(engine, &file, &fields[at..=at]), Error::Unsupported, &[NAME, what]);
    }

    let (brotli, pages) = (Compression::BROTLI(Default::default()), [Page::plain(1, &[0; 4])]);
    let file = handmade::file("required int32 a;", 1, brotli, &pages);
    refused(rows(engine, &file), Error::Unsupported, &[NAME, "\"a\"", "Brotli"]);
    assert_eq!(rows_of(engine, &file, &[field("b", Type::INT)]).unwrap(), ["null"]);

    let encrypted = [&file[..file.len() - 1], b"E"].concat();
    refused(footer(&encrypted), Error::Unsupported, &[NAME, "encryption"]);
    let marked = handmade::file_with("required int32 a;", 1, &pages, |it| {
        it.set_column_index_length(Some(0x3b))
    });
    let one_column = handmade::patched(&marked, &[0x45, 0x76], &[0x5c, 0x1c, 0, 0]);
    assert_eq!(footer(&one_column).unwrap().rows(), 1);
    refused(rows(engine, &one_column), Error::Unsupported, &[NAME, "\"a\"", "encryption"]);
}

//! Every way of storing flat values.

use fastrand::Rng;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::WriterVersion;
use warpfold::parquet::Request;
use warpfold::{Aggregation, Engine, GroupBy, GroupByOptions, NullPolicy};

use crate::files::{Leaf, file_with, small_pages};
use crate::handmade::{self, BIT_PACKED, Page, RLE_DICTIONARY};
use crate::reading::{batches, everything, rows, rows_in_batches, show};

/// A physical type, with a random value of it and how that is shown.
type Maker = fn(&mut Rng) -> (Vec<u8>, String);

fn number<T: bytemuck::Pod + ToString>(value: T) -> (Vec<u8>, String) {
    (bytemuck::bytes_of(&value).into(), value.to_string())
}

fn text(rng: &mut Rng, len: usize) -> (Vec<u8>, String) {
    let text: String = (0..len).map(|_| rng.char('a'..='c')).collect();
    (text.clone().into(), format!("'{text}'"))
}

pub fn forms() -> Vec<(&'static str, Maker, Encoding)> {
    use Encoding::*;
    let integers = [PLAIN, RLE_DICTIONARY, DELTA_BINARY_PACKED, BYTE_STREAM_SPLIT];
    let floats = [PLAIN, RLE_DICTIONARY, BYTE_STREAM_SPLIT, ALP];
    let types: [(_, Maker, &[_]); 7] = [
        ("boolean", |rng| number(rng.u8(..2)), &[PLAIN, RLE]),
        ("int32", |rng| number(rng.i32(..) >> rng.u32(..32)), &integers),
        ("int64", |rng| number(rng.i64(..) >> rng.u32(..64)), &integers),
        ("float", |rng| number(rng.i16(..) as f32 / 100.0), &floats),
        ("double", |rng| number(rng.i32(..) as f64 / rng.u8(..11) as f64), &floats),
        (
            "binary",
            |rng| {
                let len = rng.usize(..9);
                text(rng, len)
            },
            &[PLAIN, RLE_DICTIONARY, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
        ),
        (
            "fixed_len_byte_array(5)",
            |rng| text(rng, 5),
            &[PLAIN, RLE_DICTIONARY, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT],
        ),
    ];
    types.iter().flat_map(|&(ty, make, all)| all.iter().map(move |&it| (ty, make, it))).collect()
}

pub fn codecs() -> [Compression; 6] {
    use Compression::*;
    [UNCOMPRESSED, SNAPPY, GZIP(Default::default()), ZSTD(Default::default()), LZ4, LZ4_RAW]
}

/// A required and an optional column, with runs of values and of nulls, and the rows that it has.
/// A dictionary fills up on the way, so the later pages are plain.
pub fn sample(
    rng: &mut Rng,
    (ty, make, encoding): (&str, Maker, Encoding),
    codec: Compression,
    version: WriterVersion,
    rows: usize,
) -> (Vec<u8>, Vec<String>) {
    let mut values = vec![make(rng)];
    for row in 1..rows {
        let repeats = row / 20 % 3 == 1 || (row < rows / 2 && rng.bool());
        values.push(if repeats { values[row - 1].clone() } else { make(rng) });
    }
    let is_valid: Vec<_> = (0..rows).map(|row| [rng.bool(), true, false][row * 3 / rows]).collect();
    let pairs = || values.iter().zip(&is_valid);
    let optional: Vec<_> = pairs().map(|(it, valid)| valid.then(|| it.0.clone())).collect();
    let leaves = [Leaf::of_bytes(values.iter().map(|it| &it.0)), Leaf::optional(&optional)];
    let options = small_pages(rows / 4).set_compression(codec).set_writer_version(version);
    let options = match encoding {
        Encoding::RLE_DICTIONARY => options.set_dictionary_page_size_limit(rows),
        other => options.set_dictionary_enabled(false).set_encoding(other),
    };
    let shown =
        pairs().map(|((_, it), &valid)| format!("{it} {}", if valid { it } else { "null" }));
    (file_with(&format!("required {ty} a; optional {ty} b;"), options, &[&leaves]), shown.collect())
}

pub const VERSIONS: [WriterVersion; 2] = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0];

pub fn every_encoding_codec_and_page_version(engine: &Engine) {
    let rng = &mut Rng::with_seed(1);
    for form in forms() {
        for (codec, version) in codecs().into_iter().flat_map(|it| VERSIONS.map(|of| (it, of))) {
            let (file, expected) = sample(rng, form, codec, version, 1300);
            let what = format!("{} {} {codec} {version:?}", form.0, form.2);
            for (batch_rows, fetch_bytes) in [(2000, 1 << 20), (rng.usize(50..400), 0)] {
                let request = Request { fetch_bytes, ..everything(&file).unwrap() };
                let found = rows_in_batches(engine, &file, &request, batch_rows);
                assert!(found.expect(&what) == expected, "{what}, {batch_rows} at a time");
            }
        }
    }
}

pub fn dictionaries_are_distinct_and_ascending(engine: &Engine) {
    let entries = b"\x01\0\0\0z\x01\0\0\0\xe9\x01\0\0\0a\x01\0\0\0z";
    let pages = [
        Page { is_dictionary: true, ..Page::plain(4, entries) },
        // Eight rows have a value and the ninth is null; then the indices 0 to 3, twice.
        Page {
            encoding: RLE_DICTIONARY,
            ..Page::plain(9, &[4, 0, 0, 0, 16, 1, 2, 0, 2, 3, 0xe4, 0xe4])
        },
    ];
    let file = handmade::file("optional binary s;", 9, Compression::UNCOMPRESSED, &pages);
    for dictionaries in [true, false] {
        let request = Request { dictionaries, ..everything(&file).unwrap() };
        let table = batches(engine, &file, &request, 9).unwrap().0.remove(0).columns;
        assert_eq!(table[0].is_dictionary(), dictionaries);
        let counts = GroupBy {
            keys: vec![0],
            aggregations: vec![(0, Aggregation::count(NullPolicy::Exclude))],
            options: GroupByOptions {
                sorted_output: true,
                ignore_null_keys: true,
                ..Default::default()
            },
        };
        let counts = engine.group_by(&table, &counts).unwrap().columns;
        assert_eq!(show(engine, &counts), ["'a' 2", "'z' 4", r"'\xe9' 2"]);
    }
}

pub fn forms_that_only_other_writers_make(engine: &Engine) {
    let levels = Page {
        level_encoding: BIT_PACKED,
        ..Page::plain(3, &[0b1010_0000, 7, 0, 0, 0, 8, 0, 0, 0])
    };
    let checked = Page { checksum: Some(crc32fast::hash(&levels.body)), ..levels };
    let pages = [Page::plain(0, &[]), checked];
    let file = handmade::file("optional int32 a;", 3, Compression::UNCOMPRESSED, &pages);
    assert_eq!(rows(engine, &file).unwrap(), ["7", "null", "8"]);

    let plain = [Page::plain(1, &[9, 0, 0, 0])];
    let no_dictionary = handmade::file_with("required int32 a;", 1, &plain, |chunk| {
        chunk.set_dictionary_page_offset(Some(0)).set_bloom_filter_length(Some(0x3b))
    });
    // A list of structs, where the format now has the length of a Bloom filter.
    let own_field = handmade::patched(&no_dictionary, &[0x45, 0x76], &[0x49, 0x1c, 0x15, 2, 0]);
    for file in [no_dictionary, own_field] {
        assert_eq!(rows(engine, &file).unwrap(), ["9"]);
    }

    let block = [0x40, 9, 0, 0, 0];
    let frame =
        [&[4, 0x22, 0x4d, 0x18, 0x60, 0x40, 0x82, 5, 0, 0, 0], &block[..], &[0; 4]].concat();
    let two_blocks = [0, 0, 0, 4, 0, 0, 0, 3, 0x20, 9, 0, 0, 0, 0, 3, 0x20, 0, 0];
    for body in [&block[..], &frame, &two_blocks] {
        let pages = [Page { size: 4, ..Page::plain(1, body) }];
        let file = handmade::file("required int32 a;", 1, Compression::LZ4, &pages);
        assert_eq!(rows(engine, &file).unwrap(), ["9"]);
    }
}

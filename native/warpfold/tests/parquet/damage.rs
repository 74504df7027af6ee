//! Files that are cut, mutated or lying.

use fastrand::Rng;
use parquet::basic::Compression;
use warpfold::parquet::Request;
use warpfold::{BackendKind, Engine, Error};

use crate::encodings::{self, VERSIONS, codecs, forms};
use crate::handmade::{self, Page, RLE_DICTIONARY};
use crate::reading::{NAME, everything, footer, refused, rows, rows_in_batches};
use crate::{nested, pruning};

pub fn files_that_are_not_parquet(engine: &Engine) {
    let file = nested::sample(0, 1);
    for len in 0..file.len() {
        refused(footer(&file[..len]), Error::File, &[NAME]);
    }
    let long_footer = [&file[..file.len() - 8], &[0xff; 4], b"PAR1"].concat();
    refused(footer(&long_footer), Error::File, &[NAME, "claims 4294967295"]);
    let long_list =
        handmade::with_footer(b"PAR1", &[0x15, 2, 0x19, 0xfc, 0xff, 0xff, 0xff, 0xff, 7, 0]);
    refused(footer(&long_list), Error::File, &[NAME, "cut short"]);

    // A schema of 100,000 groups, each the only child of the one before.
    let groups = [0x35, 0, 0x18, 0, 0x15, 2, 0].repeat(100_000);
    let deep = [&[0x15, 2, 0x19, 0xfc, 0xa0, 0x8d, 6], &groups[..], &[0]].concat();
    refused(footer(&handmade::with_footer(b"PAR1", &deep)), Error::Unsupported, &[NAME, "nests"]);
    let deep = format!("{} required int32 a; {}", "required group g {".repeat(65), "}".repeat(65));
    let deep = handmade::file(&deep, 1, Compression::UNCOMPRESSED, &[Page::plain(1, &[0; 4])]);
    refused(rows(engine, &deep), Error::Unsupported, &[NAME, "64 levels"]);
}

pub fn false_claims_are_refused_before_allocating(engine: &Engine) {
    let (int, one) = ("required int32 a;", Page::plain(1, &[0; 4]));
    let check = |file: Vec<u8>, words: &str| {
        engine.memory().take_peak();
        refused(rows(engine, &file), Error::File, &[NAME, words]);
        assert!(engine.memory().take_peak() < 1 << 20, "{words}");
    };
    let plain = |field, pages: &[Page]| handmade::file(field, 1, Compression::UNCOMPRESSED, pages);
    check(plain(int, &[Page { checksum: Some(1), ..one.clone() }]), "checksum");
    check(plain(int, &[Page { stored: i32::MAX, ..one.clone() }]), "claims 2147483647 bytes");
    check(plain(int, &[Page { values: i32::MAX, ..one.clone() }]), "claims 2147483647 values");
    check(plain(int, &[Page { size: -1, ..one.clone() }]), "malformed");
    check(plain("required binary a;", &[Page::plain(1, &[0xff; 4])]), "ends before");
    check(
        plain("required fixed_len_byte_array(2000000000) a;", std::slice::from_ref(&one)),
        "ends before",
    );

    let dictionary = Page { is_dictionary: true, ..one.clone() };
    let index = |body: &[u8]| Page { encoding: RLE_DICTIONARY, ..Page::plain(1, body) };
    check(plain(int, &[Page { values: i32::MAX, ..dictionary.clone() }]), "dictionary claims");
    check(plain(int, &[dictionary.clone(), index(&[1, 2, 1])]), "index is 1");
    check(plain(int, &[dictionary, index(&[33, 2, 0])]), "33 bits");
    check(plain(int, &[index(&[1, 2, 0])]), "dictionary is missing");

    let pages = std::slice::from_ref(&one);
    check(
        handmade::file_with(int, 1, pages, |it| it.set_total_compressed_size(1 << 40)),
        "data ends",
    );
    check(handmade::file_with(int, 1, pages, |it| it.set_data_page_offset(1 << 40)), "data ends");
    check(handmade::file_with(int, 1 << 40, pages, |it| it.set_num_values(1)), "1 values in");
    check(handmade::file_with(int, 1 << 31, pages, |it| it), "cut short");
    refused(
        footer(&handmade::file_with(int, 1 << 40, pages, |it| it)),
        Error::File,
        &[NAME, "bytes"],
    );

    // Each is four zeros, compressed.
    let gzip = [
        31, 139, 8, 0, 0, 0, 0, 0, 0, 3, 1, 4, 0, 251, 255, 0, 0, 0, 0, 28, 223, 68, 33, 4, 0, 0, 0,
    ];
    let zstd = [0x28, 0xb5, 0x2f, 0xfd, 0x20, 4, 0x21, 0, 0, 0, 0, 0, 0];
    let lz4 = [0x40, 0, 0, 0, 0];
    let bodies = [&[0; 4][..], &[4, 12, 0, 0, 0, 0], &gzip, &zstd, &lz4, &lz4];
    for (codec, body) in codecs().into_iter().zip(bodies) {
        let file = |size| handmade::file(int, 1, codec, &[Page { size, ..Page::plain(1, body) }]);
        assert_eq!(rows(engine, &file(4)).unwrap(), ["0"], "{codec}");
        for size in [3, 5, i32::MAX] {
            check(file(size), "does not decompress");
        }
    }
    let boasting = Page { size: i32::MAX, ..Page::plain(1, &[0xff, 0xff, 0xff, 0xff, 7, 0, 0]) };
    check(handmade::file(int, 1, Compression::SNAPPY, &[boasting]), "does not decompress");
}

/// Each file is read, or refused by name: never a panic, and never much memory.
pub fn mutated_files(engine: &Engine) {
    let rng = &mut Rng::with_seed(3);
    let mut files = vec![nested::sample(0, 6), nested::sample(1, 6), pruning::sample()];
    for (at, form) in forms().into_iter().enumerate() {
        for codec in [Compression::UNCOMPRESSED, codecs()[1 + at % 5]] {
            files.push(encodings::sample(rng, form, codec, VERSIONS[rng.clone().usize(..2)], 80).0);
        }
    }
    let rounds = if engine.backend() == BackendKind::Cpu { 30_000 } else { 1_000 };
    let (mut read, mut refusals) = (0, 0);
    for round in 0..rounds {
        let which = if rng.u8(..4) == 0 { rng.usize(..3) } else { rng.usize(..files.len()) };
        let mut file = files[which].clone();
        for _ in 0..rng.usize(1..4) {
            // In a long file, half of the changes go to the footer and the indexes.
            let first = if rng.bool() { 0 } else { file.len().saturating_sub(12_000) };
            let at = rng.usize(first..file.len() - 4);
            match rng.u8(..4) {
                0 => file[at] ^= 1 << rng.u8(..8),
                1 => file[at] = rng.u8(..),
                2 => file[at] = file[at].wrapping_add(rng.u8(..5)).wrapping_sub(2),
                _ => file[at..at + 4].fill([0, 0xff][rng.usize(..2)]),
            }
        }
        let outcome = everything(&file).and_then(|mut request| {
            if which == 2 && request.fields.len() >= 2 {
                request.filter = pruning::random_filter(rng, 1);
            }
            let request = Request { fetch_bytes: rng.usize(..4000), ..request };
            rows_in_batches(engine, &file, &request, rng.usize(20..200))
        });
        match outcome {
            Ok(_) => read += 1,
            Err(Error::File(text) | Error::Unsupported(text) | Error::Arithmetic(text)) => {
                assert!(text.starts_with(NAME), "round {round}: {text}");
                refusals += 1;
            }
            Err(other) => panic!("round {round}: {other:?}"),
        }
        assert!(engine.memory().take_peak() < 8 << 20, "round {round}");
    }
    assert!(read > rounds / 10 && refusals > rounds / 10, "{read} read, {refusals} refused");
}

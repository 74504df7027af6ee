//! Import and export.

use fastrand::Rng;
use warpfold::{Column, DType, Engine, Error, HostColumn, MAX_ROWS, Part, Result, Shape};

use crate::support::{Data, Target, check, check_error, sized, succeed};

const PARTS: [Part; 3] = [Part::Values, Part::Offsets, Part::Validity];

/// Imports buffers indexed by [`Part`], and checks that chunks come aligned and in order.
fn import(engine: &Engine, shape: Shape, parts: &[Vec<u8>; 3]) -> Result<Column> {
    let mut next = [0; 3];
    engine.import(shape, &mut |part, at, chunk| {
        assert_eq!(at, next[part as usize], "the offset of a chunk of {part:?}");
        assert_eq!((at % 16, chunk.as_ptr().addr() % 16), (0, 0), "the alignment of {part:?}");
        chunk.copy_from_slice(&parts[part as usize][at..at + chunk.len()]);
        next[part as usize] += chunk.len();
        Ok(())
    })
}

fn round_trip(engine: &Engine, shape: Shape, offsets: &[i32]) {
    let mut parts = PARTS.map(|part| vec![0; shape.bytes(part)]);
    parts.iter_mut().for_each(|part| Rng::with_seed(0).fill(part));
    parts[Part::Offsets as usize] = bytemuck::cast_slice(offsets).to_vec();
    let column = succeed(import(engine, shape, &parts), format_args!("importing {shape:?}"));

    let mut got = PARTS.map(|_| Vec::new());
    let exported = engine.export(&column, &mut |part, at, chunk| {
        assert_eq!(at, got[part as usize].len(), "the offset of a chunk of {part:?}");
        got[part as usize].extend_from_slice(chunk);
        Ok(())
    });
    succeed(exported, format_args!("exporting {shape:?}"));
    for (part, (got, wanted)) in PARTS.iter().zip(got.iter().zip(&parts)) {
        assert_eq!(got.len(), wanted.len(), "the bytes in {part:?} of {shape:?}");
        let first_wrong = got.iter().zip(wanted).position(|(got, wanted)| got != wanted);
        assert_eq!(first_wrong, None, "the first wrong byte in {part:?} of {shape:?}");
    }
    let nulls: u32 = parts[Part::Validity as usize].iter().map(|byte| byte.count_zeros()).sum();
    assert_eq!(engine.null_count(&column), Ok(nulls as usize), "the nulls of {shape:?}");
}

pub fn large_values(target: &Target) {
    for (dtype, rows) in [(DType::INT8, 21_000_008), (DType::decimal128(0), sized(4_500_008, 8))] {
        round_trip(target.engine(), Shape { dtype, rows, string_bytes: 0, nullable: true }, &[]);
    }
}

fn strings(offsets: &[i32], string_bytes: usize) -> Shape {
    Shape { dtype: DType::STRING, rows: offsets.len() - 1, string_bytes, nullable: false }
}

/// Over 20 MB of offsets, and of bytes.
fn many_offsets() -> Vec<i32> {
    (0..=sized(5_300_000, 10_000)).map(|row| row * 4 + row % 3).collect()
}

pub fn large_strings(target: &Target) {
    let offsets = many_offsets();
    round_trip(target.engine(), strings(&offsets, offsets[offsets.len() - 1] as usize), &offsets);
}

pub fn malformed_offsets(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let refuse = |offsets: &[i32], bytes: usize, text: &str| {
        let parts = [vec![0; bytes], bytemuck::cast_slice(offsets).to_vec(), Vec::new()];
        check_error(import(engine, strings(offsets, bytes), &parts), "InvalidArgument", text, text);
        assert_eq!(engine.memory().live_bytes(), 0, "live bytes after {text:?}");
    };
    refuse(&[1, 2], 2, "offset 0 is 1");
    refuse(&[0, 3, 2, 4], 4, "offset 2 is 2");
    refuse(&[0, -1, 4], 4, "offset 1 is -1");
    refuse(&[0, 5], 4, "offset is 5");
    refuse(&[0, 3], 4, "offset is 3");
    // A power of two is likely to start a chunk, where the offset before it is out of sight.
    let mut offsets = many_offsets();
    let (at, bytes) = (1 << offsets.len().ilog2(), offsets[offsets.len() - 1] as usize);
    offsets[at] = offsets[at - 1] - 1;
    refuse(&offsets, bytes, &format!("offset {at} is"));

    let too_long =
        Shape { dtype: DType::INT8, rows: MAX_ROWS + 1, string_bytes: 0, nullable: false };
    check_error(engine.import(too_long, &mut |_, _, _| Ok(())), "SizeOverflow", "rows", "import");
}

pub fn booleans(target: &Target) {
    let got = target.engine().upload(&HostColumn::from_values(DType::BOOL8, &[0_u8, 1, 2, 255]));
    check(target.engine(), got, &Data::integers(DType::BOOL8, [0, 1, 1, 1]), None, "BOOL8 bytes");
}

pub fn failing_callbacks(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let failure = Error::Internal("the caller gave up".into());
    let shape = Shape { dtype: DType::INT64, rows: 1000, string_bytes: 0, nullable: true };
    let fail_on_mask = |part| if part == Part::Validity { Err(failure.clone()) } else { Ok(()) };
    assert_eq!(
        engine.import(shape, &mut |part, _, _| fail_on_mask(part)).err(),
        Some(failure.clone())
    );
    assert_eq!(engine.memory().live_bytes(), 0);

    let data = Data { valid: Some(vec![true, false, true]), ..Data::integers(DType::INT64, 1..4) };
    let column = data.upload(engine);
    assert_eq!(engine.export(&column, &mut |part, _, _| fail_on_mask(part)), Err(failure.clone()));
    check(engine, Ok(column), &data, None, "after a failed export");
}

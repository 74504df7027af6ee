//! Long pages and many of them, which the GPU decodes by itself.

use fastrand::Rng;
use parquet::basic::{Compression, Encoding};
use warpfold::parquet::{Dataset, Request, Typing};
use warpfold::{BackendKind, Engine, Error};

use crate::encodings::VERSIONS;
use crate::files::{Leaf, file_with, small_pages};
use crate::handmade::{self, Page};
use crate::reading::{NAME, batches, everything, rows_in_batches, show};

/// A field's type, with the stored form of a number and how that is shown.
type Kind = (&'static str, fn(i32) -> (Vec<u8>, String));

fn text(text: String) -> (Vec<u8>, String) {
    (text.clone().into(), format!("'{text}'"))
}

const KINDS: [Kind; 12] = [
    ("boolean #", |it| (vec![it as u8 & 1], (it & 1).to_string())),
    ("int32 #", |it| (it.to_le_bytes().into(), it.to_string())),
    ("int32 # (INT_8)", |it| (i32::from(it as i8).to_le_bytes().into(), (it as i8).to_string())),
    ("int32 # (UINT_32)", |it| (it.to_le_bytes().into(), (it as u32).to_string())),
    ("int64 # (DECIMAL(15, 2))", |it| (i64::from(it).to_le_bytes().into(), it.to_string())),
    ("int64 # (TIMESTAMP_MILLIS)", |it| {
        (i64::from(it).to_le_bytes().into(), (i64::from(it) * 1000).to_string())
    }),
    ("fixed_len_byte_array(11) # (DECIMAL(25, 0))", |it| {
        let value = i128::from(it) << 40;
        (value.to_be_bytes()[5..].into(), value.to_string())
    }),
    ("int96 #", |it| {
        let (days, nanos) = (it >> 16, i64::from(it as u16) * 999);
        let micros = i64::from(days) * 86_400_000_000 + nanos / 1000;
        ([&nanos.to_le_bytes()[..], &(days + 2_440_588).to_le_bytes()].concat(), micros.to_string())
    }),
    ("double #", |it| (f64::from(it).to_le_bytes().into(), it.to_string())),
    ("binary #", |it| text(format!("id{:010}", it as u32))),
    ("binary #", |it| text(format!("{it:x}").repeat(it as usize % 7))),
    ("binary #", |it| text("ab".repeat(if it % 211 == 0 { 1500 } else { it as usize % 3 }))),
];

/// Stretches of repeated, few or many values, and of no, some or only nulls.
fn numbers(rng: &mut Rng, rows: usize, most: i32, has_nulls: bool) -> Vec<Option<i32>> {
    let mut numbers = Vec::new();
    while numbers.len() < rows {
        let (first, spread) = (rng.i32(-most..most), [1, 3, most][rng.usize(..3)]);
        let nulls = if has_nulls { [0.0, 0.0, 0.3, 1.0][rng.usize(..4)] } else { 0.0 };
        let len = 1 + (rng.usize(..3000) >> rng.u32(..10));
        let number = |_| (rng.f64() >= nulls).then(|| first / spread + rng.i32(..) % spread);
        numbers.extend((0..len).map(number));
    }
    numbers.truncate(rows);
    numbers
}

/// A few columns in row groups of these sizes, and their rows.
fn sample(rng: &mut Rng, kinds: &[Kind], group_rows: &[usize]) -> (Vec<u8>, Vec<String>) {
    let (mut schema, mut groups) = (String::new(), vec![Vec::new(); group_rows.len()]);
    let mut shown = vec![Vec::new(); group_rows.iter().sum()];
    for (at, (ty, make)) in kinds.iter().enumerate() {
        let (is_optional, most) = (rng.bool(), [2, 50, 3000, 1 << 29][rng.usize(..4)]);
        let repetition = if is_optional { "optional" } else { "required" };
        schema += &format!("{repetition} {};", ty.replace('#', &format!("c{at}")));
        let mut rows = shown.iter_mut();
        for (leaves, &count) in groups.iter_mut().zip(group_rows) {
            let values = numbers(rng, count, most, is_optional).into_iter().map(|number| {
                let (stored, text) = number.map(make).unzip();
                rows.next().unwrap().push(text.unwrap_or("null".into()));
                stored
            });
            leaves.push(Leaf::optional(&values.collect::<Vec<_>>()));
        }
    }
    let codecs = [Compression::SNAPPY, Compression::UNCOMPRESSED, Compression::LZ4_RAW];
    let page_rows = group_rows[0] / [1, 3, 20][rng.usize(..3)] + 1;
    let options = small_pages(page_rows)
        .set_compression(codecs[rng.usize(..8).saturating_sub(5)])
        .set_writer_version(VERSIONS[rng.usize(..2)])
        .set_encoding(Encoding::PLAIN)
        .set_dictionary_enabled(rng.u8(..3) > 0)
        .set_dictionary_page_size_limit([2000, 1 << 20][rng.usize(..2)]);
    let groups: Vec<_> = groups.iter().map(Vec::as_slice).collect();
    (file_with(&schema, options, &groups), shown.iter().map(|row| row.join(" ")).collect())
}

fn is_gpu(engine: &Engine) -> bool {
    engine.backend() == BackendKind::Gpu
}

pub fn many_pages_at_once(engine: &Engine) {
    let rng = &mut Rng::with_seed(5);
    for round in 0..if is_gpu(engine) { 150 } else { 24 } {
        let kinds = [KINDS[round % KINDS.len()], KINDS[rng.usize(..KINDS.len())]];
        let groups = [rng.usize(1..40_000), rng.usize(1..40), rng.usize(1..10_000)];
        let (file, expected) = sample(rng, &kinds, &groups);
        let dataset = Dataset::of_bytes(file.into()).unwrap();
        let request = Request::new(dataset.fields(Typing::Spark));
        let table = engine.read_parquet(&dataset, &request).unwrap();
        assert!(show(engine, &table.columns) == expected, "round {round}");
        let chunks = if is_gpu(engine) { kinds.len() * groups.len() } else { 0 };
        assert_eq!(table.device_chunks, chunks, "round {round}");
    }
}

/// Random elements of each form, and the bytes that they stand for. Unless it `reaches_back`, no
/// copy starts before the last multiple of 64 KB.
fn snappy(rng: &mut Rng, size: usize, reaches_back: bool) -> (Vec<u8>, Vec<u8>) {
    let mut stream = vec![size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8];
    let (mut bytes, mut first) = (Vec::<u8>::new(), 0);
    let longest = [4, 70, 150_000][rng.usize(..3)];
    while bytes.len() < size {
        let (written, left) = (bytes.len(), size - bytes.len());
        if rng.u8(..4) == 0 || written == first {
            let len = left.min(1 + (rng.usize(..longest) >> rng.u32(..18)));
            let extra = rng.usize((len.ilog2() as usize / 8 + usize::from(len > 60))..=4);
            stream.push(4 * if extra == 0 { len - 1 } else { 59 + extra } as u8);
            stream.extend(&(len - 1).to_le_bytes()[..extra]);
            bytes.extend((0..len).map(|_| rng.u8(..)));
            stream.extend(&bytes[written..]);
        } else {
            let offset = 1 + (rng.usize(..written - first) >> rng.u32(..17));
            let len = left.min(1 + (rng.usize(..64) >> rng.u32(..4)));
            let (tag, extra) = match rng.u8(..8) {
                1.. if (4..12).contains(&len) && offset < 2048 => {
                    (1 | (len - 4) << 2 | (offset >> 8) << 5, 1)
                }
                1.. if offset < 1 << 16 => (2 | (len - 1) << 2, 2),
                _ => (3 | (len - 1) << 2, 4),
            };
            stream.push(tag as u8);
            stream.extend(&offset.to_le_bytes()[..extra]);
            (0..len).for_each(|_| bytes.push(bytes[bytes.len() - offset]));
        }
        if !reaches_back && bytes.len() >> 16 > written >> 16 {
            first = bytes.len();
        }
    }
    (stream, bytes)
}

pub fn any_snappy_stream(engine: &Engine) {
    let (rng, mut left_to_host) = (&mut Rng::with_seed(6), 0);
    for round in 0..if is_gpu(engine) { 300 } else { 30 } {
        let (rows, reaches_back) = ([1, 16_384, rng.usize(1..100_000)][round % 3], round % 5 == 0);
        let (stream, bytes) = snappy(rng, 4 * rows, reaches_back);
        let page = Page { size: bytes.len() as i32, ..Page::plain(rows as i32, &stream) };
        let file = handmade::file("required int32 a;", rows as i64, Compression::SNAPPY, &[page]);
        let batch = batches(engine, &file, &everything(&file).unwrap(), rows).unwrap().0.remove(0);
        let found = engine.download(&batch.columns[0]).unwrap().values::<[u8; 4]>();
        assert!(found.as_flattened() == bytes, "round {round}");
        assert!(
            batch.device_chunks == usize::from(is_gpu(engine)) || reaches_back,
            "round {round}"
        );
        left_to_host += 1 - batch.device_chunks;
    }
    assert!(left_to_host > 0);
}

/// A batch that is shorter than its row group is decoded by the host, on either backend.
pub fn mutated_pages_read_alike_in_any_batches(engine: &Engine) {
    let (rng, mut outcomes) = (&mut Rng::with_seed(7), [0; 2]);
    for kind in KINDS.iter().cycle().take(if is_gpu(engine) { 120 } else { 24 }) {
        let rows = [rng.usize(2..100), rng.usize(2..3000), 9000][rng.usize(..7) / 3];
        let clean = sample(rng, &[*kind], &[rows]).0;
        let request = everything(&clean).unwrap();
        let pages = 4..4 + batches(engine, &clean, &request, rows).unwrap().1;
        for round in 0..20 {
            let mut file = clean.clone();
            for _ in 0..rng.usize(1..3) {
                // Headers of pages and of runs lie thickest at the start.
                let at = pages.start + (rng.usize(..pages.len()) >> rng.u32(..4));
                file[at] = [file[at] ^ 1 << rng.u8(..8), rng.u8(..), 0xff, 0][rng.usize(..4)];
            }
            let read = |most_rows| match rows_in_batches(engine, &file, &request, most_rows) {
                Err(Error::File(text) | Error::Unsupported(text) | Error::Arithmetic(text)) => {
                    assert!(text.starts_with(NAME), "{text}");
                    None
                }
                rows => Some(rows.unwrap()),
            };
            let whole = read(rows);
            assert!(whole == read(rows - 1), "{} of {rows} rows, round {round}", kind.0);
            outcomes[usize::from(whole.is_some())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

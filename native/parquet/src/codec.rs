//! Decompression, to exactly the size that a page states.

use std::io::Read;

use bytes::Bytes;
use parquet::basic::Compression;
use warpfold_core::{Backend, Error, Result, unsupported};

use crate::errors::damaged;
use crate::host::HostBuffer;

/// The most bytes that one can stand for. The other codecs have no useful bound.
const SNAPPY_RATIO: usize = 22;
const LZ4_RATIO: usize = 255;
/// For those, room for this many is made at first, and more as it is filled.
const LIKELY_RATIO: usize = 32;
const LZ4_FRAME_MAGIC: [u8; 4] = 0x184D_2204_u32.to_le_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
    /// In Hadoop's framing, though old writers meant a block or a frame by it.
    Lz4,
    Lz4Raw,
}

impl Codec {
    pub fn of(compression: Compression) -> Result<Self> {
        Ok(match compression {
            Compression::UNCOMPRESSED => Self::None,
            Compression::SNAPPY => Self::Snappy,
            Compression::GZIP(_) => Self::Gzip,
            Compression::ZSTD(_) => Self::Zstd,
            Compression::LZ4 => Self::Lz4,
            Compression::LZ4_RAW => Self::Lz4Raw,
            Compression::BROTLI(_) => return Err(unsupported!("Brotli is not supported")),
            Compression::LZO => return Err(unsupported!("LZO is not supported")),
        })
    }

    /// Refuses a size that these bytes cannot have.
    pub fn check(self, stored: &[u8], size: usize) -> Result<()> {
        let is_possible = match self {
            Self::None => size == stored.len(),
            Self::Snappy => {
                size / SNAPPY_RATIO <= stored.len() && snap::raw::decompress_len(stored) == Ok(size)
            }
            Self::Lz4 | Self::Lz4Raw => size / LZ4_RATIO <= stored.len(),
            Self::Gzip | Self::Zstd => true,
        };
        if is_possible { Ok(()) } else { Err(wrong_size(stored, size)) }
    }

    /// After [`Self::check`].
    pub fn decompress(self, backend: &dyn Backend, stored: &Bytes, size: usize) -> Result<Bytes> {
        let whole = |fill: &dyn Fn(&mut [u8]) -> Option<usize>| {
            let mut bytes = HostBuffer::for_overwrite(backend, size)?;
            Ok((fill(bytes.typed_mut()) == Some(size)).then_some(bytes))
        };
        let streamed = |stream: &mut dyn Read| drain(backend, stream, stored.len(), size);
        let block = |into: &mut [u8]| lz4_flex::block::decompress_into(stored, into).ok();
        let bytes = match self {
            Self::None => return Ok(stored.clone()),
            Self::Snappy => whole(&|into| snap::raw::Decoder::new().decompress(stored, into).ok()),
            Self::Gzip => streamed(&mut flate2::bufread::MultiGzDecoder::new(&stored[..])),
            Self::Zstd => {
                let stream = zstd::Decoder::with_buffer(&stored[..]);
                streamed(&mut stream.map_err(|_| backend.memory().exhausted(size))?)
            }
            Self::Lz4 if stored.starts_with(&LZ4_FRAME_MAGIC) => {
                streamed(&mut lz4_flex::frame::FrameDecoder::new(&stored[..]))
            }
            Self::Lz4 => whole(&|into| hadoop_lz4(stored, into).or_else(|| block(into))),
            Self::Lz4Raw => whole(&block),
        };
        bytes?.map(HostBuffer::into_bytes).ok_or_else(|| wrong_size(stored, size))
    }
}

fn wrong_size(stored: &[u8], size: usize) -> Error {
    damaged!("a page of {} bytes does not decompress to the {size} that it claims", stored.len())
}

/// `None` unless the stream is sound and has just `size` bytes.
fn drain(
    backend: &dyn Backend,
    stream: &mut dyn Read,
    stored: usize,
    size: usize,
) -> Result<Option<HostBuffer>> {
    let mut bytes = HostBuffer::default();
    while bytes.len() < size {
        let more = (size - bytes.len()).min(bytes.len().max(stored * LIKELY_RATIO));
        if stream.read_exact(bytes.grow_for_overwrite(backend, more)?).is_err() {
            return Ok(None);
        }
    }
    Ok(matches!(stream.read(&mut [0]), Ok(0)).then_some(bytes))
}

/// Each part has its size, and then the blocks that make it up, each after its stored size.
fn hadoop_lz4(mut stored: &[u8], into: &mut [u8]) -> Option<usize> {
    let length = |stored: &mut &[u8]| {
        Some(u32::from_be_bytes(stored.split_off(..4)?.try_into().ok()?) as usize)
    };
    let mut filled = 0;
    while !stored.is_empty() {
        let end = filled + length(&mut stored)?;
        while filled < end {
            let len = length(&mut stored)?;
            let (block, room) = (stored.split_off(..len)?, into.get_mut(filled..end)?);
            filled += lz4_flex::block::decompress_into(block, room).ok()?;
        }
    }
    (filled == into.len()).then_some(filled)
}

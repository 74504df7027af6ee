// A page of a file. Its size is true, and its bytes may be anything.
#pragma once
#include "common/column.cuh"

// 1 to 8 bytes at any address, the lowest first. Those above them are arbitrary. Only aligned words
// that hold one of the bytes are read; allocations are padded to whole words.
__device__ inline u64 load_bytes(const u8* from, u32 count) {
  u32 skew = u64(from) % 8;
  const u64* words = reinterpret_cast<const u64*>(from - skew);
  u64 low = words[0], high = skew + count > 8 ? words[1] : 0;
  return low >> 8 * skew | high << 1 << (63 - 8 * skew);
}

// Of up to 32 bits.
__device__ inline u32 low_bits(u64 word, u32 count) { return word & ((u64(1) << count) - 1); }

struct Span {
  const u8* bytes;
  u32 size;

  // Moves the first `count` bytes to `front`, if there are so many.
  __device__ bool take(u32 count, Span& front) {
    if (count > size) return false;
    front = {bytes, count};
    bytes += count;
    size -= count;
    return true;
  }

  // The same for bytes that come after their number.
  __device__ bool take_prefixed(Span& front) {
    return take(4, front) && take(u32(load_bytes(front.bytes, 4)), front);
  }
};

struct Page {
  FIELDS(Page);

  __device__ bool split(Span& level_runs, Span& rest) const {
    rest = {bytes, u32(size)};
    level_runs = {levels, u32(level_bytes)};
    return !has_prefixed_levels || rest.take_prefixed(level_runs);
  }
};

// A kernel's view of a column that the host owns.
#pragma once
#include "common/warp.cuh"

struct String {
  const u8* bytes;
  u32 length;

  // Bytes 4 * index to 4 * index + 3, with zeros past the end. Only aligned words that hold a byte
  // of the string are read; allocations are padded to whole words.
  __device__ u32 word(u32 index) const {
    u32 skew = u64(bytes) % 4;
    const u32* aligned = reinterpret_cast<const u32*>(bytes - skew) + index;
    i32 left = i32(length) - i32(4 * index);
    u32 low = left > 0 ? __ldg(aligned) : 0;
    u32 high = skew && left > i32(4 - skew) ? __ldg(aligned + 1) : 0;
    u32 word = __funnelshift_r(low, high, 8 * skew);
    return left >= 4 ? word : word & ((1u << 8 * max(left, 0)) - 1);
  }
};

// Goes through a string eight bytes at a time, with one aligned load for each step.
struct StringReader {
  const u64* next;
  u32 skew;
  i32 left;
  u64 held;

  __device__ StringReader(String string)
      : next(reinterpret_cast<const u64*>(string.bytes - u64(string.bytes) % 8)),
        skew(u64(string.bytes) % 8),
        left(string.length),
        held(left > 0 ? __ldg(next++) : 0) {}

  // Has zeros past the end. Some bytes must be left.
  __device__ u64 take() {
    u64 ahead = left > i32(8 - skew) ? __ldg(next++) : 0;
    u64 bytes = held >> 8 * skew | ahead << 1 << (63 - 8 * skew);
    if (left < 8) bytes &= (u64(1) << 8 * left) - 1;
    held = ahead;
    left -= 8;
    return bytes;
  }
};

struct Column {
  FIELDS(ColumnView);

  static __device__ Column of_values(const void* values) {
    Column column{};
    column.per_row = values;
    return column;
  }

  // For a column known to have a mask.
  __device__ bool mask_bit(u32 row) const {
    u32 bit = u32(first_bit) + row;
    return __ldg(validity + bit / 8) >> bit % 8 & 1;
  }

  __device__ bool is_valid(u32 row) const { return !validity || mask_bit(row); }

  // The same, in a program that may know whether there is a mask.
  template <Mask MASK>
  __device__ bool is_valid(u32 row) const {
    return MASK == Mask::Absent || (MASK == Mask::Present ? mask_bit(row) : is_valid(row));
  }

  template <class T>
  __device__ T at(u32 row) const {
    return static_cast<const T*>(per_row)[row];
  }

  // As `at`, for a value that will not be read again.
  template <class T>
  __device__ T stream(u32 row) const {
    using Loadable = Choose<sizeof(T) == 16, ulonglong2, Bits<T>>;
    return bit_cast<T>(__ldcs(static_cast<const Loadable*>(per_row) + row));
  }

  template <class T>
  __device__ T dictionary_value(u32 index) const {
    return static_cast<const T*>(indirect)[index];
  }

  __device__ String string(u32 row) const {
    u32 start = at<u32>(row);
    return {static_cast<const u8*>(indirect) + start, at<u32>(row + 1) - start};
  }
};

// Asks for a line of memory, without waiting for it.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Element `index` of an array of elements `width` bytes wide, extended with zeros.
__device__ inline u128 load_element(const void* array, u32 width, u32 index) {
  switch (width) {
    case 1:
      return static_cast<const u8*>(array)[index];
    case 2:
      return static_cast<const u16*>(array)[index];
    case 4:
      return static_cast<const u32*>(array)[index];
    case 8:
      return static_cast<const u64*>(array)[index];
    default:
      return static_cast<const u128*>(array)[index];
  }
}

__device__ inline void store_element(void* array, u32 width, u32 index, u128 value) {
  switch (width) {
    case 1:
      static_cast<u8*>(array)[index] = value;
      break;
    case 2:
      static_cast<u16*>(array)[index] = value;
      break;
    case 4:
      static_cast<u32*>(array)[index] = value;
      break;
    case 8:
      static_cast<u64*>(array)[index] = value;
      break;
    default:
      static_cast<u128*>(array)[index] = value;
  }
}

// The validity of rows 32 * word and up, with zeros from `rows` on.
__device__ inline u32 validity_word(const u8* mask, u32 first_bit, u32 rows, u64 word) {
  if (WARP * word >= rows) return 0;
  u32 count = min(u64(WARP), rows - WARP * word);
  if (mask && count == WARP && first_bit == 0 && u64(mask) % sizeof(u32) == 0) {
    return reinterpret_cast<const u32*>(mask)[word];
  }
  u64 bits = mask ? 0 : ~u64(0);
  for (u32 byte = 0; mask && 8 * byte < first_bit + count; ++byte) {
    bits |= u64(mask[4 * word + byte]) << 8 * byte;
  }
  return bits >> first_bit & ((u64(1) << count) - 1);
}

// Writes a warp's word of a mask, if there is a mask. The warp holds 32 aligned, consecutive rows.
__device__ inline void store_validity(u32* mask, u64 row, u32 rows, bool valid) {
  u32 word = __ballot_sync(ALL_LANES, valid && row < rows);
  if (mask && lane() == 0 && row < rows) mask[row / WARP] = word;
}

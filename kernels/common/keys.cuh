// Hashing and comparing rows of any key columns. The columns are described at run time, so one
// compiled kernel serves them all.
#pragma once
#include "common/column.cuh"
#include "common/floats.cuh"

// SplitMix64's finaliser: every input bit reaches every output bit.
__device__ inline u64 mix(u64 bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

template <class T>
__device__ inline i32 three_way(T a, T b) {
  return (a > b) - (a < b);
}

// Four bytes of a string, as a number that ascends with them.
__device__ inline u32 big_endian(u32 word) {
  constexpr u32 REVERSE_BYTES = 0x0123;
  return __byte_perm(word, 0, REVERSE_BYTES);
}

__device__ inline i32 compare_strings(String a, String b) {
  for (StringReader first(a), second(b); first.left > 0 && second.left > 0;) {
    u64 ours = first.take(), theirs = second.take();
    u32 shift = u32(ours) == u32(theirs) ? 32 : 0, x = ours >> shift, y = theirs >> shift;
    if (x != y) return three_way(big_endian(x), big_endian(y));
  }
  return three_way(a.length, b.length);
}

__device__ inline u64 hash_bytes(String string, u64 seed) {
  seed = mix(seed ^ string.length);
  for (StringReader reader(string); reader.left > 0; seed ^= seed >> 32) {
    seed = (seed ^ reader.take()) * 0xD6E8FEB86659FD93;
  }
  return mix(seed);
}

struct KeyColumn {
  FIELDS(KeyColumn);

  // Ascends with a fixed-width key, and is equal for equal keys.
  __device__ u128 ordered(u32 row) const {
    u128 bits = load_element(column.per_row, width, row);
    if (encoding != Encoding::Float) {
      return encoding == Encoding::Signed ? bits ^ u128(1) << (8 * width - 1) : bits;
    }
    f64 value = width == 4 ? bit_cast<f32>(u32(bits)) : bit_cast<f64>(u64(bits));
    return ordered_bits(value == 0 ? 0.0 : value);
  }

  __device__ i32 compare(u32 a, u32 b) const {
    bool a_valid = column.is_valid(a), b_valid = column.is_valid(b);
    if (!a_valid || !b_valid) return (b_valid - a_valid) * i32(null_side);
    i32 order = encoding == Encoding::String ? compare_strings(column.string(a), column.string(b))
                                             : three_way(ordered(a), ordered(b));
    return order * i32(direction);
  }

  __device__ u64 hash(u64 seed, u32 row) const {
    constexpr u64 NULL_MARK = 0x9E3779B97F4A7C15;
    if (!column.is_valid(row)) return mix(seed + NULL_MARK);
    if (encoding != Encoding::String) {
      u128 bits = ordered(row);
      return mix((width == 16 ? mix(seed ^ u64(bits >> 64)) : seed) ^ u64(bits));
    }
    return hash_bytes(column.string(row), seed);
  }
};

struct KeyTable {
  FIELDS(KeyTable);

  __device__ const KeyColumn* begin() const { return columns; }
  __device__ const KeyColumn* end() const { return columns + count; }
};

// Negative when row `a` sorts before row `b`; zero when they have the same key.
__device__ __noinline__ i32 compare_rows(KeyTable keys, u32 a, u32 b) {
#pragma unroll 1
  for (const KeyColumn& key : keys) {
    if (i32 order = key.compare(a, b)) return order;
  }
  return 0;
}

__device__ inline bool have_same_key(KeyTable left, u32 a, KeyTable right, u32 b) {
#pragma unroll 1
  for (u32 index = 0; index < left.count; ++index) {
    const KeyColumn &x = left.columns[index], &y = right.columns[index];
    if (x.column.is_valid(a) != y.column.is_valid(b)) return false;
    if (!x.column.is_valid(a)) continue;
    bool same = x.encoding == Encoding::String
                    ? compare_strings(x.column.string(a), y.column.string(b)) == 0
                    : x.ordered(a) == y.ordered(b);
    if (!same) return false;
  }
  return true;
}

__device__ inline u64 hash_row(KeyTable keys, u32 row) {
  u64 hash = 1;
#pragma unroll 1
  for (const KeyColumn& key : keys) hash = key.hash(hash, row);
  return hash;
}

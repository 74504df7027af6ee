// How each key column takes its place in a packed key.
#pragma once
#include "common/column.cuh"
#include "common/floats.cuh"

// The value starts at byte BYTE. A null is zeros and the bit NULL_BIT, unless the mask is
// absent. Values of four bytes or more start on a word, and no narrower one straddles two.
template <class T, u32 BYTE, Mask MASK, u32 NULL_BIT>
struct FixedKey {
  static __device__ bool fits(const u32*) { return true; }

  static __device__ void pack(Column column, u32 row, u32* words) {
    Bits<T> bits = key_bits(column.stream<T>(row));
    if constexpr (MASK != Mask::Absent) {
      bool valid = column.is_valid<MASK>(row);
      bits = valid ? bits : 0;
      words[NULL_BIT / 32] |= u32(!valid) << NULL_BIT % 32;
    }
#pragma unroll
    for (u32 i = 0; 4 * i < sizeof(T); ++i) {
      words[BYTE / 4 + i] |= u32(u128(bits) >> 32 * i) << 8 * (BYTE % 4);
    }
  }
};

// The string's bytes, with its length in the last one. All strings too long for that pack alike,
// and are left to another strategy.
template <u32 BYTE, u32 WORDS>
struct StringKey {
  static constexpr u32 TOO_LONG = 0xFF, IS_NULL = 0xFE;

  static __device__ bool fits(const u32* words) {
    return words[BYTE / 4 + WORDS - 1] >> 24 != TOO_LONG;
  }

  static __device__ void pack(Column column, u32 row, u32* words) {
    String string = column.string(row);
    u32 last_byte = string.length < 4 * WORDS ? string.length : TOO_LONG;
    if (!column.is_valid(row)) last_byte = IS_NULL;
    if (last_byte >= IS_NULL) string.length = 0;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) words[BYTE / 4 + i] = string.word(i);
    words[BYTE / 4 + WORDS - 1] |= last_byte << 24;
  }
};

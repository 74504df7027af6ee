// Spark's Murmur3 and xxHash64, as in `expr/numbers.cuh`.
#pragma once
#include "common/column.cuh"
#include "expr/numbers.cuh"

// The bytes that are hashed of an integer, read as a String's are.
struct IntegerBytes {
  u128 bytes;
  u32 length;

  __device__ u32 word(u32 index) const { return bytes >> 32 * index; }
};

__device__ inline String hashed_bytes(String text) { return text; }
__device__ inline IntegerBytes hashed_bytes(i32 value) { return {u32(value), 4}; }
__device__ inline IntegerBytes hashed_bytes(i64 value) { return {u64(value), 8}; }

// The fewest that hold it, highest first.
__device__ inline IntegerBytes hashed_bytes(i128 value) {
  IntegerBytes reversed{0, 16 - (leading_zeros(value ^ value >> 127) - 1) / 8};
  for (u32 i = 0; i < reversed.length; ++i, value >>= 8)
    reversed.bytes = reversed.bytes << 8 | u8(value);
  return reversed;
}

template <class Word>
__device__ inline Word rotated(Word word, u32 bits) {
  return word << bits | word >> (8 * sizeof(Word) - bits);
}

namespace op {

// Unlike the published hash, it takes each byte after the last whole word as a signed word.
template <class T, class A>
__device__ inline T Murmur3(A value, u32 hash) {
  auto bytes = hashed_bytes(value);
  auto mix = [&](u32 word) {
    hash = rotated(hash ^ rotated(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  };
  for (u32 word = 0; word < bytes.length / 4; ++word) mix(bytes.word(word));
  for (u32 byte = 0; byte < bytes.length % 4; ++byte)
    mix(i8(bytes.word(bytes.length / 4) >> 8 * byte));
  hash ^= bytes.length;
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

template <class T, class A>
__device__ inline T XxHash64(A value, u64 seed) {
  constexpr u64 P1 = 0x9E3779B185EBCA87, P2 = 0xC2B2AE3D27D4EB4F, P3 = 0x165667B19E3779F9,
                P4 = 0x85EBCA77C2B2AE63, P5 = 0x27D4EB2F165667C5;
  auto bytes = hashed_bytes(value);
  u32 word = 0, words = bytes.length / 4;
  auto next = [&] {
    word += 2;
    return u64(bytes.word(word - 1)) << 32 | bytes.word(word - 2);
  };
  auto step = [](u64 state, u64 input) { return rotated(state + input * P2, 31) * P1; };
  u64 hash = seed + P5;
  if (IS_SAME<A, String> && words >= 8) {
    u64 states[] = {seed + P1 + P2, seed + P2, seed, seed - P1};
    while (word + 8 <= words) {
      for (u64& state : states) state = step(state, next());
    }
    hash = rotated(states[0], 1) + rotated(states[1], 7) + rotated(states[2], 12) +
           rotated(states[3], 18);
    for (u64 state : states) hash = (hash ^ step(0, state)) * P1 + P4;
  }
  hash += bytes.length;
  while (word + 2 <= words) hash = rotated(hash ^ step(0, next()), 27) * P1 + P4;
  if (word < words) hash = rotated(hash ^ bytes.word(word) * P1, 23) * P2 + P3;
  for (u32 byte = 0; byte < bytes.length % 4; ++byte) {
    hash = rotated(hash ^ u8(bytes.word(words) >> 8 * byte) * P5, 11) * P1;
  }
  hash = (hash ^ hash >> 33) * P2;
  hash = (hash ^ hash >> 29) * P3;
  return hash ^ hash >> 32;
}

}  // namespace op

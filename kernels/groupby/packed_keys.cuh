// Reads a row's key as a few words, which are equal exactly when the keys are.
//
// The host defines KEY_COUNT, KEY_WORDS, the types Key<k> and the list FOR_EACH_KEY(X): X(k) ...
#pragma once
#include "groupby/key_parts.cuh"

struct alignas(KEY_WORDS % 4 == 0 ? 16 : KEY_WORDS % 2 == 0 ? 8 : 4) Key {
  u32 words[KEY_WORDS];

  // Cheap, and well mixed in its high bits only.
  __device__ u32 hash() const {
    u32 hash = 0;
#pragma unroll
    for (u32 word : words) hash = (__funnelshift_l(hash, hash, 15) ^ word) * 0x9E3779B1;
    // One multiplication alone piles up the keys of some even strides.
    return (hash ^ hash >> 16) * 0x7FEB352D;
  }

  // Well mixed throughout.
  __device__ u64 wide_hash(u64 seed) const {
#pragma unroll
    for (u32 i = 0; i < KEY_WORDS; i += 2) {
      seed ^= words[i] | (i + 1 < KEY_WORDS ? u64(words[(i + 1) % KEY_WORDS]) << 32 : 0);
      seed = (seed ^ seed >> 32) * 0xD6E8FEB86659FD93;
      seed = (seed ^ seed >> 32) * 0xD6E8FEB86659FD93;
    }
    return seed ^ seed >> 32;
  }
};

struct KeyReader {
  FIELDS(KeyReader);

  __device__ Key load(u32 row) const {
    Key key{};
#define X(k) Key##k::pack(columns[k], row, key.words);
    FOR_EACH_KEY(X)
#undef X
    return key;
  }

  static __device__ bool same(Key a, Key b) {
    u32 differences = 0;
#pragma unroll
    for (u32 i = 0; i < KEY_WORDS; ++i) differences |= a.words[i] ^ b.words[i];
    return differences == 0;
  }

  // False if one of its strings was too long.
  static __device__ bool fits(Key key) {
#define X(k) &&Key##k::fits(key.words)
    return true FOR_EACH_KEY(X);
#undef X
  }

  __device__ bool drops(u32 row) const {
    if (!dropping) return false;
    bool has_null = false;
#pragma unroll
    for (u32 k = 0; k < KEY_COUNT; ++k) has_null |= k < u32(dropping) && !columns[k].is_valid(row);
    return has_null;
  }
};

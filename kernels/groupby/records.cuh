// A row as it travels between partitions, and the partitions that hold it.
//
// Besides what pass.cuh and packed_keys.cuh need, the host defines RECORD_WORDS; ROW_WORD and
// FLAGS_WORD, which are 0 where a record needs none; VALUE_WORDS, where each input starts; and
// HALVED, whether each is an integer of which only the lower half travels.
#pragma once
#include "aggregates/pass.cuh"
#include "groupby/packed_keys.cuh"
#include "groupby/selection.cuh"

// The widest access that a record divides into.
constexpr u32 UNIT_WORDS = RECORD_WORDS % 4 == 0 ? 4 : RECORD_WORDS % 2 == 0 ? 2 : 1;
constexpr u32 UNITS = RECORD_WORDS / UNIT_WORDS;
struct alignas(4 * UNIT_WORDS) Unit {
  u32 words[UNIT_WORDS];
};

template <u32 INDEX>
constexpr bool IS_HALVED = HALVED[INDEX];

template <u32 INDEX, class Input, class T = typename Input::Type>
using Carried = Choose<IS_HALVED<INDEX>, Choose<sizeof(T) == 16, i64, i32>, T>;

template <class T>
__device__ inline bool fits_half(T) {
  return false;
}
__device__ inline bool fits_half(i64 value) { return value == i32(value); }
__device__ inline bool fits_half(i128 value) { return value == i64(value); }

struct Record {
  u32 words[RECORD_WORDS];

  // Returns whether a halved value lost some of its bits.
  __device__ bool pack(Key key, u32 number, const Row& row) {
#pragma unroll
    for (u32 i = 0; i < KEY_WORDS; ++i) words[i] = key.words[i];
    if (ROW_WORD) words[ROW_WORD] = number;
    if (FLAGS_WORD) words[FLAGS_WORD] = 0;
    bool is_cut = false;
#define X(i, column)                                                                             \
  if (Input##i::NULLABLE) words[FLAGS_WORD] |= u32(row.item##i.valid) << i;                      \
  if constexpr (!Input##i::IS_ROW) put<VALUE_WORDS[i]>(Carried<i, Input##i>(row.item##i.value)); \
  is_cut |= IS_HALVED<i> && row.item##i.valid && !fits_half(row.item##i.value);
    FOR_EACH_INPUT(X)
#undef X
    return is_cut;
  }

  __device__ Key key() const {
    Key key;
#pragma unroll
    for (u32 i = 0; i < KEY_WORDS; ++i) key.words[i] = words[i];
    return key;
  }

  __device__ u32 number() const { return words[ROW_WORD]; }

  __device__ Row row() const {
    Row row;
#define X(i, column)                                                                        \
  row.item##i = {get<Input##i::IS_ROW ? ROW_WORD : VALUE_WORDS[i], Carried<i, Input##i>>(), \
                 !Input##i::NULLABLE || words[FLAGS_WORD] >> i & 1};
    FOR_EACH_INPUT(X)
#undef X
    return row;
  }

  // Values go in and out by shifts, never by memcpy: NVRTC 13.0 then treats the record as a vector,
  // and miscompiles a double that starts at an odd word of it.
  template <class T>
  struct Limbs {
    u64 limbs[sizeof(T) / 8];
  };

  template <u32 WORD, class T>
  __device__ void put(T value) {
    if constexpr (sizeof(T) <= 4) {
      words[WORD] = bit_cast<Bits<T>>(value);
    } else {
      Limbs<T> parts = bit_cast<Limbs<T>>(value);
#pragma unroll
      for (u32 i = 0; i < sizeof(T) / 4; ++i) words[WORD + i] = parts.limbs[i / 2] >> 32 * (i % 2);
    }
  }

  template <u32 WORD, class T>
  __device__ T get() const {
    if constexpr (sizeof(T) <= 4) {
      return bit_cast<T>(Bits<T>(words[WORD]));
    } else {
      Limbs<T> parts;
#pragma unroll
      for (u32 i = 0; i < sizeof(T) / 8; ++i) {
        parts.limbs[i] = u64(words[WORD + 2 * i + 1]) << 32 | words[WORD + 2 * i];
      }
      return bit_cast<T>(parts);
    }
  }

  __device__ void load(const Unit* units) {
#pragma unroll
    for (u32 i = 0; i < UNITS; ++i) {
      Unit unit = units[i];
#pragma unroll
      for (u32 j = 0; j < UNIT_WORDS; ++j) words[i * UNIT_WORDS + j] = unit.words[j];
    }
  }

  __device__ void store(Unit* units) const {
#pragma unroll
    for (u32 i = 0; i < UNITS; ++i) {
      Unit unit;
#pragma unroll
      for (u32 j = 0; j < UNIT_WORDS; ++j) unit.words[j] = words[i * UNIT_WORDS + j];
      units[i] = unit;
    }
  }
};

struct Partitions {
  FIELDS(Partitions);

  __device__ Unit* record(u32 index) const { return records + u64(index) * UNITS; }

  __device__ u32 start(u32 partition) const {
    return starts ? starts[partition] : partition * u32(room);
  }
};

struct Progress {
  FIELDS(Progress);
};

extern __shared__ uint4 shared_memory[];

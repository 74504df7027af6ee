// A row as it travels between partitions, and the partitions that hold it.
//
// Besides what pass.cuh and packed_keys.cuh need, the host defines RECORD_WORDS; ROW_WORD and
// FLAGS_WORD, which are 0 where a record needs none; and VALUE_WORDS, where each input starts.
#pragma once
#include "aggregates/pass.cuh"
#include "groupby/packed_keys.cuh"
#include "groupby/selection.cuh"

using Unit = UnitOf<RECORD_WORDS>;
constexpr u32 UNITS = 4 * RECORD_WORDS / sizeof(Unit);

struct alignas(Unit) Record {
  u32 words[RECORD_WORDS];

  __device__ void pack(Key key, u32 number, const Row& row) {
    memcpy(words, &key, sizeof(Key));
    if (ROW_WORD) words[ROW_WORD] = number;
    if (FLAGS_WORD) words[FLAGS_WORD] = 0;
#define X(i, column)                                                        \
  if (Input##i::NULLABLE) words[FLAGS_WORD] |= u32(row.item##i.valid) << i; \
  if constexpr (!Input##i::IS_ROW) put<VALUE_WORDS[i]>(row.item##i.value);
    FOR_EACH_INPUT(X)
#undef X
  }

  __device__ Key key() const { return get<0, Key>(); }
  __device__ u32 number() const { return words[ROW_WORD]; }

  __device__ Row row() const {
    Row row;
#define X(i, column)                                                                  \
  row.item##i = {get<Input##i::IS_ROW ? ROW_WORD : VALUE_WORDS[i], Input##i::Type>(), \
                 !Input##i::NULLABLE || words[FLAGS_WORD] >> i & 1};
    FOR_EACH_INPUT(X)
#undef X
    return row;
  }

  template <u32 WORD, class T>
  __device__ void put(T value) {
    if constexpr (sizeof(T) < 4) {
      words[WORD] = value;
    } else {
      memcpy(words + WORD, &value, sizeof(T));
    }
  }

  template <u32 WORD, class T>
  __device__ T get() const {
    T value;
    memcpy(&value, words + WORD, sizeof(T));
    return value;
  }
};

// Mirrors `Partitions` in `groupby/partition.rs`.
struct Partitions {
  Record* records;
  u32* sizes;         // Counts the records that did not fit too.
  const u32* starts;  // Of each partition, and the end of the last. When null, all have `capacity`.
  u64 capacity;

  __device__ u32 start(u32 partition) const {
    return starts ? starts[partition] : partition * u32(capacity);
  }

  __device__ Record load(u32 index) const {
    const Unit* units = reinterpret_cast<const Unit*>(records + index);
    struct {
      Unit units[UNITS];
    } loaded;
#pragma unroll
    for (u32 i = 0; i < UNITS; ++i) loaded.units[i] = __ldg(units + i);
    return bit_cast<Record>(loaded);
  }
};

// Mirrors `Progress` in `groupby/partition.rs`.
struct Progress {
  u32 overflowed;      // A partition had too little room.
  u32 watched_groups;  // Distinct keys among those that the sketch watches.
  u32 groups;          // Written out, or that would have been.
  u32 failed;          // A partition's keys could not be told apart by their hashes.
};

extern __shared__ uint4 shared_memory[];

// A row as it travels between partitions, and the partitions that hold it.
//
// Besides what pass.cuh and packed_keys.cuh need, the host defines RECORD_WORDS; ROW_WORD and
// FLAGS_WORD, which are 0 where a record needs none; and VALUE_WORDS, where each input starts.
#pragma once
#include "aggregates/pass.cuh"
#include "groupby/packed_keys.cuh"
#include "groupby/selection.cuh"

struct Record {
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

// Records kept as a plane for each 16, 8 or 4 bytes of them, so that every access is wide and
// neighbouring records' are adjacent. `length` is a multiple of 4.
struct RecordArray {
  u32* words;
  u64 length;

  template <u32 WORD>
  using Unit = Choose<RECORD_WORDS - WORD >= 4, uint4, Choose<RECORD_WORDS - WORD >= 2, u64, u32>>;

  template <u32 WORD>
  __device__ Unit<WORD>& unit(u32 index) const {
    return reinterpret_cast<Unit<WORD>*>(words + WORD * length)[index];
  }

  template <u32 WORD = 0>
  __device__ void load(u32 index, Record& record) const {
    if constexpr (WORD < RECORD_WORDS) {
      record.put<WORD>(unit<WORD>(index));
      load<WORD + sizeof(Unit<WORD>) / 4>(index, record);
    }
  }

  template <u32 WORD = 0>
  __device__ void prefetch(u32 index) const {
    if constexpr (WORD < RECORD_WORDS) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(&unit<WORD>(index))));
      prefetch<WORD + sizeof(Unit<WORD>) / 4>(index);
    }
  }

  template <u32 WORD = 0>
  __device__ void store(u32 index, const Record& record) const {
    if constexpr (WORD < RECORD_WORDS) {
      unit<WORD>(index) = record.get<WORD, Unit<WORD>>();
      store<WORD + sizeof(Unit<WORD>) / 4>(index, record);
    }
  }
};

// Mirrors `Partitions` in `groupby/partition.rs`.
struct Partitions {
  RecordArray records;
  u32* sizes;         // Counts the records that did not fit too.
  const u32* starts;  // Of each partition, and the end of the last. When null, all have `room`.
  u64 room;

  __device__ u32 start(u32 partition) const {
    return starts ? starts[partition] : partition * u32(room);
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

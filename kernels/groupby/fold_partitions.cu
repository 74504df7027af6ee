// Group-by for many groups: partition the rows by hash, then fold each partition in shared memory.
//
// Besides what scatter.cuh needs, the host defines FOLD_ROWS (of a thread), and RETRIES: whether
// some state is updated by compare-and-swap.
#include "groupby/partition_table.cuh"
#include "groupby/scatter.cuh"

// This block's partition. A warp takes a tile of FOLD_ROWS * 32 records at a time.
struct OwnRecords {
  const Partitions& source;
  u32 size = source.sizes[blockIdx.x], start = source.start(blockIdx.x);

  __device__ u32 first_tile() const { return threadIdx.x / WARP * WARP * FOLD_ROWS; }
  __device__ u32 after(u32 tile) const { return tile + blockDim.x * FOLD_ROWS; }
  __device__ u32 index(u32 tile, u32 i) const { return tile + i * WARP + lane(); }

  __device__ void load(u32 tile, Record* records) const {
    // A large table leaves little L1 for loads in flight, so each should be short.
    if (u32 ahead = after(tile) + lane() * FOLD_ROWS; ahead < size) {
      prefetch(source.record(start + ahead));
    }
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      records[i].load(source.record(start + min(index(tile, i), size - 1)));
    }
  }
};

// Adds a record to the states of its entry, unless that is 0. Every lane of the warp calls this
// together.
template <u32 ROUND>
__device__ inline void add_record(const Table& table, const Inputs& inputs, const Record& record,
                                  u32 entry) {
  Partials<ROUND> lifted{inputs};
  if (entry) lifted.lift(record.row(), record.number(), table.states(), entry - 1);
  // Two neighbours with one group hint at a heavy key, whose lanes would retry in turn.
  if (RETRIES && __any_sync(ALL_LANES, shuffle(entry, lane() ^ 1) == entry && entry)) {
    if (!lifted.combine(entry)) entry = 0;
  }
  lifted.add_scattered(table.states(), entry - 1, entry != 0);
  __syncwarp();
}

// Folds the records whose tag is within `width` from `first_tag`. For a second round, it notes the
// entry of each, or 0.
__device__ inline void fold_first_round(const Table& table, const Inputs& inputs, OwnRecords own,
                                        u64 seed, u32 first_tag, u32 width, u16* entries) {
  for (u32 tile = own.first_tile(); tile < own.size; tile = own.after(tile)) {
    Record records[FOLD_ROWS];
    Probe probes[FOLD_ROWS];
    own.load(tile, records);
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) probes[i] = table.start(records[i].key().wide_hash(seed));
    u32 pending = 0;
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      bool wanted = own.index(tile, i) < own.size && (probes[i].tag >> 16) - first_tag < width;
      bool found = table.holds(max(probes[i].entry, 1), records[i].key()) && probes[i].entry;
      if (!wanted || !found) probes[i].entry = 0;
      pending |= u32(wanted && !found) << i;
    }
    table.resolve<FOLD_ROWS>(probes, records, pending);
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      u32 index = own.index(tile, i);
      if (LAST_ROUND == 2 && index < own.size) entries[own.start + index] = probes[i].entry;
      add_record<1>(table, inputs, records[i], probes[i].entry);
    }
    if (__any_sync(ALL_LANES, table.is_full())) break;
  }
  __syncthreads();
}

__device__ inline void fold_second_round(const Table& table, const Inputs& inputs, OwnRecords own,
                                         const u16* entries) {
  for (u32 tile = own.first_tile(); tile < own.size; tile = own.after(tile)) {
    Record records[FOLD_ROWS];
    u32 noted[FOLD_ROWS];
    own.load(tile, records);
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      u32 index = own.index(tile, i);
      noted[i] = index < own.size ? entries[own.start + index] : 0;
    }
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) add_record<2>(table, inputs, records[i], noted[i]);
  }
}

template <u32 ROUND>
__device__ inline void put_states(const Table& table, const Inputs& inputs, u32 index,
                                  const GlobalStates& totals, u32 group) {
  Partials<ROUND> finished{inputs};
  finished.read(table.states(), index);
  finished.put(totals, group);
}

// A block a partition. Appends each group to `keys` and `totals`, as far as `capacity`; or, when
// the keys are ids, puts its states at its id. A partition with more groups than the table holds is
// folded in parts, by tag.
KERNEL(fold_partitions, __launch_bounds__(MOST_FOLD_THREADS, 1)) {
  __shared__ u32 used, first_group;
  const OwnRecords own{source};
  if (own.size == 0) return;
  Table table{layout, &used};
  for (u32 first_tag = 0, width = layout.first_width; first_tag < TAGS; __syncthreads()) {
    for (u32 i = threadIdx.x; i < layout.keys_at / sizeof(uint4); i += blockDim.x)
      shared_memory[i] = {};
    if (threadIdx.x == 0) used = 0;
    __syncthreads();
    fold_first_round(table, inputs, own, seed, first_tag, width, entries);
    u32 groups = used;
    if (groups > layout.entries) {
      width /= 2;
      if (width > 0) continue;
      progress->failed = 1;
      return;
    }
    if (!BY_ID && threadIdx.x == 0) first_group = atomicAdd(&progress->groups, groups);
    if constexpr (LAST_ROUND == 2) {
      for (u32 index = threadIdx.x; index < groups; index += blockDim.x)
        table.states().settle(index);
      __syncthreads();
      fold_second_round(table, inputs, own, entries);
    }
    __syncthreads();

    for (u32 index = threadIdx.x; index < groups; index += blockDim.x) {
      Key key = bit_cast<Key>(table.keys()[index]);
      u32 group = BY_ID ? key.words[0] : first_group + index;
      if (group >= capacity) break;
      if (!BY_ID) static_cast<Key*>(keys)[group] = key;
      put_states<1>(table, inputs, index, totals, group);
      put_states<2>(table, inputs, index, totals, group);
    }
    first_tag += width;
  }
}

// Group-by for many groups: partition the rows by hash, then fold each partition in shared memory.
//
// Besides what scatter.cuh needs, the host defines FOLD_ROWS (of a thread); RETRIES: whether
// some state is updated by compare-and-swap; and EMITS_ROWS: whether a group is named by one of its
// rows or by its packed key.
#include "groupby/scatter.cuh"

struct TableLayout {
  FIELDS(TableLayout);
};

struct Probe {
  u32 tag;  // In the high half.
  u32 index, entry;
};

// Keys and states are dense, by entry. A slot is 0 when free, or 16 bits of the hash (the tag) and
// an entry from 1. So no key is reserved.
struct Table {
  static constexpr u32 BEING_WRITTEN = 0xFFFF;
  using Word = Choose<KEY_WORDS % 2 == 0, u64, u32>;
  struct Words {
    Word words[sizeof(Key) / sizeof(Word)];
  };

  const TableLayout& layout;
  u32* used;  // Passes `entries` when the table is full.

  template <class T>
  __device__ T* at(u32 byte) const {
    return reinterpret_cast<T*>(reinterpret_cast<u8*>(shared_memory) + byte);
  }
  __device__ SharedStates states() const { return {at<u8>(layout.states_at), u32(layout.cells)}; }
  __device__ Words* keys() const { return at<Words>(layout.keys_at); }
  __device__ u32* rows() const { return at<u32>(layout.rows_at); }

  __device__ bool is_full() const {
    return *static_cast<volatile u32*>(used) > u32(layout.entries);
  }

  __device__ bool holds(u32 entry, Words key) const {
    const volatile Word* held = keys()[entry - 1].words;
    bool same = true;
#pragma unroll
    for (u32 i = 0; i < sizeof(Key) / sizeof(Word); ++i) same &= held[i] == key.words[i];
    return same;
  }

  // Fills a slot that this thread has locked. Returns 0, and frees the slot, if the table is full.
  __device__ u32 publish(u32* slot, u32 tag, Words key, u32 number) const {
    u32 entry = atomicAdd(used, 1) + 1;
    if (entry > u32(layout.entries)) {
      atomicExch(slot, 0);
      return 0;
    }
#pragma unroll
    for (u32 i = 0; i < sizeof(Key) / sizeof(Word); ++i) {
      atomicExch(keys()[entry - 1].words + i, key.words[i]);
    }
    if (EMITS_ROWS) rows()[entry - 1] = number;
    asm volatile("fence.acq_rel.cta;" ::: "memory");
    atomicExch(slot, tag | entry);
    return entry;
  }

  // Looks at the four slots of the key's bucket with one load, which settles most records.
  __device__ Probe start(u32 hash) const {
    Probe probe{hash << 16, 4 * __umulhi(hash, u32(layout.slots) / 4), 0};
    u32 held[4];
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(held[0]), "=r"(held[1]), "=r"(held[2]), "=r"(held[3])
                 : "r"(u32(__cvta_generic_to_shared(at<u32>(0) + probe.index))));
    u32 found = TAGS, taken = 0;
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      // Below TAGS exactly when the tags match.
      if (held[i]) found = min(found, held[i] ^ probe.tag);
      taken += i < 3 && held[i];
    }
    if (found == TAGS) probe.index += taken;
    if (found < BEING_WRITTEN) probe.entry = found;
    return probe;
  }

  // Goes on slot by slot for the lanes that are `pending`, making entries as need be. An entry of
  // 0 means that the table is full. Every lane of the warp calls this together.
  __device__ void resolve(Probe& probe, const Record& record, bool pending) const {
    Words key = bit_cast<Words>(record.key());
    // The lanes step together, so none can spin while another of them holds its slot.
    while (__any_sync(ALL_LANES, pending)) {
      if (!pending) continue;
      u32* slot = at<u32>(0) + probe.index;
      u32 held = *static_cast<volatile u32*>(slot);
      if (held == 0) held = atomicCAS(slot, 0, probe.tag | BEING_WRITTEN);
      u32 found = held ^ probe.tag;
      if (held == 0) {
        probe.entry = publish(slot, probe.tag, key, record.number());
        pending = false;
      } else if (found < BEING_WRITTEN && holds(found, key)) {
        probe.entry = found;
        pending = false;
      } else if (found != BEING_WRITTEN) {
        probe.index = probe.index + 1 == u32(layout.slots) ? 0 : probe.index + 1;
      }
    }
  }
};

// Folds the records of this block's partition whose tag is within `width` from `first_tag`.
template <u32 ROUND>
__device__ inline void fold_records(const Table& table, const Inputs& inputs,
                                    const Partitions& source, u64 seed, u32 first_tag, u32 width) {
  u32 size = source.sizes[blockIdx.x], start = source.start(blockIdx.x);
  for (u32 tile = threadIdx.x / WARP * WARP * FOLD_ROWS; tile < size;
       tile += blockDim.x * FOLD_ROWS) {
    Record records[FOLD_ROWS];
    Probe probes[FOLD_ROWS];
    // A large table leaves little L1 for loads in flight, so each should be short.
    if (u32 ahead = tile + (blockDim.x + lane()) * FOLD_ROWS; ahead < size) {
      asm volatile(
          "prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(source.record(start + ahead))));
    }
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      records[i].load(source.record(start + min(tile + i * WARP + lane(), size - 1)));
    }
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      probes[i] = table.start(records[i].key().wide_hash(seed));
    }
    u32 pending = 0;
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      bool wanted = tile + i * WARP + lane() < size && (probes[i].tag >> 16) - first_tag < width;
      bool found = table.holds(max(probes[i].entry, 1), bit_cast<Table::Words>(records[i].key())) &&
                   probes[i].entry;
      if (!wanted || !found) probes[i].entry = 0;
      pending |= u32(wanted && !found) << i;
    }
#pragma unroll
    for (u32 i = 0; i < FOLD_ROWS; ++i) {
      table.resolve(probes[i], records[i], pending >> i & 1);
      u32 entry = probes[i].entry;
      Partials<ROUND> lifted{inputs};
      if (entry) lifted.lift(records[i].row(), records[i].number(), table.states(), entry - 1);
      // Two neighbours with one group hint at a heavy key, whose lanes would retry in turn.
      if (RETRIES && __any_sync(ALL_LANES, shuffle(entry, lane() ^ 1) == entry && entry)) {
        if (!lifted.combine(entry)) entry = 0;
      }
      if (entry) lifted.add_to(table.states(), entry - 1);
      __syncwarp();
    }
    if (__any_sync(ALL_LANES, table.is_full())) break;
  }
  __syncthreads();
}

template <u32 ROUND>
__device__ inline void put_states(const Table& table, const Inputs& inputs, u32 index,
                                  const GlobalStates& totals, u32 group) {
  Partials<ROUND> finished{inputs};
  finished.read(table.states(), index);
  finished.put(totals, group);
}

// A block a partition. Appends each group to `names` and `totals`, as far as `capacity`; or, when
// the keys are ids, puts its states at its id. A partition with more groups than the table holds is
// folded in parts, by tag.
KERNEL(fold_partitions, __launch_bounds__(MOST_FOLD_THREADS, 1)) {
  __shared__ u32 used, first_group;
  if (source.sizes[blockIdx.x] == 0) return;
  Table table{layout, &used};
  for (u32 first_tag = 0, width = layout.first_width; first_tag < TAGS; __syncthreads()) {
    for (u32 i = threadIdx.x; i < layout.keys_at / sizeof(uint4); i += blockDim.x)
      shared_memory[i] = {};
    if (threadIdx.x == 0) used = 0;
    __syncthreads();
    fold_records<1>(table, inputs, source, seed, first_tag, width);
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
      fold_records<2>(table, inputs, source, seed, first_tag, width);
    }
    __syncthreads();

    for (u32 index = threadIdx.x; index < groups; index += blockDim.x) {
      Key key = bit_cast<Key>(table.keys()[index]);
      u32 group = BY_ID ? key.words[0] : first_group + index;
      if (group >= capacity) break;
      if (EMITS_ROWS) static_cast<u32*>(names)[group] = table.rows()[index];
      if (!EMITS_ROWS && !BY_ID) static_cast<Key*>(names)[group] = key;
      put_states<1>(table, inputs, index, totals, group);
      put_states<2>(table, inputs, index, totals, group);
    }
    first_tag += width;
  }
}

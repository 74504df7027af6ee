// The fused fold for groups that are known beforehand, from a sample: one pass that finds each
// row's group and updates all its states in shared memory.
//
// A block's table is built once and then only read. A row whose key is not in it is listed for
// another strategy. When one table cannot hold all the groups, they are split by hash into a few
// classes, and that many blocks go over the same rows together, so that all but one read from L2.
//
// The host includes packed_keys.cuh or hashed_keys.cuh before this file.
#include "groupby/tiles.cuh"

struct SharedLayout {
  FIELDS(SharedLayout);
};

struct Known {
  FIELDS(Known);
};

struct KnownGroups {
  const KeyReader& reader;
  const SharedLayout& layout;
  u32 own_class;

  // A slot holds an entry, or 0 when it is free.
  __device__ u16* slots() const { return shared_at<u16>(0); }
  __device__ Key* keys() const { return shared_at<Key>(layout.keys_at); }
  // By entry, when there are classes.
  __device__ u16* groups() const { return shared_at<u16>(layout.groups_at); }
  __device__ SharedStates states() const {
    return {shared_at<u8>(layout.states_at), u32(layout.cells)};
  }
  __device__ bool is_split() const { return u32(layout.classes) > 1; }

  __device__ u32 home(Key key) const { return __umulhi(key.hash(), layout.slots); }
  __device__ u32 second_home(Key key) const {
    u32 hash = key.hash();
    return __umulhi((hash ^ hash >> 15) * 0x2C1B3C6D, layout.slots);
  }
  __device__ u32 after(u32 slot) const { return slot + 1 == u32(layout.slots) ? 0 : slot + 1; }

  __device__ bool owns(Key key) const {
    u32 hash = key.hash();
    return __umulhi((hash ^ hash >> 16) * 0x85EBCA6B, layout.classes) == own_class;
  }

  __device__ Tier tier(bool hot) const {
    u32 hot_entries = layout.hot_entries, hot_bits = layout.hot_copy_bits;
    return hot ? Tier{0, 1, hot_bits}
               : Tier{hot_entries << hot_bits, hot_entries + 1, u32(layout.copy_bits)};
  }

  __device__ u16 swap(u32 slot, u16 entry) const {
    for (u16 held = 0;;) {
      u16 found = atomicCAS(slots() + slot, held, entry);
      if (found == held) return held;
      held = found;
    }
  }

  // Cuckoo hashing: an entry takes its home, and the one that was there moves to its other home. So
  // a warp seldom probes more than twice. The rare entry that is left over goes after its second.
  __device__ void insert(u16 entry) const {
    constexpr u32 MOST_MOVES = 32;
    u32 slot = home(keys()[entry]);
#pragma unroll 1
    for (u32 move = 0; move < MOST_MOVES; ++move) {
      entry = swap(slot, entry);
      if (entry == 0) return;
      Key key = keys()[entry];
      slot = slot == home(key) ? second_home(key) : home(key);
    }
    slot = second_home(keys()[entry]);
    while (atomicCAS(slots() + slot, u16(0), entry) != 0) slot = after(slot);
  }

  __device__ Key load(u32 row) const { return reader.load(row); }

  __device__ Guess guess(Key key) const {
    bool foreign = !owns(key);
    u32 entry = foreign ? 0 : slots()[home(key)];
    return {entry, !reader.same(keys()[entry], key) && entry != 0, foreign};
  }

  __device__ u32 search(Key key) const {
    for (u32 slot = second_home(key);; slot = after(slot)) {
      u32 entry = slots()[slot];
      if (entry == 0 || reader.same(keys()[entry], key)) return entry;
    }
  }

  __device__ bool may_drop() const { return reader.dropping; }
  __device__ bool drops(u32 row) const { return reader.drops(row); }

  __device__ u32 group(u32 entry) const {
    return is_split() && entry > u32(layout.hot_entries) ? groups()[entry] : entry - 1;
  }

  __device__ void add(u32 entry, const Lifted& lifted) const {
    lifted.add_to(states(), tier(entry <= u32(layout.hot_entries)).cell(entry));
  }
};

KERNEL(fold_shared, __launch_bounds__(THREADS, 1)) {
  __shared__ u32 cold_entries;
  u32 count = known.counted ? *known.counted : known.count, classes = layout.classes;
  if (count > known.count) return;
  KnownGroups groups{reader, layout, blockIdx.x % classes};
  u32 hot_entries = min(u32(layout.hot_entries), count);
  if (threadIdx.x == 0) cold_entries = groups.is_split() ? 0 : count - hot_entries;
  clear_shared(layout.bytes);

#pragma unroll 1
  for (u32 group = threadIdx.x; group < count; group += THREADS) {
    Key key = reader.load(known.representatives[group]);
    u32 entry = group + 1;
    if (groups.is_split() && group >= hot_entries) {
      if (!groups.owns(key)) continue;
      entry = hot_entries + 1 + atomicAdd(&cold_entries, 1);
      if (entry > layout.entries) break;
      groups.groups()[entry] = group;
    }
    groups.keys()[entry] = key;
  }
  __syncthreads();
  if (hot_entries + cold_entries > layout.entries) return misses.abandon();
#pragma unroll 1
  for (u32 entry = threadIdx.x + 1; entry <= hot_entries + cold_entries; entry += THREADS) {
    if (groups.owns(groups.keys()[entry])) groups.insert(entry);
  }
  __syncthreads();

  fold_tiles(groups, inputs, totals, misses, rows, blockIdx.x / classes, gridDim.x / classes);
#pragma unroll 1
  for (u32 hot = 0; hot < 2; ++hot) {
    groups.tier(hot).flush(
        inputs, groups.states(), hot ? hot_entries : cold_entries,
        [&](u32 entry, const Lifted& lifted) { lifted.add_to(totals, groups.group(entry)); });
  }
}

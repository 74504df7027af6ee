// The fused fold for up to a few thousand groups: one pass that finds each row's group and updates
// all its states in shared memory.
//
// The groups are known beforehand, from a sample, so a block's table is built once and then only
// read. A row whose key the sample missed is listed for the general path.
//
// Besides what aggregates/pass.cuh needs, the host defines THREADS, ROWS_PER_THREAD, COMBINE,
// KEY_COUNT, KEY_WORDS, the types Key<k> and the list FOR_EACH_KEY(X): X(k) ...
#include "aggregates/pass.cuh"
#include "groupby/packed_key.cuh"

using Key = PackedKey<KEY_WORDS>;

struct KeyColumns {
  Column columns[KEY_COUNT];
  u64 drop_nulls;

  __device__ Key load(u32 row) const {
    Key key{};
#define X(k) Key##k::pack(columns[k], row, key.words);
    FOR_EACH_KEY(X)
#undef X
    return key;
  }

  __device__ bool drops(u32 row) const {
    bool has_null = false;
#pragma unroll
    for (const Column& column : columns) has_null |= !column.is_valid(row);
    return drop_nulls && has_null;
  }
};

// Shared memory holds the slots, the keys and the states, in that order. Mirrors `SharedLayout` in
// `groupby/planner.rs`.
struct Layout {
  u64 groups;
  u64 slot_bits;
  u64 copies;  // Of each group's states: a power of two up to 32.
  u64 cells;   // Groups times copies, rounded up to keep the planes aligned.
  u64 keys_at, states_at, bytes;
};

struct Misses {
  u32* count;  // Null when another pass lists them.
  u32* rows;
  u64 capacity;
};

// Entries number the groups from 1, and a free slot holds 0.
struct KnownGroups {
  u16* slots;
  Key* keys;
  u32 slot_bits;

  __device__ u32 home(Key key) const { return key.hash() >> (32 - slot_bits); }
  __device__ u32 after(u32 slot) const { return (slot + 1) & ((1u << slot_bits) - 1); }

  __device__ void insert(Key key, u16 entry) const {
    keys[entry] = key;
    u32 slot = home(key);
    while (atomicCAS(slots + slot, u16(0), entry) != 0) slot = after(slot);
  }

  // Goes on from a home slot that held another key.
  __device__ u32 probe(Key key) const {
    u32 slot = home(key), entry;
    do {
      slot = after(slot);
      entry = slots[slot];
    } while (entry != 0 && !(keys[entry] == key));
    return entry;
  }
};

// Lanes that work alone each use their own copy, and so their own bank. Lanes that have combined
// cannot collide with each other, so there each warp has a copy.
__device__ inline u32 cell_index(const Layout& layout, u32 group, u32 copy) {
  return COMBINE ? copy * u32(layout.groups) + group : group * u32(layout.copies) + copy;
}

// Returns false once the list is full. The host then discards this pass.
__device__ inline bool list_misses(const Misses& misses, u32 row, bool missed) {
  u32 place = claim(misses.count, missed);
  if (missed && place < misses.capacity) misses.rows[place] = row;
  return !__any_sync(ALL_LANES, missed && place >= misses.capacity);
}

// Folds ROWS_PER_THREAD * 32 consecutive rows with one warp. Returns a bit for each of this lane's
// rows that has no known group.
__device__ inline u32 fold_tile(const KeyColumns& key_columns, const Inputs& inputs, u32 first_row,
                                u32 rows, const Layout& layout, KnownGroups known,
                                SharedStates states) {
  Key keys[ROWS_PER_THREAD];
  Row loaded[ROWS_PER_THREAD];
  u32 entries[ROWS_PER_THREAD];
  // Rows past the end reread the last one, so that no branch keeps the loads from overlapping.
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    u32 row = min(first_row + i * WARP, rows - 1);
    keys[i] = key_columns.load(row);
    loaded[i].load(inputs, row);
  }
  u32 displaced = 0;
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    entries[i] = known.slots[known.home(keys[i])];
    displaced |= u32(!(known.keys[entries[i]] == keys[i]) && entries[i] != 0) << i;
  }

  u32 copy = (COMBINE ? threadIdx.x / WARP : lane()) & (u32(layout.copies) - 1);
  u32 unknown = 0;
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    u32 row = first_row + i * WARP;
    u32 entry = displaced >> i & 1 ? known.probe(keys[i]) : entries[i];
    // Without this the lanes stay apart after probing, which costs several times over.
    __syncwarp();
    unknown |= u32(entry == 0 && row < rows) << i;
    if (row >= rows) entry = 0;
    Partials partials{inputs};
    partials.lift(loaded[i], min(row, rows - 1));
    bool leads = !COMBINE || partials.combine(entry);
    if (leads && entry != 0) partials.add_to(states, cell_index(layout, entry - 1, copy));
  }
  return unknown;
}

// Merges the copies of each group, and adds the result to the states that all blocks share.
__device__ inline void flush(const Inputs& inputs, const Layout& layout, SharedStates states,
                             GlobalStates totals) {
  u32 copies = layout.copies;
  for (u32 first = 0; first < layout.groups * copies; first += THREADS) {
    u32 group = (first + threadIdx.x) / copies, copy = threadIdx.x % copies;
    Partials partials{inputs};
    if (group < layout.groups) partials.read(states, cell_index(layout, group, copy));
#pragma unroll 1
    for (u32 distance = 1; distance < copies; distance *= 2) {
      partials.absorb(lane() ^ distance, true);
    }
    if (group < layout.groups && copy == 0) partials.add_to(totals, group);
  }
}

extern "C" __global__ __launch_bounds__(THREADS, 1) void fold_shared(
    const __grid_constant__ KeyColumns key_columns, const __grid_constant__ Inputs inputs, u32 rows,
    const u32* representatives, const __grid_constant__ Layout layout, GlobalStates totals,
    const __grid_constant__ Misses misses) {
  extern __shared__ uint4 shared[];
  u8* bytes = reinterpret_cast<u8*>(shared);
  KnownGroups known{reinterpret_cast<u16*>(bytes), reinterpret_cast<Key*>(bytes + layout.keys_at),
                    u32(layout.slot_bits)};
  SharedStates states{bytes + layout.states_at, u32(layout.cells)};

  for (u32 i = threadIdx.x; i < layout.bytes / sizeof(uint4); i += THREADS) shared[i] = {};
  __syncthreads();
#pragma unroll 1
  for (u32 group = threadIdx.x; group < layout.groups; group += THREADS) {
    known.insert(key_columns.load(representatives[group]), group + 1);
  }
  __syncthreads();

  constexpr u32 TILE = WARP * ROWS_PER_THREAD;
  bool has_room = true;
  for (u32 tile = thread_index() / WARP * TILE; tile < rows && has_room;
       tile += gridDim.x * THREADS * ROWS_PER_THREAD) {
    u32 unknown = fold_tile(key_columns, inputs, tile + lane(), rows, layout, known, states);
    if (!misses.count || !__any_sync(ALL_LANES, unknown)) continue;
#pragma unroll 1
    for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
      u32 row = tile + lane() + i * WARP;
      has_room &= list_misses(misses, row, unknown >> i & 1 && !key_columns.drops(row));
    }
  }
  __syncthreads();
  flush(inputs, layout, states, totals);
}

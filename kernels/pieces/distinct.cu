// How many distinct keys each segment has. No two pieces share a key, so their counts add up.
#include "pieces/team.cuh"

static_assert(SLOTS_PER_THREAD > HELD_KEYS);

struct DistinctGoal {
  FIELDS(DistinctGoal);

  __device__ void note_valid(Piece piece, u32 valid) const {
    if (null_counts && valid < piece.length) atomicAdd(counts + piece.segment, 1);
  }

  __device__ bool wants(Piece) const { return true; }

  __device__ void settle(Piece ties, Key) const { atomicAdd(counts + ties.segment, 1); }
};

using Goal = DistinctGoal;
#include "pieces/split.cuh"

// Cheaper than `mix`, since it is inside the probing loop; a table is small, so a poor hash costs
// little.
template <class K>
__device__ inline u32 quick_hash(K key) {
  u64 bits = key;
  if constexpr (sizeof(K) == 16) bits ^= mix(key >> 64);
  u32 hash = bits * 0x9E3779B97F4A7C15 >> 32;
  return (hash ^ hash >> 15) * 0x2C1B3C6D;
}

// Each team has a table of its own. A slot names a key in shared memory, so no key is reserved.
KERNEL(finish_pieces, __launch_bounds__(THREADS, 1024 / THREADS)) {
  const Team team{team_size, THREADS};
  const Piece piece = team.take(pieces, count);
  u32* tables = reinterpret_cast<u32*>(shared_keys + TILE);
  Key keys[HELD_KEYS];
  const u32 valid = team.load(source, piece, keys);
#pragma unroll
  for (u32 i = 0; i < SLOTS_PER_THREAD; ++i) tables[i * THREADS + threadIdx.x] = 0;
#pragma unroll
  for (u32 i = 0; i < HELD_KEYS; ++i) shared_keys[i * THREADS + threadIdx.x] = keys[i];
  __syncthreads();

  // One loop for all of a thread's keys, so that no lane waits for another's long probe.
  u32* table = tables + team.first_thread() * SLOTS_PER_THREAD;
  const u32 slots = team.size * SLOTS_PER_THREAD;
  u32 found = 0, slot = 0;
  bool is_next_key = true;
  for (u32 left = valid; left;) {
    u32 own = (__ffs(left) - 1) * THREADS + threadIdx.x;
    Key key = shared_keys[own];
    slot = is_next_key ? __umulhi(quick_hash(key), slots) : slot + 1 < slots ? slot + 1 : 0;
    u32 holder = atomicCAS(table + slot, 0, own + 1);
    found += holder == 0;
    is_next_key = holder == 0 || shared_keys[holder - 1] == key;
    left &= left - is_next_key;
  }
  __syncwarp();

  const u32 sums = team.sum(found << 16 | __popc(valid));
  if (team.member() > 0 || piece.length == 0) return;
  goal.note_valid(piece, u16(sums));
  atomicAdd(goal.counts + piece.segment, sums >> 16);
}

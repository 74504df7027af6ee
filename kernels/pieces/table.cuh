// A hash table of a small piece's keys, for each team. A slot names a key in shared memory, so no
// key is reserved.
#pragma once
#include "pieces/team.cuh"

static_assert(SLOTS_PER_THREAD > HELD_KEYS);

// Cheaper than `mix`, since it is inside the probing loop; a table is small, so a poor hash costs
// little.
template <class K>
__device__ inline u32 quick_hash(K key) {
  u64 bits = key;
  if constexpr (sizeof(K) == 16) bits ^= mix(key >> 64);
  u32 hash = bits * 0x9E3779B97F4A7C15 >> 32;
  return (hash ^ hash >> 15) * 0x2C1B3C6D;
}

// A slot is 0, or has one more than its key's place in its low half. The high half is the caller's.
static_assert(TILE < 1 << 16);

__device__ inline u32* team_slots(const Team& team) {
  return reinterpret_cast<u32*>(shared_keys + TILE) + team.first_thread() * SLOTS_PER_THREAD;
}

__device__ inline Key key_in(u32 slot) { return shared_keys[u16(slot) - 1]; }

// Calls `found(slot, is_new)` for each of the thread's valid keys, and returns how many it has. The
// whole block must call this.
template <class Found>
__device__ inline u32 enter_keys(const Team& team, const Source& source, Piece piece, Found found) {
  u32* tables = reinterpret_cast<u32*>(shared_keys + TILE);
  Key keys[HELD_KEYS];
  const u32 valid = team.load(source, piece, keys);
#pragma unroll
  for (u32 i = 0; i < SLOTS_PER_THREAD; ++i) tables[i * THREADS + threadIdx.x] = 0;
#pragma unroll
  for (u32 i = 0; i < HELD_KEYS; ++i) shared_keys[i * THREADS + threadIdx.x] = keys[i];
  __syncthreads();

  // One loop for all of a thread's keys, so that no lane waits for another's long probe.
  u32* table = team_slots(team);
  const u32 slots = team.size * SLOTS_PER_THREAD;
  u32 slot = 0;
  bool is_next_key = true;
  for (u32 left = valid; left;) {
    u32 own = (__ffs(left) - 1) * THREADS + threadIdx.x;
    Key key = shared_keys[own];
    slot = is_next_key ? __umulhi(quick_hash(key), slots) : slot + 1 < slots ? slot + 1 : 0;
    u32 holder = atomicCAS(table + slot, 0, own + 1);
    is_next_key = holder == 0 || key_in(holder) == key;
    if (is_next_key) found(table + slot, holder == 0);
    left &= left - is_next_key;
  }
  __syncwarp();
  return __popc(valid);
}

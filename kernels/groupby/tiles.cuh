// The loop of the fused folds: load a tile of rows, find each one's group, and update its states.
//
// Besides what aggregates/pass.cuh needs, the host defines THREADS, ROWS_PER_THREAD and COMBINE.
// A kernel brings `Groups`, which numbers its groups with entries from 1:
//   load(row)            the row's key
//   guess(key)           a Guess; all of a tile's are made before any is used
//   search(key)          the entry, or 0, for a key whose guess was unsure
//   drops(row)           whether a row without an entry belongs to no group at all
//   may_drop()           whether any can
//   group(entry)         its place in global memory
//   add(entry, partials)
#pragma once
#include "aggregates/pass.cuh"
#include "groupby/selection.cuh"

using Lifted = Partials<LAST_ROUND>;

struct Guess {
  u32 entry;
  bool unsure;
  bool foreign;  // Another block sees to this row.
};

extern __shared__ uint4 shared_memory[];

template <class T>
__device__ inline T* shared_at(u32 byte) {
  return reinterpret_cast<T*>(reinterpret_cast<u8*>(shared_memory) + byte);
}

__device__ inline void clear_shared(u32 bytes) {
  for (u32 i = threadIdx.x; i < bytes / sizeof(uint4); i += blockDim.x) shared_memory[i] = {};
  __syncthreads();
}

// Folds ROWS_PER_THREAD * 32 consecutive rows with one warp. Returns a bit for each of this lane's
// rows that has no entry.
template <class Groups>
__device__ inline u32 fold_tile(const Groups& groups, const Inputs& inputs,
                                const GlobalStates& totals, u32 first_row, u32 rows) {
  decltype(groups.load(0)) keys[ROWS_PER_THREAD];
  Row loaded[ROWS_PER_THREAD];
  Guess guesses[ROWS_PER_THREAD];
  // Rows past the end reread the last one, so that no branch keeps the loads from overlapping.
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    u32 row = min(first_row + i * WARP, rows - 1);
    keys[i] = groups.load(row);
    loaded[i].load(inputs, row);
  }
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) guesses[i] = groups.guess(keys[i]);

  u32 left = 0;
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    u32 row = first_row + i * WARP;
    u32 entry = guesses[i].unsure ? groups.search(keys[i]) : guesses[i].entry;
    left |= u32(entry == 0 && row < rows && !guesses[i].foreign) << i;
    // Without this the lanes stay apart after probing, which costs several times over.
    __syncwarp();
    if (row >= rows) entry = 0;
    Lifted lifted{inputs};
    if (entry != 0) lifted.lift(loaded[i], row, totals, LAST_ROUND == 2 ? groups.group(entry) : 0);
    bool leads = !COMBINE || lifted.combine(entry);
    if (leads && entry != 0) groups.add(entry, lifted);
  }
  return left;
}

// Folds this block's share of the rows, as the `block`th of `blocks`.
template <class Groups>
__device__ inline void fold_tiles(const Groups& groups, const Inputs& inputs,
                                  const GlobalStates& totals, const Misses& misses, u32 rows,
                                  u32 block, u32 blocks) {
  u32 warp = (block * THREADS + threadIdx.x) / WARP;
  for (u32 tile = warp * WARP * ROWS_PER_THREAD; tile < rows;
       tile += blocks * THREADS * ROWS_PER_THREAD) {
    u32 left = fold_tile(groups, inputs, totals, tile + lane(), rows);
    auto row_of = [=](u32 i) { return tile + lane() + i * WARP; };
    if (groups.may_drop()) {
      for (u32 bits = left; bits; bits &= bits - 1) {
        if (groups.drops(row_of(__ffs(bits) - 1))) left ^= bits & -bits;
      }
    }
    if (!misses.list<ROWS_PER_THREAD>(left, row_of)) break;
  }
  __syncthreads();
}

// A run of groups that each have the same number of copies of their states. Threads use different
// copies, so that they seldom collide.
struct Tier {
  u32 first_cell, first_entry, copy_bits;

  __device__ u32 cell(u32 entry) const {
    // Lanes that have combined are mostly the lowest, so there the warp must tell them apart.
    u32 copy = (threadIdx.x + (COMBINE ? threadIdx.x / WARP : 0)) & ((1u << copy_bits) - 1);
    return first_cell + ((entry - first_entry) << copy_bits) + copy;
  }

  // Merges the copies of each of `entries` groups, and hands the result to `emit`.
  template <class Emit>
  __device__ void flush(const Inputs& inputs, SharedStates states, u32 entries, Emit emit) const {
    u32 cells = entries << copy_bits, together = min(1u << copy_bits, WARP);
#pragma unroll 1
    for (u32 cell = threadIdx.x; cell - lane() < cells; cell += THREADS) {
      Lifted lifted{inputs};
      if (cell < cells) lifted.read(states, first_cell + cell);
#pragma unroll 1
      for (u32 distance = 1; distance < together; distance *= 2) {
        lifted.absorb(lane() ^ distance, true);
      }
      if (cell < cells && (cell & (together - 1)) == 0)
        emit(first_entry + (cell >> copy_bits), lifted);
    }
  }
};

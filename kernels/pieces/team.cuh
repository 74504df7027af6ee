// A team: the neighbouring threads, a power of two of them, that hold one small piece. The size is
// an argument, so one kernel serves pieces from a thread's worth to a block's.
#pragma once
#include "pieces/piece.cuh"

// Between the rows of a team's keys in shared memory. The padding spreads neighbouring ranks over
// the banks.
constexpr u32 ROW_STRIDE = THREADS + 16 / sizeof(Key);

__device__ inline void put_in_order(Key& low, Key& high) {
  Key first = low, second = high;
  low = second < first ? second : first;
  high = second < first ? first : second;
}

// Batcher's odd-even merge sort of eight keys.
__device__ inline void sort_own(Key (&keys)[HELD_KEYS]) {
  static_assert(HELD_KEYS == 8);
  constexpr u32 PAIRS[][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                              {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                              {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
#pragma unroll
  for (u32 i = 0; i < 19; ++i) put_in_order(keys[PAIRS[i][0]], keys[PAIRS[i][1]]);
}

// Sorts keys that rise and then fall, or any rotation of such keys.
__device__ inline void merge_own(Key (&keys)[HELD_KEYS]) {
#pragma unroll
  for (u32 distance = HELD_KEYS / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (u32 i = 0; i < HELD_KEYS; ++i) {
      if (!(i & distance)) put_in_order(keys[i], keys[i + distance]);
    }
  }
}

// The first `threads` threads of the block, in whole warps, must call each method together.
struct Team {
  u32 size, threads;

  __device__ u32 member() const { return threadIdx.x & (size - 1); }
  __device__ u32 first_thread() const { return threadIdx.x - member(); }

  // The team's own among `count` pieces, or an empty one.
  __device__ Piece take(const Piece* pieces, u32 count) const {
    u64 index = thread_index() >> (__ffs(size) - 1);
    return index < count ? pieces[index] : Piece{};
  }

  __device__ u32 load(const Source& source, Piece piece, Key (&keys)[HELD_KEYS]) const {
    return source.load(piece, keys, [&](u32 item) { return item * size + member(); });
  }

  __device__ void sync() const {
    if (size <= WARP) {
      __syncwarp();
    } else {
      asm volatile("bar.sync 1, %0;" : : "r"(threads) : "memory");
    }
  }

  __device__ u32 sum(u32 value) const {
    __shared__ u32 warp_sums[THREADS / WARP];
    for (u32 distance = 1; distance < min(size, WARP); distance *= 2) {
      value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    if (size <= WARP) return value;
    if (lane() == 0) warp_sums[threadIdx.x / WARP] = value;
    sync();
    value = 0;
    for (u32 warp = 0; warp < size / WARP; ++warp) value += warp_sums[first_thread() / WARP + warp];
    sync();
    return value;
  }

  // A bitonic sort, whose result `sorted` reads.
  __device__ void sort(Key (&keys)[HELD_KEYS]) const {
    sort_own(keys);
#pragma unroll 1
    for (u32 half = 1; half < size; half *= 2) {
      exchange<true>(keys, half);
#pragma unroll 1
      for (u32 distance = half / 2; distance > 0; distance /= 2) exchange<false>(keys, distance);
      merge_own(keys);
    }
    publish(keys);
  }

  __device__ Key sorted(u32 rank) const {
    return shared_keys[rank % HELD_KEYS * ROW_STRIDE + first_thread() + rank / HELD_KEYS];
  }

  // Loads and sorts a piece, and returns how many of its keys are valid.
  __device__ u32 sort(const Source& source, Piece piece) const {
    Key keys[HELD_KEYS];
    u32 valid = load(source, piece, keys);
    sort(keys);
    return source.column.validity ? sum(__popc(valid)) : piece.length;
  }

 private:
  __device__ void publish(const Key (&keys)[HELD_KEYS]) const {
    sync();
#pragma unroll
    for (u32 i = 0; i < HELD_KEYS; ++i) shared_keys[i * ROW_STRIDE + threadIdx.x] = keys[i];
    sync();
  }

  // Of each pair of keys, the lower thread keeps the lower. The partner is `distance` away, or, if
  // MIRRORED, at the other end of twice as many threads, with its keys taken backward.
  template <bool MIRRORED>
  __device__ void exchange(Key (&keys)[HELD_KEYS], u32 distance) const {
    u32 partner = threadIdx.x ^ (MIRRORED ? 2 * distance - 1 : distance);
    Key others[HELD_KEYS];
    if (distance < WARP) {
#pragma unroll
      for (u32 i = 0; i < HELD_KEYS; ++i) others[i] = shuffle(keys[i], partner % WARP);
    } else {
      publish(keys);
#pragma unroll
      for (u32 i = 0; i < HELD_KEYS; ++i) others[i] = shared_keys[i * ROW_STRIDE + partner];
    }
    bool is_upper = threadIdx.x & distance;
#pragma unroll
    for (u32 i = 0; i < HELD_KEYS; ++i) {
      Key other = others[MIRRORED ? HELD_KEYS - 1 - i : i];
      keys[i] = (other < keys[i]) != is_upper ? other : keys[i];
    }
  }
};

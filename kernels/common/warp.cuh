// Warp and block primitives. Every lane of the warp must call them together.
#pragma once
#include "common/types.cuh"

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = ~0u;

__device__ inline u32 lane() { return threadIdx.x % WARP; }
__device__ inline u32 lanes_below() { return (1u << lane()) - 1; }

// The value that the lane `source` holds.
template <class T>
__device__ inline T shuffle(T value, u32 source) {
  struct Words {
    u32 word[sizeof(T) / 4];
  } words = bit_cast<Words>(value);
#pragma unroll
  for (u32& word : words.word) word = __shfl_sync(ALL_LANES, word, source);
  return bit_cast<T>(words);
}

// Takes a place in a list for each lane that `wants` one, with one atomic for the warp.
__device__ inline u32 claim(u32* length, bool wants) {
  u32 wanting = __ballot_sync(ALL_LANES, wants);
  u32 first = 0;
  if (wanting && lane() == 0) first = atomicAdd(length, __popc(wanting));
  return shuffle(first, 0) + __popc(wanting & lanes_below());
}

// Adds the number of lanes for which `counts` holds.
__device__ inline void tally(u32* total, bool counts) {
  u32 counting = __ballot_sync(ALL_LANES, counts);
  if (counting && lane() == 0) atomicAdd(total, __popc(counting));
}

// An atomic maximum that mostly only reads. Any lanes may call it.
template <class Word>
__device__ inline void raise(Word* greatest, Word value) {
  if (value > *static_cast<volatile Word*>(greatest)) atomicMax(greatest, value);
}

// Merges the values of the lanes that have the same group, adjacent or not, by a tree of shuffles.
// Returns whether this lane is the lowest of its group, which then holds the result.
// `absorb(source, keep)` must shuffle from that lane, and merge what it gets if `keep`.
template <class Absorb>
__device__ inline bool combine_peers(u32 group, Absorb absorb) {
  u32 peers = __match_any_sync(ALL_LANES, group);
  u32 rank = __popc(peers & lanes_below());
  bool lowest = rank == 0;
  u32 above = peers & ~lanes_below() & ~(1u << lane());
  while (__any_sync(ALL_LANES, above)) {
    absorb(__ffs(above) - 1, above != 0);
    // Odd ranks have just been absorbed by the peer below them.
    u32 absorbed = __ballot_sync(ALL_LANES, rank & 1);
    above = rank & 1 ? 0 : above & ~absorbed;
    rank /= 2;
  }
  return lowest;
}

// The sum of the values up to and with this lane's.
template <class T>
__device__ inline T warp_prefix_sum(T value) {
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    T below = __shfl_up_sync(ALL_LANES, value, distance);
    if (lane() >= distance) value += below;
  }
  return value;
}

__device__ inline u32 warp_sum(u32 value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(ALL_LANES, value);
#else
  return shuffle(warp_prefix_sum(value), WARP - 1);
#endif
}

struct Prefix {
  u64 before, total;
};

// The sum of the values of the block's earlier threads, and of all of them.
__device__ inline Prefix block_prefix_sum(u64 value) {
  __shared__ u64 warp_totals[WARP];
  const u64 through = warp_prefix_sum(value);
  if (lane() == WARP - 1) warp_totals[threadIdx.x / WARP] = through;
  __syncthreads();
  Prefix prefix{through - value, 0};
  for (u32 warp = 0; warp < blockDim.x / WARP; ++warp) {
    if (warp < threadIdx.x / WARP) prefix.before += warp_totals[warp];
    prefix.total += warp_totals[warp];
  }
  __syncthreads();
  return prefix;
}

// The same for a total that fits 32 bits, once in a kernel. It saves a scatter up to a tenth.
__device__ inline Prefix tile_prefix_sum(u32 value) {
  __shared__ u32 warp_totals[WARP];
  const u32 through = warp_prefix_sum(value), warp = threadIdx.x / WARP;
  if (lane() == WARP - 1) warp_totals[warp] = through;
  __syncthreads();
  const u32 total = lane() < blockDim.x / WARP ? warp_totals[lane()] : 0;
  return {through - value + warp_sum(lane() < warp ? total : 0), warp_sum(total)};
}

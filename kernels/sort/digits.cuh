// Ranking the items of a warp by a digit of up to eight bits, in their own order.
#pragma once
#include "common/warp.cuh"

// The lanes that have the same digit. The match instruction slows down with each distinct value.
__device__ inline u32 peers_of(u32 digit) {
  u32 peers = ALL_LANES;
#pragma unroll
  for (u32 bit = 1; bit < DIGIT_VALUES; bit *= 2) {
    asm volatile(
        "{ .reg .pred set; .reg .b32 same;\n"
        "  and.b32 same, %1, %2;\n"
        "  setp.ne.u32 set, same, 0;\n"
        "  vote.sync.ballot.b32 same, set, 0xffffffff;\n"
        "  @!set not.b32 same, same;\n"
        "  and.b32 %0, %0, same; }"
        : "+r"(peers)
        : "r"(digit), "r"(bit));
  }
  return peers;
}

// The number of the warp's earlier items that have this digit. Adds its items to `warp_counts`.
__device__ inline u32 rank_in_warp(u32 digit, u32* warp_counts) {
  u32 peers = peers_of(digit), peers_below = peers & lanes_below(), earlier = 0;
  if (!peers_below) earlier = atomicAdd(warp_counts + digit, __popc(peers));
  u32 rank = shuffle(earlier, __ffs(peers) - 1) + __popc(peers_below);
  __syncwarp();
  return rank;
}

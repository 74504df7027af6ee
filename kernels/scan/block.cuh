// Segmented scans of a warp, of a block, and of the tiles of a launch.
//
// An `Op` has a `Partial` type of whole words, `identity()` and `merge(earlier, later)`. A head is
// the first item of a segment. Every lane of the warp must call these together.
#pragma once
#include "common/warp.cuh"

__device__ inline u32 lanes_through() { return (2u << lane()) - 1; }
__device__ inline u32 highest_bit(u32 bits) { return WARP - 1 - __clz(bits); }

// A bit for each of the ITEMS positions from `first`.
template <u32 ITEMS>
__device__ inline u32 heads_from(const u32* marks, u32 first, u32 rows) {
  if (!marks || first >= rows) return first == 0;
  u32 word = first / WARP, next = (word + 1) * WARP < rows ? marks[word + 1] : 0;
  return __funnelshift_r(marks[word], next, first) % (1u << ITEMS);
}

// The merge of each lane's value with those below it, as far as the nearest bit of `heads`.
template <class Op, class Partial = typename Op::Partial>
__device__ inline Partial warp_scan(const Op& op, Partial value, u32 heads = 0) {
  u32 reach = lane() - highest_bit((heads | 1) & lanes_through());
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    Partial earlier = shuffle(value, lane() - distance);
    if (distance <= reach) value = op.merge(earlier, value);
  }
  return value;
}

// Some neighbouring items: the merge of those from the last head on, or of all if they have none.
template <class Partial>
struct Stretch {
  Partial partial;
  u32 has_head;
};

template <class Op, class Partial = typename Op::Partial>
__device__ inline Stretch<Partial> join(const Op& op, Stretch<Partial> earlier,
                                        Stretch<Partial> later) {
  if (later.has_head) return later;
  return {op.merge(earlier.partial, later.partial), earlier.has_head};
}

template <class Partial>
struct BlockScan {
  Stretch<Partial> earlier_warps, total;
};

// Joins the stretches of a block's warps, each of which is the same in all its lanes. Every thread
// of the block must call this, with a barrier between one call and the next.
template <class Op, class Partial = typename Op::Partial>
__device__ inline BlockScan<Partial> scan_warps(const Op& op, Stretch<Partial> own) {
  __shared__ Stretch<Partial> of_warps[WARP];
  u32 warp = threadIdx.x / WARP;
  if (lane() == 0) of_warps[warp] = own;
  __syncthreads();
  Stretch<Partial> none{op.identity(), false};
  Stretch<Partial> listed = lane() < blockDim.x / WARP ? of_warps[lane()] : none;
  u32 heads = __ballot_sync(ALL_LANES, listed.has_head);
  Partial through = warp_scan(op, listed.partial, heads);
  Stretch<Partial> earlier{shuffle(through, warp - 1), heads % (1u << warp) != 0};
  return {warp ? earlier : none, {shuffle(through, WARP - 1), heads != 0}};
}

// How the tiles of a single-pass scan learn what comes before them (Merrill and Garland's decoupled
// look-back). Each word of a report holds its status too, so a report needs no fence.
template <class Op, class Partial = typename Op::Partial>
struct TileReports {
  static constexpr u32 WORDS = sizeof(Partial) / 4;
  enum Status : u32 { MISSING, TILE_ALONE, COMPLETE };
  struct Pieces {
    u32 piece[WORDS];
  };

  FIELDS(Reports);

  // Tiles are claimed in order, so a block only ever waits for blocks that are running. Every
  // thread of the block must call this, once.
  __device__ u32 claim_tile() const {
    __shared__ u32 claimed;
    if (threadIdx.x == 0) claimed = atomicAdd(reinterpret_cast<u32*>(words), 1);
    __syncthreads();
    return claimed;
  }

  // The result of the item before a tile. Every thread of the block must call this, once.
  __device__ Partial before(const Op& op, u32 tile, Stretch<Partial> total) const {
    __shared__ Partial found;
    if (threadIdx.x < WARP) {
      publish(tile, total.partial, total.has_head ? COMPLETE : TILE_ALONE);
      Partial earlier = look_back(op, tile);
      if (!total.has_head) publish(tile, op.merge(earlier, total.partial), COMPLETE);
      if (lane() == 0) found = earlier;
    }
    __syncthreads();
    return found;
  }

 private:
  __device__ volatile u64* report(u32 tile) const { return words + 1 + u64(tile) * WORDS; }

  __device__ void publish(u32 tile, Partial partial, Status status) const {
    if (lane() != 0) return;
    Pieces pieces = bit_cast<Pieces>(partial);
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) report(tile)[i] = u64(status) << 32 | pieces.piece[i];
  }

  // A report that is half rewritten is missing.
  __device__ u32 read(u32 tile, Partial& partial) const {
    Pieces pieces;
    u32 status = TILE_ALONE | COMPLETE;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) {
      u64 word = report(tile)[i];
      pieces.piece[i] = word;
      status &= word >> 32;
    }
    partial = bit_cast<Partial>(pieces);
    return status;
  }

  __device__ Partial look_back(const Op& op, u32 tile) const {
    Partial earlier = op.identity();
    for (i32 own = tile - WARP + lane();; own -= WARP) {
      Partial partial = op.identity();
      u32 complete, missing;
      do {
        u32 status = own < 0 ? COMPLETE : read(own, partial);
        complete = __ballot_sync(ALL_LANES, status == COMPLETE);
        missing = __ballot_sync(ALL_LANES, status == MISSING);
        // Tiles before the last complete one do not matter.
      } while (missing > complete);
      earlier = op.merge(shuffle(warp_scan(op, partial, complete), WARP - 1), earlier);
      if (complete) return earlier;
    }
  }
};

// A segmented scan that reads each row once. A block holds a tile in shared memory, reports its
// total as early as it can, and scans it once it knows what came before. Lanes take neighbouring
// rows to load and to store, and a stretch each to scan, which needs few shuffles.
//
// The host defines Running, Out, NULLABLE, BACKWARD, CHECKED, THREADS and ITEMS (for each thread).
#include "scan/block.cuh"

using Partial = Running::Partial;
using Reports = TileReports<Running>;
// As many as have room for their tiles and their threads.
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = __CUDA_ARCH__ >= 900 ? 5 : 4;
static_assert(ITEMS < WARP && ITEMS % 2 == 1, "stretches must start in different banks");

template <class Op, bool IS_CHECKED = CHECKED>
__device__ inline bool overflows(const Op& op, Partial before, Partial item) {
  if constexpr (IS_CHECKED) {
    return op.overflows(before, item);
  } else {
    return false;
  }
}

// A position is a row, counted from the last when going BACKWARD. `marks` has a bit for each
// position that is a head, and is null for one segment.
KERNEL(scan_tiles, __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)) {
  __shared__ Partial items[THREADS * ITEMS];
  const Running running;
  const u32 tile = reports.claim_tile(), warp_start = (threadIdx.x - lane()) * ITEMS;
  const u32 first = tile * THREADS * ITEMS + warp_start;
  Partial* const striped = items + warp_start + lane();
  Partial* const stretch = items + threadIdx.x * ITEMS;
  // This lane's striped items are WARP positions apart, and those from `left` on are past the end.
  const i32 left = rows - first - lane();
  const i64 first_row = BACKWARD ? i64(left) - 1 : i64(first + lane());
  auto row_of = [=](i32 item) { return first_row + (BACKWARD ? -item : item) * i32(WARP); };
  auto exists = [=](i32 item) { return item * i32(WARP) < left; };

  const u32 heads = heads_from<ITEMS>(marks, first + lane() * ITEMS, rows);
  decltype(running.load(input, 0)) values[ITEMS] = {};
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    if (exists(i)) values[i] = running.load(input, row_of(i));
  }
  // No result depends on the items past the end.
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    bool valid = !NULLABLE || (exists(i) && input.mask_bit(row_of(i)));
    striped[i * WARP] = valid ? running.lift(values[i], row_of(i)) : running.identity();
  }
  __syncwarp();

  Partial total = running.identity();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    bool is_head = heads >> i & 1;
    if (Running::LIFTS_HEADS && is_head) stretch[i] = running.lift_head(first + lane() * ITEMS + i);
    total = is_head ? stretch[i] : running.merge(total, stretch[i]);
  }
  const u32 with_heads = __ballot_sync(ALL_LANES, heads);
  total = warp_scan(running, total, with_heads);
  const Stretch<Partial> lower_lanes{shuffle(total, lane() - 1), (with_heads & lanes_below()) != 0};
  const BlockScan<Partial> block = scan_warps(running, {shuffle(total, WARP - 1), with_heads != 0});
  Stretch<Partial> before{reports.before(running, tile, block.total), false};
  before = join(running, before, block.earlier_warps);
  Partial carry = (lane() ? join(running, before, lower_lanes) : before).partial;

  u32 overflowed = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    Partial earlier = heads >> i & 1 ? running.identity() : carry;
    overflowed |= u32(overflows(running, earlier, stretch[i])) << i;
    carry = running.merge(earlier, stretch[i]);
    stretch[i] = exclusive ? earlier : carry;
  }
  // The items past the end are zeros, which overflow nothing.
  if (overflowed) overflow.note(first + lane() * ITEMS + __ffs(overflowed) - 1);
  __syncwarp();

  Place place{0, rows, offsets, Running::NEEDS_SEGMENT ? offsets.find(first) : 0};
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    place.row = row_of(i);
    if (exists(i)) output[row_of(i)] = running.finish(striped[i * WARP], place);
  }
}

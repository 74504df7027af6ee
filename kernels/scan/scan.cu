// A segmented scan that reads each row once. A block holds a tile in registers, reports its total
// as early as it can, and scans it once it knows what came before.
//
// The host defines Running, Out, NULLABLE, BACKWARD, THREADS, ITEMS (for each thread) and
// BLOCKS_PER_MULTIPROCESSOR.
#include "scan/block.cuh"

using Partial = Running::Partial;
static_assert(ITEMS <= WARP, "a lane holds the heads of each item");

// A position is a row, counted from the last when going BACKWARD. `marks` has a bit for each
// position that is a head, and is null for one segment.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    scan(Column input, u32 rows, const u32* marks, Offsets offsets, bool exclusive,
         TileReports<Running> reports, Out* output) {
  const Running running;
  const u32 tile = reports.claim_tile();
  const u32 first = (tile * THREADS + threadIdx.x - lane()) * ITEMS;
  // This lane's items are WARP positions apart, and those from `left` on are past the end.
  const i32 left = rows - first - lane();
  const i64 first_row = BACKWARD ? i64(left) - 1 : i64(first + lane());
  auto row_of = [=](i32 item) { return first_row + (BACKWARD ? -item : item) * i32(WARP); };
  auto exists = [=](i32 item) { return item * i32(WARP) < left; };

  u32 own_heads = first == 0 && lane() == 0;
  if (marks && lane() < ITEMS && first + lane() * WARP < rows) {
    own_heads = marks[first / WARP + lane()];
  }
  decltype(running.load(input, 0)) values[ITEMS] = {};
  u32 valid_items = 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    if (exists(i)) values[i] = running.load(input, row_of(i));
    if (NULLABLE && exists(i)) valid_items |= u32(input.mask_bit(row_of(i))) << i;
  }
  // No result depends on the items past the end.
  Partial items[ITEMS];
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    items[i] = !NULLABLE || valid_items >> i & 1 ? running.lift(values[i], row_of(i)) : running.identity();
    if (Running::LIFTS_HEADS && shuffle(own_heads, i) >> lane() & 1) {
      items[i] = running.lift_head(row_of(i));
    }
  }

  const u32 with_heads = __ballot_sync(ALL_LANES, own_heads);
  u32 last_head = 0;
  if (with_heads) {
    u32 item = highest_bit(with_heads);
    last_head = item * WARP + highest_bit(shuffle(own_heads, item));
  }
  Partial total = running.identity();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    if (i * WARP + lane() >= last_head) total = running.merge(total, items[i]);
  }
  total = shuffle(warp_scan(running, total), WARP - 1);
  BlockScan<Partial> block = scan_warps(running, {total, with_heads != 0});
  Partial carry = reports.before(running, tile, block.total);
  carry = join(running, {carry, false}, block.earlier_warps).partial;

  Place place{0, rows, offsets, Running::NEEDS_SEGMENT ? offsets.find(first) : 0};
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    u32 heads = with_heads ? shuffle(own_heads, i) : 0;
    Partial result = continue_scan(running, carry, items[i], heads, exclusive);
    place.row = row_of(i);
    if (exists(i)) output[row_of(i)] = running.finish(result, place);
  }
}

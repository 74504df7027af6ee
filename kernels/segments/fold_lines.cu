// Folds the runs, or a prefix, of each line of an array. Neighbouring threads take neighbouring
// lines, and then neighbouring places in them, so that they read neighbouring rows.
//
// The host defines STEPS.
#include "segments/rows.cuh"

struct Walk {
  FIELDS(Walk);
};

// Adds to states that start out zeroed.
KERNEL(fold_lines) {
  constexpr u32 NO_GROUP = ~0u;
  const u32 stride = walk.stride, ways = walk.ways;
  const u32 column = thread_index() % stride, way = thread_index() / stride % ways;
  const u64 share = thread_index() / stride / ways, block = share / walk.pieces;
  const u32 first = share % walk.pieces * walk.piece;
  u32 end = block < walk.blocks ? min(first + walk.piece, walk.length) : 0;
  if (end && walk.prefixes) end = min(end, walk.prefixes[block * stride + column]);
  auto row_at = [&](u32 place) { return (u32(block * walk.length) + place) * stride + column; };

  u32 group = NO_GROUP;
  Lifted total{reader.inputs};
#pragma unroll 1
  for (u32 place = first + way; place < end; place += STEPS * ways) {
    Row loaded[STEPS];
    u32 runs[STEPS];
#pragma unroll
    for (u32 i = 0; i < STEPS; ++i) {
      u32 own = min(place + i * ways, end - 1);
      loaded[i].load(reader.inputs, row_at(own));
      runs[i] = walk.run_numbers ? __ldg(walk.run_numbers + own) - 1 : 0;
    }
#pragma unroll
    for (u32 i = 0; i < STEPS; ++i) {
      if (place + i * ways >= end) break;
      u32 own = (u32(block * walk.runs) + runs[i]) * stride + column;
      if (own != group && group != NO_GROUP) {
        total.add_to(states, group);
        total.clear();
      }
      group = own;
      total.merge(reader.lift(loaded[i], row_at(place + i * ways), states, group));
    }
  }
  __syncwarp();
  if (total.combine(group) && group != NO_GROUP) total.add_to(states, group);
}

// Marks each row whose packed key differs from that of the row before.
#include "groupby/packed_keys.cuh"

// A warp takes MARK_ROWS * 32 consecutive rows.
KERNEL(mark_packed_runs) {
  u32 first = thread_index() / WARP * WARP * MARK_ROWS;
  if (first >= rows) return;
  Key keys[MARK_ROWS];
  Key last = reader.load(max(first, 1) - 1);
#pragma unroll
  for (u32 i = 0; i < MARK_ROWS; ++i) {
    keys[i] = reader.load(min(first + i * WARP + lane(), rows - 1));
  }
  u32 own_word = 0;
#pragma unroll
  for (u32 i = 0; i < MARK_ROWS; ++i) {
    // The last lane passes on the end of the 32 rows before.
    Key before = shuffle(lane() == WARP - 1 ? last : keys[i], (lane() + WARP - 1) % WARP);
    bool starts = !reader.same(before, keys[i]) || first + i * WARP + lane() == 0;
    u32 word = __ballot_sync(ALL_LANES, starts);
    if (lane() == i) own_word = word;
    last = keys[i];
  }
  if (lane() < MARK_ROWS && first + lane() * WARP < rows) {
    marks[first / WARP + lane()] = own_word;
  }
}

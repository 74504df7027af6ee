// Marks each row whose packed key differs from that of the row before.
#include "groupby/packed_keys.cuh"

// A warp takes ROWS_PER_THREAD * 32 consecutive rows.
extern "C" __global__ void mark_runs(const __grid_constant__ KeyReader reader, u32 rows,
                                     u32* marks) {
  u32 first = thread_index() / WARP * WARP * ROWS_PER_THREAD;
  if (first >= rows) return;
  Key keys[ROWS_PER_THREAD];
  Key last = reader.load(max(first, 1) - 1);
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    keys[i] = reader.load(min(first + i * WARP + lane(), rows - 1));
  }
  u32 own_word = 0;
#pragma unroll
  for (u32 i = 0; i < ROWS_PER_THREAD; ++i) {
    // The last lane passes on the end of the 32 rows before.
    Key before = shuffle(lane() == WARP - 1 ? last : keys[i], (lane() + WARP - 1) % WARP);
    bool starts = !reader.same(before, keys[i]) || first + i * WARP + lane() == 0;
    u32 word = __ballot_sync(ALL_LANES, starts);
    if (lane() == i) own_word = word;
    last = keys[i];
  }
  if (lane() < ROWS_PER_THREAD && first + lane() * WARP < rows) {
    marks[first / WARP + lane()] = own_word;
  }
}

// Folds listed frames in three merges each, however wide they are.
//
// The places hold what a tile's frames cover. If that is too much, they hold the rows where the
// frames start, one partial result for the gap that follows, and the rows where the frames end.
// Each chunk is folded from both ends. A frame is then the end of one chunk, the chunks that
// follow, and the start of another.
#include "window/tiles.cuh"

constexpr u32 NOWHERE = ~0u;

// Which rows the places hold: `left_rows` from `left` on; then, unless those fill the places, the
// gap and the rows from `right` on.
struct Layout {
  u32 left, left_rows, right;

  __device__ u32 row_at(u32 place) const {
    return place + (place < left_rows || !WIDE ? left : right - left_rows - 1);
  }

  // The place that follows the edge of a frame.
  __device__ u32 place_of(u32 edge) const {
    if (edge - left <= left_rows || !WIDE) return edge - left;
    return edge - right < PLACES - left_rows ? edge - right + left_rows + 1 : NOWHERE;
  }
};
static_assert(sizeof(Layout) == LAYOUT_BYTES);

// Suits frames that move forward. Any others are still right, but may need the tree.
__device__ inline Layout layout_for(Span first, Span last) {
  u32 low = min(first.start, last.start), high = max(first.end, last.end);
  if (high - low <= PLACES) return {low - min(low, (PLACES - (high - low)) / 2), PLACES, 0};
  u32 starts = min(max(first.start, last.start) - low, PLACES - 1);
  u32 ends = min(high - min(first.end, last.end), PLACES - 1);
  // An edge that jumps, as at the end of a group, gets only what the other can spare.
  if (starts + ends >= PLACES) (starts < ends ? ends : starts) = 0;
  u32 left_rows = starts + (PLACES - 1 - starts - ends) / 2;
  return {low, left_rows, high - (PLACES - 1 - left_rows)};
}

// A thread for each tile.
KERNEL(plan_tiles) {
  u64 tile = thread_index(), first = tile * tile_rows;
  if (first >= frames.rows) return;
  Layout layout = layout_for(frames.of(first), frames.of(min(first + tile_rows, frames.rows) - 1));
  layouts[tile] = layout;
  if (layout.left_rows < PLACES)
    gaps[tile] = tree.fold({layout.left + layout.left_rows, layout.right});
}

struct Folds {
  Measure measure;
  // From each place to the end of its chunk, and from the start of its chunk through each place.
  Planes<PLACES> suffixes = shared_places(), prefixes = suffixes + 1;
  // Each place alone. Unless frames are short enough to lie inside one chunk, the suffixes
  // replace these.
  Planes<PLACES> singles = suffixes + (SHORT ? 2 : 0);
  ChunkTable chunks;

  __device__ Folds(Measure measure, u32 levels)
      : measure(measure), chunks{measure, levels, {(suffixes + (SHORT ? 3 : 2)).first}} {}

  // Returns the fold of the thread's whole chunk.
  __device__ Partial fold_chunk() const {
    u32 first = threadIdx.x * CHUNK;
    Partial own[CHUNK];
#pragma unroll
    for (u32 i = 0; i < CHUNK; ++i) own[i] = singles[first + i];
    Partial prefix = own[0], suffix = own[CHUNK - 1];
#pragma unroll
    for (u32 i = 0; i < CHUNK; ++i) {
      if (i > 0) prefix = measure.merge(prefix, own[i]);
      if (i > 0) suffix = measure.merge(own[CHUNK - 1 - i], suffix);
      prefixes.put(first + i, prefix);
      suffixes.put(first + CHUNK - 1 - i, suffix);
    }
    return prefix;
  }

  // From one place through another, in a later chunk.
  __device__ Partial across(u32 first, u32 last) const {
    Partial ends = measure.merge(suffixes[first], prefixes[last]);
    return measure.merge(ends, chunks.between(first / CHUNK, last / CHUNK));
  }

  __device__ Partial inside_chunk(u32 first, u32 last) const {
    Partial sum = singles[first];
#pragma unroll 1
    while (first < last) sum = measure.merge(sum, singles[++first]);
    return sum;
  }
};

KERNEL(fold_tiles, __launch_bounds__(THREADS)) {
  Folds folds(tree.measure(), tiling.levels);
  u32 rows = frames.rows, first = blockIdx.x * u32(tiling.rows);
  u32 end = min(first + u32(tiling.rows), rows);
  Layout layout =
      WIDE ? tiling.layouts[blockIdx.x] : Layout{frames.moved(first, frames.reach_start), PLACES};

  // No frame covers a place past the last row, so it may hold anything.
  auto row_at = [&](u32 i) { return min(layout.row_at(i * THREADS + threadIdx.x), rows - 1); };
  Item<Input::Type> items[CHUNK];
#pragma unroll
  for (u32 i = 0; i < CHUNK; ++i) items[i] = tree.load(row_at(i));
  bool has_gap = WIDE && layout.left_rows < PLACES && layout.left_rows % THREADS == threadIdx.x;
  Partial gap = has_gap ? tiling.gaps[blockIdx.x] : folds.measure.identity();
  Span upcoming = frames.listed(min(first + threadIdx.x, end - 1));
  // The later frames of this tile are then in the cache by the time that they are needed.
  if (first + threadIdx.x * WARP < end) {
    if (frames.starts) prefetch(frames.starts + first + threadIdx.x * WARP);
    if (frames.ends) prefetch(frames.ends + first + threadIdx.x * WARP);
  }
#pragma unroll
  for (u32 i = 0; i < CHUNK; ++i) {
    folds.singles.put(i * THREADS + threadIdx.x, tree.lift(items[i], row_at(i)));
  }
  if (has_gap) folds.singles.put(layout.left_rows, gap);
  __syncthreads();
  folds.chunks.fill(folds.fold_chunk());
  __syncthreads();

  // Frames that the places do not serve often repeat, as when each is a whole group.
  Span remembered{};
  Partial remembered_fold = folds.measure.identity();
#pragma unroll 1
  for (u32 row = first + threadIdx.x; row - lane() < end; row += THREADS) {
    Span frame{upcoming.start, max(upcoming.start, upcoming.end)};
    upcoming = frames.listed(min(row + THREADS, end - 1));
    u32 count = results.count(frame);
    u32 from = layout.place_of(frame.start), to = layout.place_of(frame.end);
    Partial partial = folds.measure.identity();
    if (count > 0) {
      if (from / CHUNK < (to - 1) / CHUNK && (!WIDE || to != NOWHERE)) {
        partial = folds.across(from, to - 1);
      } else if (SHORT) {
        partial = folds.inside_chunk(from, to - 1);
      } else {
        if (frame.start != remembered.start || frame.end != remembered.end) {
          remembered = frame;
          remembered_fold = tree.fold(frame);
        }
        partial = remembered_fold;
      }
    }
    bool valid = row < end && results.store(folds.measure, row, partial, count);
    if (results.mask) store_validity(results.mask, row, end, valid);
  }
}

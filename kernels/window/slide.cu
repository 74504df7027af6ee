// Folds frames of one width, each a row after the last.
//
// A thread takes the frames that start in one chunk. They all hold the middle: the rows from the
// end of that chunk to the end of the first frame. Each is then a suffix of the chunk, the middle,
// and a prefix of the rows that follow it.
//
// A narrow tile's places hold all that its frames cover. A wide tile has a second array of places
// for the rows where its frames end, and one partial result for the gap between the two.
#include "window/tiles.cuh"

constexpr u32 WARP_PLACES = WARP * CHUNK;

// A thread for each tile.
KERNEL(fold_gaps) {
  u64 tile = thread_index(), first = tile * tile_rows;
  if (first >= frames.rows) return;
  u32 start = min(max(frames.reach_start + i64(first + tile_rows), 0ll), i64(frames.rows));
  gaps[tile] = tree.fold({start, frames.moved(first, frames.reach_end)});
}

// A warp's share of an array of places, on its way there.
struct Loaded {
  Item<Input::Type> items[CHUNK];
  u32 first_row;  // Of this lane. Rows before the column wrap around to rows after it.

  static __device__ u32 first_place() { return threadIdx.x / WARP * WARP_PLACES + lane(); }

  __device__ Loaded(const Tree& tree, i64 row_of_place_0) {
    first_row = min(max(row_of_place_0, -i64(PLACES)), i64(tree.rows)) + first_place();
    // Loads that each have a condition of their own may be made to wait for one another.
    if (row_of_place_0 >= 0 && row_of_place_0 + PLACES <= i64(tree.rows)) {
#pragma unroll
      for (u32 i = 0; i < CHUNK; ++i) items[i] = tree.load(first_row + i * WARP);
      return;
    }
#pragma unroll
    for (u32 i = 0; i < CHUNK; ++i) {
      u32 row = first_row + i * WARP;
      items[i] = row < u32(tree.rows) ? tree.load(row) : Item<Input::Type>{};
    }
  }

  __device__ void store(const Tree& tree, Planes<PLACES> places) const {
#pragma unroll
    for (u32 i = 0; i < CHUNK; ++i) {
      places.put(first_place() + i * WARP, tree.lift(items[i], first_row + i * WARP));
    }
  }
};

__device__ inline Partial fold_places(Measure measure, Planes<PLACES> places, u32 first, u32 count,
                                      Partial sum) {
#pragma unroll 1
  for (u32 place = first; place < first + count; ++place) sum = measure.merge(sum, places[place]);
  return sum;
}

// The later threads' chunks of starts, the gap, and the earlier threads' chunks of ends.
__device__ inline Partial wide_middle(Measure measure, Partial starts, Partial gap, Partial ends) {
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    Partial later = shuffle(starts, lane() + distance), earlier = shuffle(ends, lane() - distance);
    if (lane() + distance < WARP) starts = measure.merge(starts, later);
    if (lane() >= distance) ends = measure.merge(ends, earlier);
  }
  Planes<WARPS> of_starts{(shared_places() + 2).first}, of_ends = of_starts + 1;
  u32 own_warp = threadIdx.x / WARP;
  if (lane() == 0) of_starts.put(own_warp, starts);
  if (lane() == WARP - 1) of_ends.put(own_warp, ends);
  Partial later = shuffle(starts, lane() + 1), earlier = shuffle(ends, lane() - 1);
  if (lane() < WARP - 1) gap = measure.merge(gap, later);
  if (lane() > 0) gap = measure.merge(gap, earlier);
  __syncthreads();
#pragma unroll 1
  for (u32 other = 1; other < blockDim.x / WARP; ++other) {
    gap = measure.merge(gap, other <= own_warp ? of_ends[other - 1] : of_starts[other]);
  }
  return gap;
}

// Each warp writes the results of the folds that it has put in its own places.
__device__ inline void write_results(Measure measure, Frames frames, Results results, Span tile) {
  u32 place = Loaded::first_place();
  i64 width = frames.reach_end - frames.reach_start;
  bool is_cut =
      frames.reach_start + tile.start < 0 || frames.reach_end + tile.end > i64(frames.rows);
  if (!Input::NULLABLE && !results.mask && !is_cut && width > 0) {
#pragma unroll
    for (u32 i = 0; i < CHUNK; ++i, place += WARP) {
      if (place >= tile.length()) return;
      results.store(measure, tile.start + place, shared_places()[place], max(u32(width), 1));
    }
    return;
  }
#pragma unroll 3
  for (u32 i = 0; i < CHUNK; ++i, place += WARP) {
    u32 row = tile.start + place, count = results.count(frames.reach_of(min(row, tile.end - 1)));
    bool valid = row < tile.end && results.store(measure, row, shared_places()[place], count);
    if (results.mask) store_validity(results.mask, row, tile.end, valid);
  }
}

KERNEL(slide_tiles, __launch_bounds__(THREADS)) {
  Measure measure = tree.measure();
  Planes<PLACES> starts = shared_places(), ends = starts + WIDE;
  u32 first = blockIdx.x * u32(tiling.rows), own = threadIdx.x * CHUNK;
  u32 width = WIDE ? 0 : max(frames.reach_end - frames.reach_start, 0ll);
  Partial middle = WIDE ? tiling.gaps[blockIdx.x] : measure.identity(), folds[CHUNK];
  Loaded at_starts(tree, frames.reach_start + first);
  if (WIDE) Loaded(tree, frames.reach_end + first).store(tree, ends);
  at_starts.store(tree, starts);
  WIDE ? __syncwarp() : __syncthreads();

  bool has_frames = WIDE || own < tiling.rows;
  if (!WIDE && width < CHUNK) {
#pragma unroll
    for (u32 i = 0; i < CHUNK; ++i) {
      folds[i] = fold_places(measure, starts, own + i, has_frames ? width : 0, middle);
    }
  } else {
    folds[CHUNK - 1] = starts[own + CHUNK - 1];
#pragma unroll
    for (i32 i = CHUNK - 2; i >= 0; --i) folds[i] = measure.merge(starts[own + i], folds[i + 1]);
    if (WIDE) {
      Partial of_ends = ends[own];
#pragma unroll
      for (u32 i = 1; i < CHUNK; ++i) of_ends = measure.merge(of_ends, ends[own + i]);
      middle = wide_middle(measure, folds[0], middle, of_ends);
    } else if (width >= 2 * CHUNK) {
      ChunkTable chunks{measure, u32(tiling.levels), {(starts + 1).first}};
      chunks.fill(folds[0]);
      __syncthreads();
      if (has_frames) middle = chunks.between(threadIdx.x, threadIdx.x + width / CHUNK);
    }
    if (has_frames) {
      middle = fold_places(measure, ends, own + width - width % CHUNK, width % CHUNK, middle);
#pragma unroll
      for (u32 i = 0; i < CHUNK; ++i) {
        if (i > 0) middle = measure.merge(middle, ends[own + width + i - 1]);
        folds[i] = measure.merge(folds[i], middle);
      }
    }
  }

  if (!WIDE) __syncthreads();
#pragma unroll
  for (u32 i = 0; i < CHUNK; ++i) starts.put(own + i, folds[i]);
  __syncwarp();
  write_results(measure, frames, results, {first, min(first + u32(tiling.rows), u32(frames.rows))});
}

// Quantiles of every frame, from a wavelet tree of ranks. The host defines T, the type of the
// values, before this file.
//
// Each tile of rows has 2^levels places, which hold all the rows that its frames cover. Sorting by
// tile and value gives each place a rank. A level of the tree marks one bit of each rank, from the
// highest, and moves the marked ranks to the upper half of their node. Ranks are a permutation, so
// nodes are aligned powers of two, and half of the ranks in any earlier node are marked.
#include "quantile/position.cuh"
#include "window/frames.cuh"

// What the sort compares. It would take the two zeros of floats for one value.
using Key = Choose<IS_FLOAT<T>, Bits<T>, T>;

struct Tiles {
  FIELDS(Tiles);

  // With one tile, the places are the rows.
  __device__ u32 first_row(u32 tile) const {
    return tile_rows < frames.rows ? frames.moved(tile * u32(tile_rows), frames.reach_start) : 0;
  }
};

// A null takes the greatest key, so no quantile of the valid values is changed by it.
KERNEL(place_values) {
  u64 place = thread_index();
  if (place >= tiles.places) return;
  u32 tile = place >> tiles.levels;
  u32 row =
      min(tiles.first_row(tile) + (place - (u64(tile) << tiles.levels)), tiles.frames.rows - 1);
  Bits<T> ordered = input.is_valid(row) ? ordered_bits(input.at<T>(row)) : ~Bits<T>(0);
  keys[place] = value_of_ordered<Key>(ordered);
  if (tile_numbers) tile_numbers[place] = tile;
}

KERNEL(rank_places) {
  if (thread_index() < places) ranks[order[thread_index()]] = thread_index();
}

// A thread for each word of marks; its warp reads the ranks.
KERNEL(mark_level) {
  u64 first = (thread_index() - lane()) * WARP + lane();
  u32 loaded[WARP], own = 0;
#pragma unroll
  for (u32 i = 0; i < WARP; ++i)
    loaded[i] = first + i * WARP < places ? ranks[first + i * WARP] : 0;
#pragma unroll
  for (u32 i = 0; i < WARP; ++i) {
    u32 word = __ballot_sync(ALL_LANES, loaded[i] >> bit & 1);
    if (lane() == i) own = word;
  }
  start_marks(own, places, words, block_counts);
}

// A block takes SPLIT_EACH places for each thread.
KERNEL(split_level) {
  u32 first = blockIdx.x * blockDim.x * SPLIT_EACH + threadIdx.x, loaded[SPLIT_EACH];
#pragma unroll
  for (u32 i = 0; i < SPLIT_EACH; ++i) loaded[i] = ranks[min(first + i * blockDim.x, places - 1)];
#pragma unroll
  for (u32 i = 0; i < SPLIT_EACH; ++i) {
    u32 place = min(first + i * blockDim.x, places - 1), node = place >> bit >> 1 << bit << 1;
    u32 marked = marks.before(place) - node / 2;
    u32 to = loaded[i] >> bit & 1 ? node + (1u << bit) + marked : place - marked;
    if (first + i * blockDim.x < places) split[to] = loaded[i];
  }
}

struct Wavelet {
  FIELDS(Wavelet);

  // The value that `index` others in the span are below. The span lies within `node`.
  __device__ T select(u32 levels, u32 node, Span span, u32 index) const {
    for (u32 bit = levels; bit--;) {
      Marks marks{words + bit * level_words};
      Span marked{marks.before(span.start) - node / 2, marks.before(span.end) - node / 2};
      u32 unmarked = span.length() - marked.length();
      if (index < unmarked) {
        span = {span.start - marked.start, span.end - marked.end};
      } else {
        index -= unmarked;
        node += 1u << bit;
        span = {node + marked.start, node + marked.end};
      }
    }
    return value_of_ordered<T>(ordered_bits(keys[order[node]]));
  }
};

struct Quantiles {
  FIELDS(Quantiles);
};

KERNEL(select_quantiles) {
  u32 rows = tiles.frames.rows, row = min(thread_index(), u64(rows - 1));
  Span frame = tiles.frames.of(row);
  u32 count = quantiles.valid.among(frame).length();
  bool valid = count >= quantiles.minimum;
  store_validity(mask, thread_index(), rows, valid);
  if (thread_index() >= rows) return;

  u32 tile = row / u32(tiles.tile_rows), node = tile << tiles.levels;
  u32 shift = node - tiles.first_row(tile);
  Span span{frame.start + shift, frame.end + shift};
  for (u32 i = 0; i < quantiles.count; ++i) {
    f64 result = 0;
    if (valid) {
      Position position = position_of(quantiles.method, quantiles.items[i], count);
      T low = wavelet.select(tiles.levels, node, span, position.lower), high = low;
      if (position.fraction > 0) high = wavelet.select(tiles.levels, node, span, position.upper());
      result = interpolate(low, high, position.fraction, quantiles.scale);
    }
    results[row * quantiles.count + i] = result;
  }
}

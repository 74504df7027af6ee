// Folds segments of neighbouring rows. Each warp takes an equal span of rows, whatever segments
// they are in, and writes the states of those that end there. What it has of the one that goes on
// past its span is a carry, which a second kernel adds.
//
// The host defines THREADS, STEPS (a power of two below 32) and CARRY_BYTES.
#include "scan/block.cuh"
#include "segments/marks.cuh"
#include "segments/offsets.cuh"
#include "segments/rows.cuh"

struct Heads {
  FIELDS(Heads);

  // The first row of all starts the segment that is already open.
  __device__ u32 own_word(u32 chunk, u32 end) const {
    u32 row = chunk + lane() * WARP;
    return marks && row < end ? __ldg(marks + row / WARP) & ~u32(row == 0) : 0;
  }

  __device__ u32 open_before(u32 chunk) const {
    return ranks ? max(__ldg(ranks + chunk / CHUNK_ROWS), 1) - 1 : offsets.find(max(chunk, 1) - 1);
  }
};

struct Carry {
  u32 segment;
#define X(s, i, column, byte, anchor) State##s::Partial partial##s;
  FOR_EACH_STATE(X)
#undef X
};
static_assert(sizeof(Carry) <= CARRY_BYTES);

template <class From, class To>
__device__ inline void copy_partials(const From& from, To& to) {
#define X(s, i, column, byte, anchor) to.partial##s = from.partial##s;
  FOR_EACH_STATE(X)
#undef X
}

__device__ inline void merge_lanes(Lifted& lifted) {
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) lifted.absorb(lane() ^ distance, true);
}

__device__ inline void close_open(const GlobalStates& states, Lifted& open, u32 segment) {
  merge_lanes(open);
  if (lane() == 0) open.put(states, segment);
  open.clear();
}

// For 32 rows with at least one head. The lanes' `open` states belong to `open_segment` before, and
// to the last head's segment after.
__device__ inline void close_segments(const GlobalStates& states, u32 heads, Lifted lifted,
                                      u32 segment, Lifted& open, u32 open_segment) {
  u32 below = heads & lanes_through(), above = heads & ~lanes_through();
  if (!below) open.merge(lifted);
  close_open(states, open, open_segment);
  if (!above) open.merge(lifted);
  if (__popc(heads) == 1) return;

  u32 rows_left = below && above ? __ffs(above) - 1 - lane() : 0;
#pragma unroll 1
  for (u32 distance = 1; __any_sync(ALL_LANES, distance < rows_left); distance *= 2) {
    lifted.absorb(lane() + distance, distance < rows_left);
  }
  if (heads >> lane() & 1 && above) lifted.put(states, segment);
}

// `span` is a multiple of CHUNK_ROWS. The states of empty segments are left as they are.
KERNEL(fold_spans, __launch_bounds__(THREADS, 4)) {
  // The shuffle tells the compiler that the lanes agree, which spares it checks for divergence.
  const u32 warp = shuffle(u32(thread_index() / WARP), 0);
  if (u64(warp) * span >= rows) return;
  const u32 first = warp * span, end = min(first + span, rows);
  u32 next_word = heads.own_word(first, end), open_segment = heads.open_before(first);
  Lifted open{reader.inputs};
#pragma unroll 1
  for (u32 chunk = first; chunk < end; chunk += CHUNK_ROWS) {
    const u32 own_word = next_word, with_heads = __ballot_sync(ALL_LANES, own_word);
    const u32 all_heads = __ballot_sync(ALL_LANES, own_word == ALL_LANES && !heads.any_empty);
    next_word = heads.own_word(chunk + CHUNK_ROWS, end);
#pragma unroll 1
    for (u32 step = 0; step < WARP && chunk + step * WARP < end; step += STEPS) {
      auto row_at = [=](u32 i) { return chunk + (step + i) * WARP + lane(); };
      // Rows past the end reread the last one, so that no branch keeps the loads from overlapping.
      Row loaded[STEPS];
#pragma unroll
      for (u32 i = 0; i < STEPS; ++i) loaded[i].load(reader.inputs, min(row_at(i), rows - 1));
      // Rows that each start a segment need no merging. The last may yet be continued.
      if ((~all_heads >> step) % (1u << STEPS) == 0) {
        close_open(states, open, open_segment);
#pragma unroll
        for (u32 i = 0; i < STEPS; ++i) {
          u32 segment = open_segment + 1 + i * WARP + lane();
          Lifted lifted = reader.lift(loaded[i], row_at(i), states, segment);
          i + 1 < STEPS || lane() + 1 < WARP ? lifted.put(states, segment) : open.merge(lifted);
        }
        open_segment += STEPS * WARP;
        continue;
      }
#pragma unroll
      for (u32 i = 0; i < STEPS; ++i) {
        const u32 row = row_at(i);
        if (!(with_heads >> (step + i) & 1)) {
          if (row < rows) open.merge(reader.lift(loaded[i], row, states, open_segment));
          continue;
        }
        const u32 word = shuffle(own_word, step + i);
        u32 segment = open_segment + __popc(word & lanes_through());
        if (heads.any_empty) segment = heads.offsets.find_from(segment, min(row, rows - 1));
        Lifted lifted = reader.lift(loaded[i], row, states, segment);
        if (row >= rows) lifted.clear();
        close_segments(states, word, lifted, segment, open, open_segment);
        open_segment = shuffle(segment, WARP - 1);
      }
    }
  }
  merge_lanes(open);
  if (lane() != 0) return;
  if (end == rows) return open.put(states, open_segment);
  carries[warp].segment = open_segment;
  copy_partials(open, carries[warp]);
}

// A thread for every CARRIES_PER_THREAD. Those of one segment are neighbours, and merge before they
// touch memory.
KERNEL(add_carries) {
  constexpr u32 NO_SEGMENT = ~0u;
  const u32 first = thread_index() * CARRIES_PER_THREAD;
  u32 segment = NO_SEGMENT;
  Lifted total{reader.inputs};
#pragma unroll 1
  for (u32 index = first; index < min(first + CARRIES_PER_THREAD, count); ++index) {
    Carry carry = carries[index];
    if (index > first && carry.segment != segment) {
      total.add_to(states, segment);
      total.clear();
    }
    segment = carry.segment;
    Lifted lifted{reader.inputs};
    copy_partials(carry, lifted);
    total.merge(lifted);
  }
  if (total.combine(segment) && segment != NO_SEGMENT) total.add_to(states, segment);
}

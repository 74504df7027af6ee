// The frames of a window, as `Frames` in core's `frames.rs` describes them.
#pragma once
#include "common/column.cuh"

// Some neighbouring rows.
struct Span {
  u32 start, end;

  __device__ u32 length() const { return end - start; }
};

// `row + offset`, or 0 if that is negative. The offset is cut to what passes any column's end.
__device__ inline u32 shifted(u32 row, i64 offset) {
  u32 back = min(max(-offset, 0ll), 1ll << 31), ahead = min(max(offset, 0ll), 1ll << 31);
  return max(row, back) - back + ahead;
}

struct Frames {
  FIELDS(Frames);

  // `row + offset`, kept within the column.
  __device__ u32 moved(u32 row, i64 offset) const { return min(shifted(row, offset), u32(rows)); }

  // This one may end before it starts.
  __device__ Span listed(u32 row) const {
    return {starts ? __ldcs(starts + row) : moved(row, reach_start),
            ends ? __ldcs(ends + row) : moved(row, reach_end)};
  }

  __device__ Span reach_of(u32 row) const {
    return {moved(row, reach_start), moved(row, max(reach_start, reach_end))};
  }

  __device__ Span of(u32 row) const {
    Span frame = listed(row);
    return {frame.start, max(frame.start, frame.end)};
  }
};

// A bit for each row and one more, in words that each know how many bits are set before them.
struct Marks {
  FIELDS(Marks);

  __device__ u32 before(u32 row) const {
    uint2 word = __ldg(words + row / WARP);
    return word.y + __popc(word.x & ((1u << row % WARP) - 1));
  }

  // The span's marked rows, numbered among all that are marked.
  __device__ Span among(Span span) const {
    return words ? Span{before(span.start), before(span.end)} : span;
  }
};

// Stores each thread's word of marks, counted from the start of its block. `finish_marks` follows.
__device__ inline void start_marks(u32 bits, u32 rows, uint2* words, u64* block_counts) {
  Prefix prefix = block_prefix_sum(__popc(bits));
  if (thread_index() <= rows / WARP) words[thread_index()] = {bits, u32(prefix.before)};
  if (threadIdx.x == 0) block_counts[blockIdx.x] = prefix.total;
}

// What follows from where the frames are, and from which of their rows are valid.
#include "copy/ranges.cuh"
#include "window/frames.cuh"

// A thread for each word of marks.
extern "C" __global__ void mark_valid(const u8* mask, u32 first_bit, u32 rows, uint2* words,
                                      u64* block_counts) {
  start_marks(validity_word(mask, first_bit, rows, thread_index()), rows, words, block_counts);
}

// Launched as the kernel that called start_marks was.
extern "C" __global__ void finish_marks(u32 rows, uint2* words, const u64* block_starts) {
  if (thread_index() <= rows / WARP) words[thread_index()].y += block_starts[blockIdx.x];
}

extern "C" __global__ void list_marked(Marks marks, u32 rows, u32* marked) {
  u64 row = thread_index();
  if (row < rows && marks.words[row / WARP].x >> lane() & 1) marked[marks.before(row)] = row;
}

struct Members {
  Marks marks;
  const u32* marked;  // The row of each, where there are marks and rows are asked for.
  u64 minimum;

  __device__ u32 row(u32 member) const { return marked ? marked[member] : member; }
};

// The order of these is that of `Question` in `window/members.rs`.
enum class Question : u64 { COUNT, ROW_NUMBER, NTH, SHIFTED, SHIFTED_OR_DEFAULT };

extern "C" __global__ void locate(Frames frames, Members members, Question question, i64 offset,
                                  u32* answers, u32* mask) {
  u32 rows = frames.rows, row = min(thread_index(), frames.rows - 1), answer;
  Span frame = frames.of(row), own = members.marks.among(frame);
  bool valid = frame.length() >= members.minimum;
  if (question == Question::COUNT) {
    answer = own.length();
  } else if (question == Question::ROW_NUMBER) {
    answer = row + 1 - frame.start;
  } else if (question == Question::NTH) {
    i64 member = offset + (offset < 0 ? own.end : own.start);
    valid &= member >= own.start && member < own.end;
    answer = valid ? members.row(member) : 0;
  } else {
    bool is_inside = offset + row >= frame.start && offset + row < frame.end;
    valid &= is_inside || question == Question::SHIFTED_OR_DEFAULT;
    answer = is_inside ? offset + row : rows + row;
  }
  store_validity(mask, thread_index(), rows, valid);
  if (thread_index() < rows) answers[row] = valid ? answer : 0;
}

struct Listed {
  Range members;
  bool valid;
};

__device__ inline Listed listed(Frames frames, Members members) {
  if (thread_index() >= frames.rows) return {};
  Span frame = frames.of(thread_index()), own = members.marks.among(frame);
  if (frame.length() < members.minimum) return {};
  return {{own.start, own.length()}, true};
}

extern "C" __global__ void measure_frames(Frames frames, Members members, u64* block_items) {
  u64 total = block_prefix_sum(listed(frames, members).members.length).total;
  if (threadIdx.x == 0) block_items[blockIdx.x] = total;
}

extern "C" __global__ void list_frames(Frames frames, Members members, const u64* block_starts,
                                       u32* offsets, u32* element_rows, u32* mask) {
  Listed own = listed(frames, members);
  store_validity(mask, thread_index(), frames.rows, own.valid);
  auto list = [=](u32 member, u32 to) { element_rows[to] = members.row(member); };
  gather_ranges(own.members, frames.rows, block_starts, offsets, list);
}

// What follows from where the frames are, and from which of their rows are valid.
#include "copy/ranges.cuh"
#include "window/frames.cuh"

// A thread for each word of marks.
KERNEL(mark_valid) {
  start_marks(validity_word(mask, first_bit, rows, thread_index()), rows, words, block_counts);
}

// Launched as the kernel that called start_marks was.
KERNEL(finish_marks) {
  if (thread_index() <= rows / WARP) words[thread_index()].y += block_starts[blockIdx.x];
}

KERNEL(list_marked) {
  u64 row = thread_index();
  if (row < rows && marks.words[row / WARP].x >> lane() & 1) marked[marks.before(row)] = row;
}

struct Members {
  FIELDS(Members);

  __device__ u32 row(u32 member) const { return marked ? marked[member] : member; }
};

KERNEL(locate) {
  u32 rows = frames.rows, row = min(thread_index(), frames.rows - 1), answer;
  Span frame = frames.of(row), own = members.marks.among(frame);
  bool valid = frame.length() >= members.minimum;
  if (question == Question::Count) {
    answer = own.length();
  } else if (question == Question::RowNumber) {
    answer = row + 1 - frame.start;
  } else if (question == Question::Nth) {
    i64 member = offset + (offset < 0 ? own.end : own.start);
    valid &= member >= own.start && member < own.end;
    answer = valid ? members.row(member) : 0;
  } else {
    bool is_inside = offset + row >= frame.start && offset + row < frame.end;
    valid &= is_inside || question == Question::ShiftedOrDefault;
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

KERNEL(measure_frames) {
  u64 total = block_prefix_sum(listed(frames, members).members.length).total;
  if (threadIdx.x == 0) block_items[blockIdx.x] = total;
}

KERNEL(list_frames) {
  Listed own = listed(frames, members);
  store_validity(mask, thread_index(), frames.rows, own.valid);
  auto list = [=](u32 member, u32 to) { element_rows[to] = members.row(member); };
  u32 to = place_range(own.members.length, frames.rows, block_starts, offsets);
  copy_range(own.members.start, own.members.length, to, list);
}

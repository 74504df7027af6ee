// `Find` and `Like` with a thread for each piece of a text. `operands` has a text for each row, and
// then what is looked for in each. A text is no longer than the string that was cut.
#include "expr/text.cuh"
#include "long/pieces.cuh"

// `places` start out with every bit set, which is -1.
KERNEL(find_in_pieces) {
  if (thread_index() >= pieces.count) return;
  const Piece piece = pieces[thread_index()];
  const String text = operand(operands, 0, pieces.rows, piece.row);
  const String wanted = operand(operands, 1, pieces.rows, piece.row);
  if (piece.start > text.length || __ldcg(places + piece.row) < piece.start) return;
  const u32 length = min(text.length - piece.start, CUT_BYTES + wanted.length);
  const i32 place = op::Find<i32>(String{text.bytes + piece.start, length}, wanted);
  if (place >= 0) atomicMin(places + piece.row, piece.start + place);
}

// `Like` takes the parts of a pattern between its ANY_TEXTs in turn, each at the first character
// where it fits. Here a round does so for one part.
struct LikeProgress {
  FIELDS(LikeProgress);
};

// Follows the pattern up to an ANY_TEXT, or to the end of the text. False at a difference.
__device__ inline bool follow(String text, String pattern, u32& at, u32& place) {
  for (; at < text.length; ++place) {
    const i32 next = place < pattern.length ? pattern.bytes[place] : -1;
    if (next == ANY_TEXT) break;
    if (next != ANY_CHARACTER && next != text.bytes[at]) return false;
    at += next == ANY_CHARACTER ? decoded_length(text, at) : 1;
  }
  return true;
}

// A thread for each row, which passes the part that was found. `is_open` is set if any row is left
// with another to find.
KERNEL(pass_like_part) {
  const u64 row = thread_index();
  if (row >= rows || progress[row].is_decided) return;
  const String text = operand(operands, 0, rows, row), pattern = operand(operands, 1, rows, row);
  u32 at = progress[row].found, place = progress[row].place;
  const bool fits = follow(text, pattern, at, place);
  while (place < pattern.length && pattern.bytes[place] == ANY_TEXT) ++place;
  if (!fits || place == pattern.length || at == text.length) {
    matches[row] = fits && place == pattern.length;
    progress[row].is_decided = 1;
    return;
  }
  progress[row].from = at;
  progress[row].place = place;
  progress[row].found = text.length;
  *is_open = 1;
}

// Whether a walk over the characters from `from` must come to `at`, since nothing before can reach
// over it. In UTF-8 that holds for the start of every character.
__device__ inline bool is_sure_start(String text, u32 from, u32 at) {
  for (u32 back = 1; back <= min(at - from, 3u); ++back) {
    if (decoded_length(text, at - back) > back) return false;
  }
  return true;
}

// A thread walks from the first sure start in its piece, if there is one, to the first past it.
KERNEL(find_like_part) {
  if (thread_index() >= pieces.count) return;
  const Piece piece = pieces[thread_index()];
  LikeProgress& own = progress[piece.row];
  if (own.is_decided || __ldcg(&own.found) < piece.start) return;
  const String text = operand(operands, 0, pieces.rows, piece.row);
  const String pattern = operand(operands, 1, pieces.rows, piece.row);
  const u32 from = own.from, first_place = own.place;
  const u32 end = min(piece.start + CUT_BYTES, text.length);
  u32 start = max(piece.start, from);
  while (start < end && !is_sure_start(text, from, start)) ++start;
  if (start >= end) return;
  while (start < end || (start < text.length && !is_sure_start(text, from, start))) {
    u32 at = start, place = first_place;
    if (follow(text, pattern, at, place)) {
      atomicMin(&own.found, start);
      return;
    }
    start += decoded_length(text, start);
  }
}

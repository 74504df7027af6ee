// `Characters`, `Advance`, comparisons and digests, with a thread for each piece of a text. A text
// is no longer than the string that was cut.
#include "expr/text.cuh"
#include "long/pieces.cuh"

// The characters from the first sure start in a piece, if there is one, to the first past it.
__device__ inline String characters_of(String text, u32 piece_start) {
  u32 start = min(piece_start, text.length), end = min(piece_start + CUT_BYTES, text.length);
  while (start < end && !starts_character(text, start)) ++start;
  while (start < end && end < text.length && !starts_character(text, end)) ++end;
  return {text.bytes + start, end - start};
}

KERNEL(count_characters) {
  if (thread_index() >= pieces.count) return;
  const Piece piece = pieces[thread_index()];
  const String text = operand(operands, 0, pieces.rows, piece.row);
  sizes[thread_index()] = op::Characters<u32>(characters_of(text, piece.start));
}

// `before` has the running totals of those sizes. Without `counts`, a result is its row's total.
KERNEL(place_characters) {
  if (thread_index() >= pieces.count) return;
  const u32 index = thread_index();
  const Piece piece = pieces[index];
  const u32 earlier = before[pieces.first_of(piece.row)];
  const u32 total = before[pieces.first_of(piece.row + 1)] - earlier;
  const String text = operand(operands, 0, pieces.rows, piece.row);
  const u32 count = counts ? max(counts[piece.row], 0) : total;
  if (count >= total) {
    if (piece.start == 0) results[piece.row] = counts ? text.length : total;
  } else if (u32 left = earlier + count - before[index]; left < before[index + 1] - before[index]) {
    const String own = characters_of(text, piece.start);
    results[piece.row] = own.bytes - text.bytes + op::Advance<u32>(own, left);
  }
}

// `differences` start out with every bit set. Each gets the start of the first piece that differs,
// plus 1 if the first text is the greater there.
KERNEL(find_differences) {
  if (thread_index() >= pieces.count) return;
  const Piece piece = pieces[thread_index()];
  const String a = operand(operands, 0, pieces.rows, piece.row);
  const String b = operand(operands, 1, pieces.rows, piece.row);
  const u32 shorter = min(a.length, b.length);
  if (piece.start >= shorter || __ldcg(differences + piece.row) < piece.start) return;
  const u32 length = min(shorter - piece.start, CUT_BYTES);
  const i32 order =
      compare_strings({a.bytes + piece.start, length}, {b.bytes + piece.start, length});
  if (order != 0) atomicMin(differences + piece.row, piece.start + (order > 0));
}

KERNEL(decide_order) {
  const u64 row = thread_index();
  if (row >= rows) return;
  i32 order = differences[row] % 2 ? 1 : -1;
  if (differences[row] == ~0u) {
    order =
        three_way(operand(operands, 0, rows, row).length, operand(operands, 1, rows, row).length);
  }
  results[row] = order < 0 ? if_less : order == 0 && if_equal;
}

// `digests` start out zeroed.
KERNEL(digest_pieces) {
  if (thread_index() >= pieces.count) return;
  const Piece piece = pieces[thread_index()];
  const String string = strings.string(piece.row);
  if (string.length > 0) atomicAdd(digests + piece.row, digest_of_piece(string, piece.start));
}

// Cuts strings into pieces, and ranks them.
#include "common/keys.cuh"
#include "long/pieces.cuh"

KERNEL(size_numbers) {
  const u64 row = thread_index();
  if (row >= rows) return;
  const u32 length = offsets[row + 1] - offsets[row];
  sizes[row] = NUMBER_BYTES * max((length + CUT_BYTES - 1) / CUT_BYTES, 1u);
}

// A thread for each piece, and one for the end of the last.
KERNEL(offset_pieces) {
  const u64 index = thread_index();
  if (index == pieces.count) piece_offsets[index] = offsets[pieces.rows];
  if (index >= pieces.count) return;
  const Piece piece = pieces[index];
  piece_offsets[index] = offsets[piece.row] + piece.start;
}

KERNEL(invert_order) {
  const u64 rank = thread_index();
  if (rank < count) ranks[order[rank]] = is_big_endian ? big_endian(rank) : u32(rank);
}

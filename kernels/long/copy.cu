// Fills a result that has long values. Its offsets are already written.
#include "copy/positions.cuh"

// Where a gathered item comes from, and how many of its row's are left. A row that has items is
// valid, and so is its pick.
struct Origin {
  u32 item, left;

  __device__ Origin(Column source, Column picks, u32 rows, const u32* offsets, u32 position) {
    const u32 row = row_with(position, rows, offsets);
    item = source.at<u32>(picks.at<u32>(row)) + (position - offsets[row]);
    left = offsets[row + 1] - position;
  }
};

KERNEL(fill_gathered_strings) {
  copy_own_bytes(bytes, offsets[rows], [=](u32 position) {
    const Origin from(source, picks, rows, offsets, position);
    return String{static_cast<const u8*>(source.indirect) + from.item, from.left};
  });
}

// A thread for each element.
KERNEL(fill_gathered_lists) {
  const u64 position = thread_index();
  if (position >= offsets[rows]) return;
  element_rows[position] = Origin(source, picks, rows, offsets, position).item;
}

// `parts` has `count` arrays of a string for each row.
KERNEL(fill_joined_parts) {
  copy_own_bytes(bytes, offsets[rows], [=](u32 position) {
    const u32 row = row_with(position, rows, offsets);
    const String* part = static_cast<const String*>(parts) + row;
    u32 skipped = position - offsets[row];
    for (; skipped >= part->length; part += rows) skipped -= part->length;
    return String{part->bytes + skipped, part->length - skipped};
  });
}

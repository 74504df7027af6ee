// Kernels that make, move and count rows. Element widths are arguments, so this compiles once.
#include "copy/positions.cuh"
#include "copy/ranges.cuh"

KERNEL(integer_sequence) {
  u64 row = thread_index();
  if (row < rows) store_element(output, width, row, first.value() + row * step.value());
}

KERNEL(float_sequence) {
  u64 row = thread_index();
  if (row >= rows) return;
  f64 value = fma(f64(row), step, first);
  store_element(output, width, row, width == 4 ? bit_cast<u32>(f32(value)) : bit_cast<u64>(value));
}

// A thread a word.
KERNEL(count_valid) {
  u64 total = block_prefix_sum(__popc(validity_word(mask, first_bit, rows, thread_index()))).total;
  if (threadIdx.x == 0) atomicAdd(valid, u32(total));
}

struct Joined {
  FIELDS(Joined);
};

__device__ inline Joined part_with(u64 position, const Joined* parts, u32 count) {
  return parts[range_with(position, count, [=](u32 part) { return parts[part].start; })];
}

KERNEL(join_bytes) {
  copy_own_bytes(bytes, total, [=](u64 position) {
    const Joined part = part_with(position, parts, count);
    const u64 skipped = position - part.start;
    return String{reinterpret_cast<const u8*>(part.address) + part.shift + skipped,
                  u32(min(part.size - skipped, u64(COPIED_BYTES)))};
  });
}

// A thread a row, which writes where that ends.
KERNEL(join_offsets) {
  const u64 row = thread_index();
  if (row == 0) offsets[0] = 0;
  if (row >= rows) return;
  const Joined part = part_with(row, parts, count);
  offsets[row + 1] = reinterpret_cast<const u32*>(part.address)[row - part.start + 1] + part.shift;
}

// A thread a word.
KERNEL(join_masks) {
  const u64 first = thread_index() * WARP, end = min(first + WARP, u64(rows));
  u32 word = 0;
  for (u64 row = first; row < end;) {
    const Joined part = part_with(row, parts, count);
    const u32 bit = part.shift + (row - part.start), taken = min(part.start + part.size, end) - row;
    const u8* from = part.address ? reinterpret_cast<const u8*>(part.address) + bit / 8 : nullptr;
    word |= validity_word(from, bit % 8, taken, 0) << (row - first);
    row += taken;
  }
  if (first < end) mask[thread_index()] = word;
}

KERNEL(find_longest) {
  const u64 row = thread_index();
  if (row < rows) note_length(longest, offsets[row + 1] - offsets[row]);
}

// The source row that a row of a gather copies; -1 when the result is null or past the end.
__device__ inline i32 gathered_row(Column source, Column picks, u64 row, u32 rows) {
  if (row >= rows || !picks.is_valid(row)) return -1;
  i32 pick = picks.at<i32>(row);
  return source.is_valid(pick) ? pick : -1;
}

// Either `values` or `mask` may be null.
KERNEL(gather) {
  u64 row = thread_index();
  i32 pick = gathered_row(source, picks, row, rows);
  store_validity(mask, row, rows, pick >= 0);
  if (values && row < rows) {
    store_element(values, width, row, pick < 0 ? 0 : load_element(source.per_row, width, pick));
  }
}

template <class T>
__device__ inline void gather_tile(const void* source, const u32* picks, u32 rows, void* values) {
  u32 first = blockIdx.x * blockDim.x * GATHERED_ITEMS + threadIdx.x, picked[GATHERED_ITEMS];
  T loaded[GATHERED_ITEMS];
#pragma unroll
  for (u32 i = 0; i < GATHERED_ITEMS; ++i) {
    picked[i] = __ldcs(picks + min(first + i * blockDim.x, rows - 1));
  }
#pragma unroll
  for (u32 i = 0; i < GATHERED_ITEMS; ++i) {
    loaded[i] = __ldg(static_cast<const T*>(source) + picked[i]);
  }
#pragma unroll
  for (u32 i = 0; i < GATHERED_ITEMS; ++i) {
    u32 row = first + i * blockDim.x;
    if (row < rows) __stcs(static_cast<T*>(values) + row, loaded[i]);
  }
}

// For columns without nulls. All of a thread's loads are in flight together, and only the source
// is meant to stay in the cache.
KERNEL(gather_values) {
  if (width == 1) gather_tile<u8>(source, picks, rows, values);
  if (width == 2) gather_tile<u16>(source, picks, rows, values);
  if (width == 4) gather_tile<u32>(source, picks, rows, values);
  if (width == 8) gather_tile<u64>(source, picks, rows, values);
  if (width == 16) gather_tile<ulonglong2>(source, picks, rows, values);
}

__device__ inline Range gathered_range(Column source, Column picks, u32 rows) {
  i32 pick = gathered_row(source, picks, thread_index(), rows);
  if (pick < 0) return {};
  u32 start = source.at<u32>(pick);
  return {start, source.at<u32>(pick + 1) - start};
}

KERNEL(measure_ranges) {
  measure_range(gathered_range(source, picks, rows).length, block_items, longest);
}

// One block. Turns sizes into starts, and writes their total after them.
KERNEL(sizes_to_starts) {
  u64 start = 0;
  for (u32 first = 0; first < count; first += blockDim.x) {
    u32 index = first + threadIdx.x;
    Prefix prefix = block_prefix_sum(index < count ? sizes[index] : 0);
    if (index < count) sizes[index] = start + prefix.before;
    start += prefix.total;
  }
  if (threadIdx.x == 0) sizes[count] = start;
}

// Without room for the items, this and the next two write only the offsets.
KERNEL(gather_strings) {
  auto copy = [=](u32 from, u32 to) { bytes[to] = static_cast<const u8*>(source.indirect)[from]; };
  Range range = gathered_range(source, picks, rows);
  u32 to = place_range(range.length, rows, block_starts, offsets);
  if (bytes) copy_range(range.start, range.length, to, copy);
}

KERNEL(gather_lists) {
  auto number = [=](u32 from, u32 to) { element_rows[to] = from; };
  Range range = gathered_range(source, picks, rows);
  u32 to = place_range(range.length, rows, block_starts, offsets);
  if (element_rows) copy_range(range.start, range.length, to, number);
}

// `parts` has `count` arrays of a string for each row.
__device__ inline String own_part(const void* parts, u32 part, u32 rows) {
  if (thread_index() >= rows) return {};
  return static_cast<const String*>(parts)[u64(part) * rows + thread_index()];
}

__device__ inline u64 joined_length(const void* parts, u32 count, u32 rows) {
  u64 length = 0;
  for (u32 part = 0; part < count; ++part) length += own_part(parts, part, rows).length;
  return length;
}

KERNEL(measure_parts) { measure_range(joined_length(parts, count, rows), block_items, longest); }

KERNEL(join_parts) {
  u32 to = place_range(joined_length(parts, count, rows), rows, block_starts, offsets);
  for (u32 part = 0; bytes && part < count; ++part) {
    String text = own_part(parts, part, rows);
    copy_range(text.bytes, text.length, to, [=](const u8* from, u32 to) { bytes[to] = *from; });
    to += text.length;
  }
}

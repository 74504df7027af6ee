// Undoes Snappy. A stream is a chain of elements, each a literal or a copy of earlier output.
//
// Compressors start afresh at each 64 KB of their input. So one kernel finds where those fragments
// begin, and the other gives each to a warp. A copy that reaches into an earlier fragment fails.
#pragma once
#include "pages/page.cuh"

struct Compressed {
  FIELDS(Compressed);
};

// From its first element, up to the one that reaches the next multiple of FRAGMENT_BYTES.
struct Fragment {
  FIELDS(Fragment);
};

struct Element {
  // Its own bytes, and those that it stands for.
  u32 size, length;
  // How far back a copy starts.
  u32 offset;
  bool is_literal;

  // `at` is before the end.
  static __device__ Element read(Span stream, u32 at) {
    u64 word = load_bytes(stream.bytes + at, min(5u, stream.size - at));
    u32 kind = word % 4, number = u8(word) / 4, rest = word >> 8;
    if (kind == 1) return {2, 4 + number % 8, number / 8 << 8 | u8(rest), false};
    if (kind != 0) return {kind == 2 ? 3u : 5u, number + 1, kind == 2 ? u16(rest) : rest, false};
    u32 extra = number < 60 ? 0 : number - 59;
    // No page is this long, and no sum of a few such wraps.
    u32 length = min(extra ? low_bits(rest, 8 * extra) : number, 1u << 30) + 1;
    return {1 + extra + length, length, 0, true};
  }
};

constexpr u32 SEGMENT_BYTES = 128;

// The elements from `entry` that start before `end`.
struct Walk {
  u32 entry, exit;
  u64 length;

  template <class Visit>
  static __device__ Walk from(Span stream, u32 entry, u32 end, Visit visit) {
    Walk walk{entry, entry, 0};
    while (walk.exit < min(end, stream.size)) {
      Element element = Element::read(stream, walk.exit);
      walk.exit += element.size;
      walk.length += element.length;
      visit(walk);
    }
    return walk;
  }
};

// Each thread walks a segment of the bytes from `at`, where an element starts, and leaves its exit
// in `exits`. It guesses that an element starts its segment too. A wrong chain soon falls in with
// the true one, so most exits are right at once, and give the next thread its entry. Each round
// settles the lowest thread that is wrong.
__device__ inline Walk walk_segments(Span stream, u32 at, u32* exits) {
  __shared__ u32 wrong_in_warps[FINDING_THREADS / WARP];
  const u32 own = threadIdx.x, start = at + own * SEGMENT_BYTES;
  Walk walk{~0u, 0, 0};
  for (u32 entry = start;;) {
    if (entry != walk.entry) walk = Walk::from(stream, entry, start + SEGMENT_BYTES, [](Walk) {});
    __syncthreads();
    exits[own] = walk.exit;
    __syncthreads();
    const u32 before = own > 0 ? exits[own - 1] : at;
    const u32 wrong = __ballot_sync(ALL_LANES, before != entry);
    if (lane() == 0) wrong_in_warps[own / WARP] = wrong;
    if (!__syncthreads_or(wrong)) return walk;
    u32 warp = 0;
    while (!wrong_in_warps[warp]) ++warp;
    const u32 first = warp * WARP + __ffs(wrong_in_warps[warp]) - 1, known = exits[first - 1];
    if (own == first || (own > first && (start <= known || known >= stream.size))) {
      entry = known;
    } else if (before - start < SEGMENT_BYTES) {
      entry = before;
    }
  }
}

// A block for each page.
KERNEL(find_fragments, __launch_bounds__(FINDING_THREADS)) {
  __shared__ u32 exits[FINDING_THREADS];
  const u32 index = blockIdx.x;
  const Compressed page = pages[index];
  const Span stream{page.stored, u32(page.stored_bytes)};
  const u32 size = page.size, count = (size + FRAGMENT_BYTES - 1) / FRAGMENT_BYTES;
  Fragment* own = fragments + page.first_fragment;
  auto begin = [&](u32 number, u32 from, u64 to) {
    own[number].page = index;
    own[number].from = from;
    own[number].to = min(to, u64(size));
  };
  for (u32 i = threadIdx.x; i < count; i += FINDING_THREADS) begin(i, 0, i ? size : 0);
  u32 at = 0;
  u64 written = 0;
  // The one fragment of a short page checks all that this would.
  while (count != 1 && at < stream.size && written <= size) {
    const Walk walk = walk_segments(stream, at, exits);
    const Prefix lengths = block_prefix_sum(walk.length);
    const u64 before = written + lengths.before;
    u64 next = before / FRAGMENT_BYTES + 1;
    if (next * FRAGMENT_BYTES <= before + walk.length) {
      Walk::from(stream, walk.entry, walk.exit, [&](Walk so_far) {
        for (; next < count && next * FRAGMENT_BYTES <= before + so_far.length; ++next) {
          begin(next, so_far.exit, before + so_far.length);
        }
      });
    }
    at = exits[FINDING_THREADS - 1];
    written += lengths.total;
  }
  if (count != 1 && (at != stream.size || written != size)) *failed = 1;
}

// By the whole warp. If `period` is less than the length, only so many bytes are read, and repeat.
__device__ inline void copy_together(u8* to, const u8* from, u32 length, u32 period) {
  if (period < length) {
    for (u32 i = lane(); i < length; i += WARP) to[i] = from[i % period];
    return;
  }
  u32 head = length <= WARP ? length : -u64(to) % 8, words = (length - head) / 8;
  if (lane() < head) to[lane()] = from[lane()];
  for (u32 i = lane(); i < words; i += WARP) {
    reinterpret_cast<u64*>(to + head)[i] = load_bytes(from + head + 8 * i, 8);
  }
  u32 last = head + 8 * words + lane();
  if (last < length) to[last] = from[last];
}

constexpr u32 MOST_COPIED_ALONE = 16;

__device__ inline void copy_alone(u8* to, const u8* from, u32 length) {
  u64 low = load_bytes(from, min(length, 8u));
  u64 high = length > 8 ? load_bytes(from + 8, length - 8) : 0;
  for (u32 i = 0; i < length; ++i) to[i] = (i < 8 ? low : high) >> 8 * (i % 8);
}

// A warp for each fragment. A lane reads an element at each of the next 32 bytes, and those on the
// chain copy theirs: at once if they need nothing of each other's, and otherwise in turn.
KERNEL(expand_fragments) {
  const u64 index = thread_index() / WARP;
  if (index >= count) return;
  const Fragment fragment = fragments[index];
  const Compressed page = pages[fragment.page];
  const Span stream{page.stored, u32(page.stored_bytes)};
  const u32 size = page.size;
  const u32 end = min(u32(index - page.first_fragment + 1) * FRAGMENT_BYTES, size);
  for (u32 at = fragment.from, written = fragment.to; written < end;) {
    const u32 own = at + lane();
    const Element element = own < stream.size ? Element::read(stream, own) : Element{WARP};
    u32 chain = 0, passed = 0;
    for (; passed < WARP; passed += shuffle(element.size, passed)) chain |= 1u << passed;
    const u32 length = chain >> lane() & 1 ? element.length : 0;
    const u32 through = written + warp_prefix_sum(length), to = through - length;
    const bool copies = length > 0 && to < end;
    const bool has_source = element.is_literal || element.offset - 1 < to - fragment.to;
    const u32 next = own + element.size;
    const bool is_sound = has_source && through <= size &&
                          (through < size ? next < stream.size : next == stream.size);
    if (at >= stream.size || __any_sync(ALL_LANES, copies && !is_sound)) {
      *failed = 1;
      return;
    }
    const u8* from =
        element.is_literal ? stream.bytes + next - length : page.output + to - element.offset;
    const bool is_alone =
        length <= MOST_COPIED_ALONE && (element.is_literal || through - element.offset <= written);
    if (copies && is_alone) copy_alone(page.output + to, from, length);
    const u32 period = element.is_literal ? length : element.offset;
    for (u32 rest = __ballot_sync(ALL_LANES, copies && !is_alone); rest; rest &= rest - 1) {
      const u32 turn = __ffs(rest) - 1;
      __syncwarp();
      copy_together(page.output + shuffle(to, turn), shuffle(from, turn), shuffle(length, turn),
                    shuffle(period, turn));
    }
    __syncwarp();
    at += passed;
    written = shuffle(through, WARP - 1);
  }
}

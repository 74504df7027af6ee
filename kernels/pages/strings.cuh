// Finds the strings of plain pages, in which each length says where the next one is.
#pragma once
#include "pages/page.cuh"

constexpr u32 STAGED_QUADS = 4 * WARP, STAGED_BYTES = 16 * STAGED_QUADS;

// Lists the first strings for as long as all have one length, as codes and identifiers do, and
// returns how many that are. The whole block looks at them side by side, in ever longer stretches.
__device__ inline u32 list_alike(Span text, u32 most, String* strings) {
  if (text.size < 4) return 0;
  const u32 length = load_bytes(text.bytes, 4);
  if (length > text.size - 4) return 0;
  most = min(most, text.size / (4 + length));
  for (u32 count = 0, end; count < most; count = end) {
    end = min(2 * count + blockDim.x, most);
    bool are_alike = true;
#pragma unroll 4
    for (u32 i = count + threadIdx.x; i < end; i += blockDim.x) {
      are_alike &= u32(load_bytes(text.bytes + i * (4 + length), 4)) == length;
    }
    if (!__syncthreads_and(are_alike)) return count;
    for (u32 i = count + threadIdx.x; i < end; i += blockDim.x) {
      strings[i] = {text.bytes + i * (4 + length) + 4, length};
    }
  }
  return most;
}

// A block for each page. It lists the strings that are whole, up to the page's number of values.
// One warp takes those of unequal lengths, and its lanes still guess that the next are alike.
KERNEL(find_strings, __launch_bounds__(FINDING_THREADS)) {
  __shared__ uint4 staged[STAGED_QUADS];
  const Page page = pages[blockIdx.x];
  String* strings = static_cast<String*>(page.strings);
  Span levels, text;
  if (!strings || !page.split(levels, text)) return;
  u32 count = list_alike(text, page.values, strings);
  if (threadIdx.x >= WARP) return;
  // Places count from the last multiple of 16 at or before the text.
  const u32 skew = u64(text.bytes) % 16, end = skew + text.size;
  const u8* base = text.bytes - skew;
  u32 at = skew + (count ? count * (4 + u32(load_bytes(text.bytes, 4))) : 0);
  u32 staged_from = 0, staged_end = 0;
  auto length_at = [&](u32 place) {
    const u32* words = reinterpret_cast<const u32*>(staged) + (place - staged_from) / 4;
    return __funnelshift_r(words[0], words[place % 4 != 0], 8 * (place % 4));
  };
  while (count < page.values && at + 4 <= end) {
    if (at + 4 > staged_end) {
      staged_from = at - at % 16;
      staged_end = min(staged_from + STAGED_BYTES, end);
      __syncwarp();
#pragma unroll
      for (u32 round = 0; round < STAGED_QUADS / WARP; ++round) {
        const u32 quad = round * WARP + lane(), place = staged_from + 16 * quad;
        if (place < end) staged[quad] = *reinterpret_cast<const uint4*>(base + place);
      }
      __syncwarp();
    }
    const u32 length = length_at(at);
    if (length > end - at - 4) break;
    const u64 own = at + u64(lane()) * (4 + length);
    const bool is_alike = own + 4 <= staged_end && own + 4 + length <= end &&
                          count + lane() < page.values && length_at(own) == length;
    const u32 others = __ballot_sync(ALL_LANES, !is_alike);
    const u32 alike = others ? __ffs(others) - 1 : WARP;
    if (lane() < alike) strings[count + lane()] = {base + own + 4, length};
    count += alike;
    at += alike * (4 + length);
  }
  if (lane() == 0) found[blockIdx.x] = count;
}

// Turns a bitmap into the ascending list of its set bits. A thread takes four words, and the bitmap
// is padded with zeros to a multiple of four.
#include "groupby/selection.cuh"

__device__ inline uint4 own_words(const uint4* marks, u32 quads) {
  return thread_index() < quads ? marks[thread_index()] : uint4{};
}

__device__ inline u32 set_bits(uint4 words) {
  return __popc(words.x) + __popc(words.y) + __popc(words.z) + __popc(words.w);
}

KERNEL(count_marks) {
  u32 count = block_prefix_sum(set_bits(own_words(marks, quads))).total;
  if (threadIdx.x == 0) {
    block_counts[blockIdx.x] = count;
    atomicAdd(total, count);
  }
}

// Lists the selection's row for each set bit. `ranks`, unless null, gets the number of bits that
// are set before each thread's words.
KERNEL(list_marks) {
  uint4 own = own_words(marks, quads);
  u32 in_earlier_blocks = 0;
  for (u32 block = threadIdx.x; block < blockIdx.x; block += blockDim.x) {
    in_earlier_blocks += block_counts[block];
  }
  // Both sums in one go: neither passes 32 bits.
  Prefix prefix = block_prefix_sum(u64(in_earlier_blocks) << 32 | set_bits(own));
  u32 place = u32(prefix.total >> 32) + u32(prefix.before);
  if (ranks && thread_index() < quads) ranks[thread_index()] = place;
  u32 words[] = {own.x, own.y, own.z, own.w};
  // Dense marks are listed by the whole warp, a word at a time, so that its writes are adjacent.
  if (u32(prefix.total) > 32 * blockDim.x) {
    u32 next = shuffle(place, 0), first_word = 4 * (thread_index() - lane());
#pragma unroll 4
    for (u32 word = 0; word < 4 * WARP; ++word) {
      u32 bits = shuffle(words[word % 4], word / 4);
      if (bits >> lane() & 1)
        rows[next + __popc(bits & lanes_below())] =
            selection.row((first_word + word) * WARP + lane());
      next += __popc(bits);
    }
    return;
  }
#pragma unroll
  for (u32 i = 0; i < 4; ++i) {
    for (u32 left = words[i]; left; left &= left - 1) {
      rows[place++] = selection.row((4 * thread_index() + i) * 32 + __ffs(left) - 1);
    }
  }
}

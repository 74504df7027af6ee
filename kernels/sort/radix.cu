// One stable pass of a radix sort, which reads and writes each word once. A block ranks a tile in
// shared memory, learns from the tiles before it where each digit's run goes, and writes the runs
// (Adinets and Merrill's "Onesweep").
//
// The host defines Word, THREADS, ITEMS (for each thread) and BLOCKS_PER_MULTIPROCESSOR.
#include "sort/digits.cuh"

constexpr u32 WARPS = THREADS / WARP;
constexpr u32 TILE = THREADS * ITEMS;
static_assert(THREADS >= DIGIT_VALUES, "each digit needs a thread of its own");

// A tile's report on a digit is 0 at first, then 1 more than its own count, and at last this flag
// with the position at which its run ends.
constexpr u32 IS_END = TOP_BIT<u32>;

// Where a tile's run starts. Tile 0 never reports a mere count, so the search stops there.
__device__ inline u32 run_start(const volatile u32* reports, u32 tile) {
  for (u32 start = 0, earlier = tile - 1;;) {
    u32 report = reports[earlier * DIGIT_VALUES];
    if (report & IS_END) return start + (report ^ IS_END);
    if (report == 0) continue;
    start += report - 1;
    --earlier;
  }
}

// Orders `words` and `rows` by the digit at `shift`, whose counts are in `histogram`. Without
// `rows`, they are in their own order. The words are written `sorted_width` bytes wide: not at all
// with 0, and without their lowest `dropped` bits with 4. `progress` is zeroed, and has a word for
// each digit of each tile and one more.
KERNEL(radix_pass, __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)) {
  __shared__ union {
    u32 counts[WARPS][DIGIT_VALUES];
    Word words[TILE];
    u32 rows[TILE];
  } shared;
  __shared__ u32 slot_to_position[DIGIT_VALUES];
  __shared__ u32 claimed_tile;
  auto digit_of = [=](Word word) { return u32(word >> shift) % DIGIT_VALUES; };

  // Tiles are claimed in order, so a block only ever waits for blocks that are running.
  if (threadIdx.x == 0) claimed_tile = atomicAdd(progress + gridDim.x * DIGIT_VALUES, 1);
  u32* warp_counts = shared.counts[threadIdx.x / WARP];
#pragma unroll
  for (u32 i = 0; i < DIGIT_VALUES; i += WARP) warp_counts[i + lane()] = 0;
  __syncthreads();
  const u32 tile = claimed_tile;
  const u32 first = tile * TILE + threadIdx.x / WARP * WARP * ITEMS + lane();
  // A thread's items are WARP apart, and those from `left` on are past the end.
  const i32 left = count - first;
  const u32 filled = min(count - tile * TILE, TILE);

  // Padding sorts to the end of the last tile, whose counts no other tile reads.
  Word own_words[ITEMS];
#pragma unroll
  for (i32 i = 0; i < i32(ITEMS); ++i) {
    own_words[i] = i * i32(WARP) < left ? (words + first)[i * WARP] : ~Word(0);
  }
  u32 slots[ITEMS];
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) slots[i] = rank_in_warp(digit_of(own_words[i]), warp_counts);
  __syncthreads();

  const bool has_digit = threadIdx.x < DIGIT_VALUES;
  volatile u32* reports = progress + threadIdx.x;
  u32 run_length = 0;
  if (has_digit) {
#pragma unroll
    for (auto& counts : shared.counts) run_length += counts[threadIdx.x];
    if (tile > 0) reports[tile * DIGIT_VALUES] = run_length + 1;
  }
  // One scan gives the run's first slot in its low half, and tile 0's position in its high half.
  u64 in_column = has_digit && tile == 0 ? histogram[threadIdx.x] : 0;
  const u64 before = block_prefix_sum(in_column << 32 | run_length).before;
  if (has_digit) {
    u32 slot = before;
#pragma unroll
    for (auto& counts : shared.counts) {
      u32 in_warp = counts[threadIdx.x];
      counts[threadIdx.x] = slot;
      slot += in_warp;
    }
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) slots[i] += warp_counts[digit_of(own_words[i])];
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) shared.words[slots[i]] = own_words[i];

  u32 own_rows[ITEMS];
#pragma unroll
  for (i32 i = 0; i < i32(ITEMS); ++i) {
    own_rows[i] = rows && i * i32(WARP) < left ? (rows + first)[i * WARP] : first + i * WARP;
  }
  if (has_digit) {
    u32 start = tile == 0 ? before >> 32 : run_start(reports, tile);
    reports[tile * DIGIT_VALUES] = IS_END | (start + run_length);
    slot_to_position[threadIdx.x] = start - u32(before);
  }
  __syncthreads();

  // The rows go through the same shared memory next. Four digits to a register say where to.
  u32 digits[(ITEMS + 3) / 4] = {};
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    u32 slot = i * THREADS + threadIdx.x;
    Word word = shared.words[slot];
    digits[i / 4] |= digit_of(word) << i % 4 * DIGIT_BITS;
    u32 position = slot_to_position[digit_of(word)] + slot;
    if (slot < filled && sorted_width == 4) {
      static_cast<u32*>(sorted_words)[position] = word >> dropped;
    }
    if (sizeof(Word) == 8 && slot < filled && sorted_width == 8) {
      static_cast<u64*>(sorted_words)[position] = word;
    }
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) shared.rows[slots[i]] = own_rows[i];
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    u32 slot = i * THREADS + threadIdx.x, digit = u8(digits[i / 4] >> i % 4 * DIGIT_BITS);
    if (slot < filled) sorted_rows[slot_to_position[digit] + slot] = shared.rows[slot];
  }
}

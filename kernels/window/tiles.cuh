// What the kernels that fold a tile of frames share. The host defines THREADS, CHUNK, SHORT,
// WIDE, LITERALS and `finish` before this file, and what `tree.cuh` needs.
//
// A block puts the rows that its frames cover in places of shared memory, as partial results. Each
// thread takes a chunk of neighbouring places.
#pragma once
#include "window/tree.cuh"

// An odd chunk keeps the threads of a warp in different banks.
static_assert(CHUNK % 2 == 1);
constexpr u32 PLACES = THREADS * CHUNK, WARPS = THREADS / WARP, WARP_LEVELS = 5;

// Partial results in shared memory, with a plane for each of their words.
template <u32 COUNT>
struct Planes {
  using Word = Choose<sizeof(Partial) % 8 == 0, u64, u32>;
  static constexpr u32 WORDS = sizeof(Partial) / sizeof(Word);
  struct Words {
    Word word[WORDS];
  };
  Word* first;

  __device__ Planes operator+(u32 arrays) const { return {first + arrays * COUNT * WORDS}; }

  __device__ Partial operator[](u32 index) const {
    Words words;
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) words.word[i] = first[i * COUNT + index];
    return bit_cast<Partial>(words);
  }

  __device__ void put(u32 index, Partial partial) const {
    Words words = bit_cast<Words>(partial);
#pragma unroll
    for (u32 i = 0; i < WORDS; ++i) first[i * COUNT + index] = words.word[i];
  }
};

// The host sizes shared memory by what each kernel puts here.
__device__ inline Planes<PLACES> shared_places() {
  extern __shared__ u64 shared[];
  return {reinterpret_cast<Planes<PLACES>::Word*>(shared)};
}

// The fold of any neighbouring chunks, in one merge.
//
// Array `level` splits the chunks into runs of 2^level. For a chunk in an even run it has the fold
// of the run's later chunks, and in an odd run of the earlier ones. The last level has an array of
// each kind, which serve any two neighbouring runs.
struct ChunkTable {
  Measure measure;
  u32 levels;
  Planes<THREADS> table;

  // The total of the run that pairs with this thread's.
  __device__ Partial exchange(Partial total, u32 level) const {
    if (level < WARP_LEVELS) return shuffle(total, lane() ^ 1 << level);
    Planes<WARPS> totals = Planes<WARPS>{(table + (levels + 2)).first} + (level - WARP_LEVELS);
    if (lane() == 0) totals.put(threadIdx.x / WARP, total);
    __syncthreads();
    return totals[(threadIdx.x ^ 1 << level) / WARP];
  }

  // Every thread of the block calls this with the fold of its chunk. A barrier must follow.
  __device__ void fill(Partial total) const {
    Partial earlier = measure.identity(), later = earlier;
#pragma unroll 1
    for (u32 level = 0; level < levels; ++level) {
      bool is_odd = threadIdx.x >> level & 1;
      Partial side = is_odd ? earlier : later, other = exchange(total, level);
      (table + level).put(threadIdx.x, side);
      side = measure.merge(side, other);
      earlier = is_odd ? side : earlier;
      later = is_odd ? later : side;
      total = measure.merge(total, other);
    }
    (table + levels).put(threadIdx.x, later);
    (table + (levels + 1)).put(threadIdx.x, earlier);
  }

  // Without these two chunks themselves.
  __device__ Partial between(u32 first, u32 last) const {
    u32 level = 31 - __clz(first ^ last);
    return measure.merge((table + min(level, levels))[first],
                         (table + (level < levels ? level : levels + 1))[last]);
  }
};

struct Layout;

struct Tiling {
  FIELDS(Tiling);
};

struct Results {
  FIELDS(Results);

  __device__ u32 count(Span frame) const {
    return Input::NULLABLE ? valid.before(frame.end) - valid.before(frame.start) : frame.length();
  }

  // Returns whether the result is valid.
  __device__ bool store(Measure measure, u32 row, Partial partial, u32 count) const {
    using Out = Bits<decltype(finish(measure, partial, count, literals).value)>;
    Finished<Out> result{Out(of_nothing.value()), true};
    if (count) {
      auto finished = finish(measure, partial, count, literals);
      result = {bit_cast<Out>(finished.value), finished.valid};
    }
    static_cast<Out*>(values)[row] = result.value;
    return result.valid && count >= minimum;
  }
};

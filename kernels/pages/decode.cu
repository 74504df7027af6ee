// Decodes the pages of flat Parquet columns. Whatever is wrong with one only sets `failed`.
#include "pages/runs.cuh"
#include "pages/snappy.cuh"
#include "pages/strings.cuh"

// So that a warp has a word of the tile's mask in each lane.
constexpr u32 TILE = WARP * WARP;
constexpr i64 JULIAN_DAY_OF_1970 = 2440588, DAY_MICROS = 86400000000;

// A column that is being filled, and how its values are stored.
struct Target {
  FIELDS(Target);

  __device__ i128 load(const u8* bytes, u32 index) const {
    if (storage == Storage::Bit) return bytes[index / 8] >> index % 8 & 1;
    const u8* from = bytes + u64(index) * width;
    if (storage == Storage::LittleEndian) {
      const u32 unused = 64 - (unsigned_bits ? unsigned_bits : 8 * width);
      const u64 top = load_bytes(from, width) << unused;
      return unsigned_bits ? i128(top >> unused) : i128(i64(top) >> unused);
    }
    if (storage == Storage::Int96) {
      const i64 nanos = load_bytes(from, 8), days = i32(load_bytes(from + 8, 4));
      // Spark's writer wraps for the latest times, and its reader wraps back.
      const i64 micros = u64(days - JULIAN_DAY_OF_1970) * DAY_MICROS + u64(nanos / 1000);
      return i128(micros) * 1000 + nanos % 1000;
    }
    u128 value = i128(i8(from[0]));
    for (u32 i = 1; i < width; ++i) value = value << 8 | from[i];
    return value;
  }

  __device__ bool admits(i128 value) const {
    return value >= i128(least.value()) && value <= i128(most.value());
  }

  __device__ u128 scaled(i128 value) const {
    if (divisor == 1) return u128(value) * factor.value();
    return (value < 0 ? value - (divisor - 1) : value) / divisor;
  }
};

// Plain values.
struct Values {
  const u8* bytes;
  const String* strings;
  u64 count;

  __device__ Values(const Target& target, const Page& page, Span plain, u32 strings_found)
      : bytes(plain.bytes), strings(static_cast<const String*>(page.strings)) {
    count = target.storage == Storage::Text  ? strings_found
            : target.storage == Storage::Bit ? 8 * u64(plain.size)
                                             : plain.size / u32(target.width);
  }
};

// Every entry is checked, whether a row has it or not.
__device__ inline bool check_dictionary(const Target& target, Values values, u32 claimed) {
  if (values.count < claimed) return false;
  bool is_sound = true;
  for (u32 i = threadIdx.x; i < claimed && !values.strings; i += blockDim.x) {
    is_sound &= target.admits(target.load(values.bytes, i));
  }
  return is_sound;
}

// `source` has the page's values, or those that its runs index.
struct PageReader {
  const Target& target;
  Values source;
  Runs levels, runs;
  bool has_levels;
  Coding coding;
  u32 values_read = 0;
  bool is_open = false;
  // Each thread's own, so it does not decide what the block does.
  bool is_sound = true;

  // False if the page's runs do not have these rows.
  __device__ bool read_tile(u32 first_row, u32 rows) {
    __shared__ u32 numbers[TILE], level_words[WARP];
    u32 word = validity_word(nullptr, 0, rows, lane());
    if (has_levels) {
      if (!levels.read(rows, numbers)) return false;
      __syncthreads();
      for (u32 i = threadIdx.x; i < TILE; i += blockDim.x) {
        const u32 bits = __ballot_sync(ALL_LANES, i < rows && numbers[i]);
        if (lane() == 0) level_words[i / WARP] = bits;
      }
      __syncthreads();
      word = level_words[lane()];
      if (threadIdx.x < WARP) mark_valid(first_row + WARP * lane(), word);
    }
    const u32 through = warp_prefix_sum(__popc(word)), present = shuffle(through, WARP - 1);
    const bool has_runs = coding != Coding::Plain;
    // A page of nulls may have no bytes here.
    if (has_runs && present > 0 && !(open_runs() && runs.read(present, numbers))) return false;
    if (has_runs) runs.prefetch_next(TILE);
    __syncthreads();
#pragma unroll 2
    for (u32 i = threadIdx.x; i < TILE; i += blockDim.x) {
      const u32 bits = shuffle(word, i / WARP);
      const u32 rank = shuffle(through, i / WARP) - __popc(bits & ~lanes_below());
      const bool is_valid = bits >> lane() & 1;
      const u32 index = has_runs && is_valid ? numbers[rank] : values_read + rank;
      if (i < rows) store(first_row + i, is_valid, index);
    }
    __syncthreads();
    values_read += present;
    return true;
  }

  __device__ void mark_valid(u32 first_row, u32 word) const {
    const u64 bits = u64(word) << first_row % WARP;
    if (u32(bits)) atomicOr(target.mask + first_row / WARP, u32(bits));
    if (bits >> WARP) atomicOr(target.mask + first_row / WARP + 1, u32(bits >> WARP));
  }

  __device__ bool open_runs() {
    if (is_open) return true;
    is_open = true;
    Span rest = runs.stream;
    if (coding == Coding::BitRuns) return rest.take_prefixed(runs.stream);
    if (!runs.stream.take(1, rest)) return false;
    runs.width = rest.bytes[0];
    return runs.width <= 32;
  }

  __device__ void store(u32 row, bool is_valid, u32 index) {
    const bool exists = is_valid && (coding == Coding::BitRuns || index < source.count);
    is_sound &= exists == is_valid;
    if (target.storage == Storage::Text) {
      static_cast<String*>(target.values)[row] = exists ? source.strings[index] : String{};
      return;
    }
    u128 converted = 0;
    if (exists) {
      const i128 value = coding == Coding::BitRuns ? index : target.load(source.bytes, index);
      is_sound &= target.admits(value);
      converted = target.scaled(value);
    }
    store_element(target.values, target.element_width, row, converted);
  }
};

// A block for each page. `nulls` has a zeroed count for each target.
KERNEL(decode_pages, __launch_bounds__(MOST_DECODING_THREADS)) {
  const Page page = pages[blockIdx.x];
  const Target target = targets[page.target];
  Span levels, rest;
  if (!page.split(levels, rest)) {
    *failed = 1;
    return;
  }
  Values source(target, page, rest, found[blockIdx.x]);
  if (page.coding == Coding::Entries) {
    if (!check_dictionary(target, source, page.values)) *failed = 1;
    return;
  }
  if (page.coding == Coding::Indices) {
    const Page& entries = pages[page.dictionary];
    source = Values(target, entries, {entries.bytes, u32(entries.size)}, found[page.dictionary]);
    source.count = min(source.count, entries.values);
  }
  PageReader reader{target, source, {levels, 1}, {rest, 1}, page.has_levels != 0, page.coding};
  const u32 rows = page.values;
  for (u32 first = 0; first < rows; first += TILE) {
    if (!reader.read_tile(page.first_row + first, min(TILE, rows - first))) {
      *failed = 1;
      return;
    }
  }
  if (!reader.is_sound) *failed = 1;
  if (threadIdx.x == 0) atomicAdd(nulls + page.target, rows - reader.values_read);
}

// A running mean with weights that fall exponentially, laid out as `scan.cu` is. Shared memory
// holds only the values, and partial results stay in registers.
//
// The host defines THREADS and ITEMS (for each thread).
#include "common/column.cuh"
#include "common/floats.cuh"
#include "scan/block.cuh"

struct WeightedMean {
  struct Partial {
    f64 sum, weight;
    f64 decay;  // What these values multiply the weights of earlier ones by.
  };

  __device__ Partial identity() const { return {0, 0, 1}; }

  // A decay may have underflowed, which must not turn an infinity into NaN.
  __device__ Partial merge(Partial a, Partial b) const {
    return {fma(a.sum, isfinite(a.sum) ? b.decay : 1, b.sum), fma(a.weight, b.decay, b.weight),
            a.decay * b.decay};
  }

  // Rounding may carry the mean of the largest doubles past them.
  __device__ f64 finish(Partial all) const {
    f64 mean = all.sum / all.weight;
    return isinf(mean) && isfinite(all.sum) ? copysign(0x1.fffffffffffffp1023, mean) : mean;
  }
};

using Partial = WeightedMean::Partial;
using Reports = TileReports<WeightedMean>;
static_assert(Reports::WORDS == WEIGHTED_WORDS);
static_assert(ITEMS < WARP && ITEMS % 2 == 1, "stretches must start in different banks");

// A bit for each of the ITEMS rows from `first` that is valid.
__device__ inline u32 valid_from(const Column& input, u32 first, u32 rows) {
  if (!input.validity) return ALL_LANES;
  auto word = [&](u32 at) { return validity_word(input.validity, input.first_bit, rows, at); };
  return __funnelshift_r(word(first / WARP), word(first / WARP + 1), first);
}

KERNEL(scan_weighted_mean, __launch_bounds__(THREADS, __CUDA_ARCH__ >= 900 ? 5 : 4)) {
  __shared__ f64 items[THREADS * ITEMS];
  const WeightedMean mean;
  const u32 tile = reports.claim_tile(), warp_start = (threadIdx.x - lane()) * ITEMS;
  const u32 first = tile * THREADS * ITEMS + warp_start, own_first = first + lane() * ITEMS;
  f64* const striped = items + warp_start + lane();
  f64* const stretch = items + threadIdx.x * ITEMS;
  auto row_of = [=](u32 item) { return first + lane() + item * WARP; };

  // No result depends on the items past the end.
  f64 values[ITEMS];
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) values[i] = row_of(i) < rows ? input.stream<f64>(row_of(i)) : 0;
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) striped[i * WARP] = values[i] * latest;
  const u32 heads = heads_from<ITEMS>(marks, own_first, rows);
  const u32 valid = valid_from(input, own_first, rows);
  __syncwarp();

  auto through = [&](Partial earlier, u32 item) {
    if (heads >> item & 1) earlier = mean.identity();
    if (!(valid >> item & 1)) return earlier;
    return Partial{fma(earlier.sum, decay, stretch[item]), fma(earlier.weight, decay, latest),
                   earlier.decay * decay};
  };
  Partial total = mean.identity();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) total = through(total, i);
  const u32 with_heads = __ballot_sync(ALL_LANES, heads);
  total = warp_scan(mean, total, with_heads);
  const Stretch<Partial> lower_lanes{shuffle(total, lane() - 1), (with_heads & lanes_below()) != 0};
  const BlockScan<Partial> block = scan_warps(mean, {shuffle(total, WARP - 1), with_heads != 0});
  Stretch<Partial> before{reports.before(mean, tile, block.total), false};
  before = join(mean, before, block.earlier_warps);
  Partial carry = (lane() ? join(mean, before, lower_lanes) : before).partial;

#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    carry = through(carry, i);
    stretch[i] = bit_cast<f64>(bits_with_one_nan(mean.finish(carry)));
  }
  __syncwarp();
#pragma unroll
  for (u32 i = 0; i < ITEMS; ++i) {
    if (row_of(i) < rows) output[row_of(i)] = striped[i * WARP];
  }
}

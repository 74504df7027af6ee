// Turns keys into unsigned words that ascend as the rows should. A key is cut into fields of up to
// 64 bits, and only the bits in which a field's rows differ are kept.
#include "common/keys.cuh"
#include "sort/digits.cuh"

// Negating the magnitude joins the two zeros, and keeps the low zero bits of round numbers.
template <class F>
__device__ inline Bits<F> ordered_float(F value) {
  Bits<F> bits = bits_with_one_nan(value), magnitude = bits & ~TOP_BIT<F>;
  return bits & TOP_BIT<F> ? TOP_BIT<F> - magnitude : TOP_BIT<F> + magnitude;
}

template <class T>
struct Batch {
  T of[BATCH_ROWS];
};

template <class Function>
__device__ inline auto make_batch(Function function) {
  Batch<decltype(function(0))> batch;
#pragma unroll
  for (u32 i = 0; i < BATCH_ROWS; ++i) batch.of[i] = function(i);
  return batch;
}

template <class Read>
__device__ inline Batch<u64> each(Batch<u32> rows, Read read) {
  return make_batch([&](u32 i) { return u64(read(rows.of[i])); });
}

struct Field {
  FIELDS(Field);

  __device__ Batch<bool> have_values(Batch<u32> rows) const {
    if (part == VALIDITY || !key.column.validity) return make_batch([](u32) { return true; });
    return make_batch([&](u32 i) { return key.column.mask_bit(rows.of[i]); });
  }

  // These ascend with the key, among rows that are equal in its earlier fields.
  __device__ Batch<u64> values(Batch<u32> rows) const {
    const Column& column = key.column;
    if (part == VALIDITY) return each(rows, [&](u32 row) { return column.mask_bit(row); });
    if (part == LENGTH) return each(rows, [&](u32 row) { return column.string(row).length; });
    const u32 word = part - FIRST_WORD, width = key.width;
    if (key.encoding == Encoding::String) {
      return each(rows, [&](u32 row) {
        String string = column.string(row);
        return u64(big_endian(string.word(2 * word))) << 32 | big_endian(string.word(2 * word + 1));
      });
    }
    if (key.encoding == Encoding::Float) {
      if (width == 4)
        return each(rows, [&](u32 row) { return ordered_float(column.at<f32>(row)); });
      return each(rows, [&](u32 row) { return ordered_float(column.at<f64>(row)); });
    }
    u64 sign = u64(key.encoding == Encoding::Signed && word == 0) << (8 * min(width, 8) - 1);
    if (width == 1) return each(rows, [&](u32 row) { return column.at<u8>(row) ^ sign; });
    if (width == 2) return each(rows, [&](u32 row) { return column.at<u16>(row) ^ sign; });
    if (width == 4) return each(rows, [&](u32 row) { return column.at<u32>(row) ^ sign; });
    const u32 words = width / 8;
    return each(rows,
                [&](u32 row) { return column.at<u64>(words * row + words - 1 - word) ^ sign; });
  }
};

struct Bound {
  FIELDS(Bound);

  __device__ void add(Bound other) {
    greatest = max(greatest, other.greatest);
    any_bits |= other.any_bits;
  }

  __device__ void merge_warp_into(Bound* total) {
    for (u32 step = 1; step < WARP; step *= 2) add(shuffle(*this, lane() ^ step));
    if (lane() != 0) return;
    atomicMax(&total->greatest, greatest);
    atomicOr(&total->any_bits, any_bits);
  }
};

// Each field gets `blocks` blocks, and two zeroed bounds: of its values and of their complements.
KERNEL(survey_fields) {
  u32 index = blockIdx.x / blocks;
  const Field field = fields[index];
  Bound values{}, complements{};
#pragma unroll 1
  for (u32 at = blockIdx.x % blocks * blockDim.x * BATCH_ROWS + threadIdx.x; at < rows;
       at += blocks * blockDim.x * BATCH_ROWS) {
    auto batch = make_batch([=](u32 i) { return min(at + i * blockDim.x, rows - 1); });
    auto valid = field.have_values(batch);
    auto found = field.values(batch);
#pragma unroll
    for (u32 i = 0; i < BATCH_ROWS; ++i) {
      if (!valid.of[i]) continue;
      values.add({found.of[i], found.of[i]});
      complements.add({~found.of[i], ~found.of[i]});
    }
  }
  values.merge_warp_into(bounds + 2 * index);
  complements.merge_warp_into(bounds + 2 * index + 1);
}

struct FieldShare {
  FIELDS(FieldShare);

  __device__ void add_to(Batch<u64>& words, Batch<u32> rows) const {
    auto valid = field.have_values(rows);
    auto values = field.values(rows);
#pragma unroll
    for (u32 i = 0; i < BATCH_ROWS; ++i) {
      if (valid.of[i]) words.of[i] |= ((values.of[i] ^ flip) - least) >> right_shift << left_shift;
    }
  }
};

// Writes a word of `width` bytes for each row in `order`, or in their own order with none. Counts
// the values of each of its lowest `digits` bytes into the zeroed `histograms`.
KERNEL(pack_words) {
  __shared__ u32 counts[sizeof(u64) * DIGIT_VALUES];
  for (u32 bin = threadIdx.x; bin < digits * DIGIT_VALUES; bin += blockDim.x) counts[bin] = 0;
  __syncthreads();
#pragma unroll 1
  for (u32 first = blockIdx.x * blockDim.x * BATCH_ROWS + threadIdx.x; first < rows;
       first += gridDim.x * blockDim.x * BATCH_ROWS) {
    auto batch = make_batch([=](u32 i) {
      u32 at = min(first + i * blockDim.x, rows - 1);
      return order ? order[at] : at;
    });
    Batch<u64> packed{};
#pragma unroll 1
    for (u32 share = 0; share < share_count; ++share) shares[share].add_to(packed, batch);
#pragma unroll
    for (u32 i = 0; i < BATCH_ROWS; ++i) {
      u32 at = first + i * blockDim.x;
      if (at >= rows) break;
      u64 word = packed.of[i];
      if (width == 4) static_cast<u32*>(words)[at] = word;
      if (width == 8) static_cast<u64*>(words)[at] = word;
#pragma unroll
      for (u32 digit = 0; digit < sizeof(u64); ++digit) {
        if (digit < digits) atomicAdd(&counts[digit * DIGIT_VALUES + u8(word >> 8 * digit)], 1);
      }
    }
  }
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < digits * DIGIT_VALUES; bin += blockDim.x) {
    if (counts[bin]) atomicAdd(histograms + bin, counts[bin]);
  }
}

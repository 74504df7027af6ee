// Runs of one integer, mixed with bit-packed groups: levels, dictionary indices and booleans.
#pragma once
#include "pages/page.cuh"

// Every thread of a block holds the same, and makes the same calls.
struct Runs {
  Span stream;
  // At most 32.
  u32 width;
  u32 next_header = 0, repeated = 0;
  u64 left = 0, bit = 0;
  bool is_packed = false;

  // Fills `into` with the next integers. False if the stream does not have them.
  __device__ bool read(u32 count, u32* into) {
    for (u32 filled = 0; filled < count;) {
      if (!left && !start_run()) return false;
      const u32 taken = min(left, u64(count - filled));
      // The last run may stop at its last value, and not at the end of a group.
      if (is_packed && bit + taken * width > 8 * u64(stream.size)) return false;
      for (u32 i = threadIdx.x; i < taken; i += blockDim.x) {
        into[filled + i] = is_packed ? unpack(bit + i * width) : repeated;
      }
      bit += taken * width;
      left -= taken;
      filled += taken;
    }
    return true;
  }

  // Each run's header waits for the one before, so their bytes are best in cache by then.
  __device__ void prefetch_next(u32 count) const {
    const u32 ahead = 32 * threadIdx.x, from = is_packed ? bit / 8 : next_header;
    if (ahead < count * width / 8 + 64 && from + ahead < stream.size) {
      asm volatile("prefetch.global.L1 [%0];" ::"l"(stream.bytes + from + ahead));
    }
  }

 private:
  __device__ u32 unpack(u64 first) const {
    if (width == 0) return 0;
    const u32 skipped = first % 8, bytes = (skipped + width + 7) / 8;
    return low_bits(load_bytes(stream.bytes + first / 8, bytes) >> skipped, width);
  }

  __device__ bool start_run() {
    u64 header = 0;
    for (u32 shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
      if (next_header >= stream.size || shift > 28) return false;
      byte = stream.bytes[next_header++];
      header |= u64(byte & 0x7F) << shift;
    }
    if (header >> 32) return false;
    is_packed = header & 1;
    left = is_packed ? header / 2 * 8 : header / 2;
    if (is_packed) {
      bit = 8 * u64(next_header);
      next_header = min(u64(stream.size), next_header + header / 2 * width);
      return true;
    }
    const u32 bytes = (width + 7) / 8;
    if (bytes > stream.size - next_header) return false;
    repeated = bytes ? low_bits(load_bytes(stream.bytes + next_header, bytes), 8 * bytes) : 0;
    next_header += bytes;
    return u64(repeated) >> width == 0;
  }
};

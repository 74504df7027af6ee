// Accumulators: how partial results merge, in registers and atomically in memory.
//
// Each has a `Partial` type, and:
//   identity()               the partial result of no rows
//   merge(a, b)
//   add(SharedCell, partial) atomically, in shared memory
//   read(SharedCell)         once every add is complete
//   add(u64*, partial)       atomically, in global memory
//   put(u64*, partial)       overwrites global memory
// In memory the identity is always zero bits, so that clearing a table is all it takes to start.
// The host knows each one's size and stored form (`groupby/states.rs`).
#pragma once
#include "common/floats.cuh"
#include "common/warp.cuh"

// A state's storage in shared memory has a plane for each of its words, so that neighbouring cells
// fall in different banks.
struct SharedCell {
  u8* planes;
  u32 cells, index;

  template <class Word>
  __device__ Word* word(u32 plane = 0) const {
    return reinterpret_cast<Word*>(planes) + plane * cells + index;
  }
};

struct Counter {
  using Partial = u32;

  __device__ Partial identity() const { return 0; }
  __device__ Partial merge(Partial a, Partial b) const { return a + b; }
  __device__ Partial read(SharedCell cell) const { return *cell.word<u32>(); }
  __device__ void put(u64* cell, Partial count) const { *cell = count; }

  __device__ void add(SharedCell cell, Partial count) const {
    if (count) atomicAdd(cell.word<u32>(), count);
  }

  __device__ void add(u64* cell, Partial count) const {
    if (count) atomicAdd(cell, u64(count));
  }
};

// A wrapping integer of 64-bit limbs. In memory it is added to one word at a time, each thread
// passing on the carry that its own addition caused: the total is exact once all have finished.
template <u32 LIMBS>
struct IntegerSum {
  struct Partial {
    u64 limbs[LIMBS];
  };

  template <class T>
  static __device__ Partial extend(T value) {
    Partial partial;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) {
      partial.limbs[i] =
          8 * i < sizeof(T) ? u64(i128(value) >> 64 * (i % 2)) : -u64(is_negative(value));
    }
    return partial;
  }

  __device__ Partial identity() const { return {}; }

  __device__ Partial merge(Partial a, Partial b) const {
    u128 sum = 0;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) {
      sum = (sum >> 64) + a.limbs[i] + b.limbs[i];
      a.limbs[i] = sum;
    }
    return a;
  }

  __device__ Partial read(SharedCell cell) const {
    Partial partial;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) {
      partial.limbs[i] = u64(*cell.word<u32>(2 * i + 1)) << 32 | *cell.word<u32>(2 * i);
    }
    return partial;
  }

  __device__ void put(u64* cell, Partial partial) const {
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) cell[i] = partial.limbs[i];
  }

  // Shared memory has no fast 64-bit addition.
  __device__ void add(SharedCell cell, Partial partial) const {
    bool carry = false;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) {
      // The highest of several is nearly always just the sign, which one test passes over.
      if (i > 0 && i == LIMBS - 1 && partial.limbs[i] + carry == 0) return;
      carry = add_word(cell.word<u32>(2 * i), u32(partial.limbs[i]), carry);
      carry = add_word(cell.word<u32>(2 * i + 1), u32(partial.limbs[i] >> 32), carry);
    }
  }

  __device__ void add(u64* cell, Partial partial) const {
    bool carry = false;
#pragma unroll
    for (u32 i = 0; i < LIMBS; ++i) carry = add_word(cell + i, partial.limbs[i], carry);
  }

  // The high words of small values, of either sign, mostly come to zero and touch no memory.
  template <class Word>
  static __device__ bool add_word(Word* word, Word addend, bool carry) {
    addend += carry;
    if (addend == 0) return carry;
    return Word(atomicAdd(word, addend) + addend) < addend;
  }
};

struct FloatSum {
  using Partial = f64;

  __device__ Partial identity() const { return 0; }
  __device__ Partial merge(Partial a, Partial b) const { return a + b; }
  __device__ Partial read(SharedCell cell) const { return *cell.word<f64>(); }
  __device__ void put(u64* cell, Partial sum) const { *cell = bit_cast<u64>(sum); }
  __device__ void add(SharedCell cell, Partial sum) const { add(cell.word<u64>(), sum); }

  __device__ void add(u64* cell, Partial sum) const {
    if (sum != 0) atomicAdd(reinterpret_cast<f64*>(cell), sum);
  }

  // An atomic addition takes a turn for each lane in a bank of shared memory. Two exchanges are
  // quicker then: one takes the cell's sum out, and one puts the new sum back. Any sum that the
  // second finds there is added next.
  static __device__ f64 exchange(SharedCell cell, f64 sum) {
    return bit_cast<f64>(atomicExch(cell.word<u64>(), bit_cast<u64>(sum)));
  }
};

// Replaces a word by a function of itself. Writes nothing if that leaves it as it is.
template <class Word, class Update>
__device__ inline void update_atomically(Word* word, Update update) {
  Word seen = *static_cast<volatile Word*>(word);
  for (Word wanted = update(seen); wanted != seen; wanted = update(seen)) {
    Word found = atomicCAS(word, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

// Of f64 or u64. Stored as the exclusive or of its bits and those of one.
template <class T>
struct Multiplier {
  using Partial = T;

  static __device__ u64 store(T product) { return bit_cast<u64>(product) ^ bit_cast<u64>(T(1)); }
  static __device__ T load(u64 word) { return bit_cast<T>(word ^ bit_cast<u64>(T(1))); }

  __device__ Partial identity() const { return 1; }
  __device__ Partial merge(Partial a, Partial b) const { return a * b; }
  __device__ Partial read(SharedCell cell) const { return load(*cell.word<u64>()); }
  __device__ void put(u64* cell, Partial product) const { *cell = store(product); }
  __device__ void add(SharedCell cell, Partial factor) const { add(cell.word<u64>(), factor); }

  __device__ void add(u64* cell, Partial factor) const {
    update_atomically(cell, [=](u64 word) { return store(load(word) * factor); });
  }
};

// Of u32 or u64. Few rows set a record, so most only read.
template <class Word>
struct Greatest {
  using Partial = Word;

  __device__ Partial identity() const { return 0; }
  __device__ Partial merge(Partial a, Partial b) const { return max(a, b); }
  __device__ Partial read(SharedCell cell) const { return *cell.word<Word>(); }
  __device__ void put(u64* cell, Partial value) const { *cell = value; }
  __device__ void add(SharedCell cell, Partial value) const { raise(cell.word<Word>(), value); }
  __device__ void add(u64* cell, Partial value) const {
    raise(reinterpret_cast<Word*>(cell), value);
  }
};

// The or, or the exclusive or, of u32s or u64s.
template <class Word, bool EXCLUSIVE>
struct BitUnion {
  using Partial = Word;

  __device__ Partial identity() const { return 0; }
  __device__ Partial merge(Partial a, Partial b) const { return EXCLUSIVE ? a ^ b : a | b; }
  __device__ Partial read(SharedCell cell) const { return *cell.word<Word>(); }
  __device__ void put(u64* cell, Partial bits) const { *cell = bits; }
  __device__ void add(u64* cell, Partial bits) const { apply(cell, u64(bits)); }

  __device__ void add(SharedCell cell, Partial bits) const {
    u32* halves = reinterpret_cast<u32*>(cell.word<Word>());
    apply(halves, u32(bits));
    if (sizeof(Word) == 8) apply(halves + 1, u32(u64(bits) >> 32));
  }

  template <class Part>
  static __device__ void apply(Part* part, Part bits) {
    if (bits) EXCLUSIVE ? atomicXor(part, bits) : atomicOr(part, bits);
  }
};

// The hash table in shared memory in which a partition is folded.
#pragma once
#include "groupby/records.cuh"

struct TableLayout {
  FIELDS(TableLayout);
};

struct Probe {
  u32 tag;  // In the high half.
  u32 index, entry;
};

// Keys and states are dense, by entry. A slot is 0 when free, or 16 bits of the hash (the tag) and
// an entry from 1. So no key is reserved. A key has the first slot that was free, from the start of
// its bucket of four.
struct Table {
  static constexpr u32 BEING_WRITTEN = 0xFFFF;
  using Word = Choose<KEY_WORDS % 2 == 0, u64, u32>;
  struct Words {
    Word words[sizeof(Key) / sizeof(Word)];
  };
  struct Bucket {
    u32 slots[4];
  };

  const TableLayout& layout;
  u32* used;  // Passes `entries` when the table is full.

  template <class T>
  __device__ T* at(u32 byte) const {
    return reinterpret_cast<T*>(reinterpret_cast<u8*>(shared_memory) + byte);
  }
  __device__ SharedStates states() const { return {at<u8>(layout.states_at), u32(layout.entries)}; }
  __device__ Words* keys() const { return at<Words>(layout.keys_at); }
  __device__ u32 after(u32 index) const { return index + 1 == u32(layout.slots) ? 0 : index + 1; }

  __device__ Bucket bucket(u32 index) const {
    Bucket held;
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(held.slots[0]), "=r"(held.slots[1]), "=r"(held.slots[2]),
                   "=r"(held.slots[3])
                 : "r"(u32(__cvta_generic_to_shared(at<u32>(0) + index))));
    return held;
  }

  __device__ bool is_full() const {
    return *static_cast<volatile u32*>(used) > u32(layout.entries);
  }

  __device__ bool holds(u32 entry, Key key) const {
    const volatile Word* held = keys()[entry - 1].words;
    const Words own = bit_cast<Words>(key);
    bool same = true;
#pragma unroll
    for (u32 i = 0; i < sizeof(Key) / sizeof(Word); ++i) same &= held[i] == own.words[i];
    return same;
  }

  // Fills a slot that this thread has locked. Returns 0, and frees the slot, if the table is full.
  __device__ u32 publish(u32* slot, u32 tag, Key key) const {
    u32 entry = atomicAdd(used, 1) + 1;
    if (entry > u32(layout.entries)) {
      atomicExch(slot, 0);
      return 0;
    }
    const Words own = bit_cast<Words>(key);
#pragma unroll
    for (u32 i = 0; i < sizeof(Key) / sizeof(Word); ++i) {
      atomicExch(keys()[entry - 1].words + i, own.words[i]);
    }
    asm volatile("fence.acq_rel.cta;" ::: "memory");
    atomicExch(slot, tag | entry);
    return entry;
  }

  // Looks at the key's bucket with one load, which settles most records.
  __device__ Probe start(u32 hash) const {
    Probe probe{hash << 16, 4 * __umulhi(hash, u32(layout.slots) / 4), 0};
    const Bucket held = bucket(probe.index);
    u32 found = TAGS, taken = 0;
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      // Below TAGS exactly when the tags match.
      if (held.slots[i]) found = min(found, held.slots[i] ^ probe.tag);
      taken += held.slots[i] != 0;
    }
    if (found == TAGS) probe.index = taken == 4 ? after(probe.index + 3) : probe.index + taken;
    if (found < BEING_WRITTEN) probe.entry = found;
    return probe;
  }

  // At the start of a bucket, passes over up to three slots that have other tags.
  __device__ void skip(Probe& probe) const {
    const Bucket held = bucket(probe.index);
    bool goes_on = true;
#pragma unroll
    for (u32 i = 0; i < 3; ++i) {
      goes_on &= held.slots[i] && (held.slots[i] ^ probe.tag) >= TAGS;
      probe.index += goes_on;
    }
  }

  // Goes on for the records whose bits are `pending`, making entries as need be. An entry of 0
  // means that the table is full. Every lane of the warp calls this together, and takes its own
  // records in turn, since few lanes have the same one pending.
  template <u32 COUNT>
  __device__ void resolve(Probe* probes, const Record* records, u32 pending) const {
    Probe probe;
    Key key;
    // The lanes step together, so none can spin while another of them holds its slot.
    for (u32 current = 0; __any_sync(ALL_LANES, pending);) {
      if (!pending) continue;
      if (!current) {
        current = pending & -pending;
#pragma unroll
        for (u32 i = 0; i < COUNT; ++i) {
          if (current >> i & 1) probe = probes[i], key = records[i].key();
        }
      }
      if (probe.index % 4 == 0) skip(probe);
      u32* slot = at<u32>(0) + probe.index;
      u32 held = *static_cast<volatile u32*>(slot);
      if (held == 0) held = atomicCAS(slot, 0, probe.tag | BEING_WRITTEN);
      u32 found = held == 0 ? publish(slot, probe.tag, key) : held ^ probe.tag;
      if (held == 0 || (found < BEING_WRITTEN && holds(found, key))) {
#pragma unroll
        for (u32 i = 0; i < COUNT; ++i) {
          if (current >> i & 1) probes[i].entry = found;
        }
        pending ^= current;
        current = 0;
      } else if (found != BEING_WRITTEN) {
        probe.index = after(probe.index);
      }
    }
  }
};

// The primitives of text, as in `expr/numbers.cuh`.
#pragma once
#include "common/column.cuh"

// Negative, zero or positive.
__device__ inline i32 compare(String a, String b) {
  for (u32 word = 0; 4 * word < min(a.length, b.length); ++word) {
    // The zeros past an end are no greater than any byte.
    u32 first = __byte_perm(a.word(word), 0, 0x123), second = __byte_perm(b.word(word), 0, 0x123);
    if (first != second) return first < second ? -1 : 1;
  }
  return i32(a.length) - i32(b.length);
}

__device__ inline bool operator==(String a, String b) {
  return a.length == b.length && compare(a, b) == 0;
}
__device__ inline bool operator<(String a, String b) { return compare(a, b) < 0; }
__device__ inline bool operator<=(String a, String b) { return compare(a, b) <= 0; }

// The character that starts at a place before the end. A byte that can start none stands alone.
__device__ inline String character_at(String text, u32 at) {
  u8 first = text.bytes[at];
  u32 length = first > 0xF4 ? 1 : 1 + (first >= 0xC2) + (first >= 0xE0) + (first >= 0xF0);
  return {text.bytes + at, min(length, text.length - at)};
}

// Whether a walk by `character_at` must come to a place before the end, since nothing before can
// reach over it. In UTF-8 that holds for the start of every character.
__device__ inline bool starts_character(String text, u32 at) {
  for (u32 back = 1; back <= min(at, 3u); ++back) {
    if (character_at(text, at - back).length > back) return false;
  }
  return true;
}

// Its length as a decoder has it, which ends a character at a byte that cannot go on with it.
__device__ inline u32 decoded_length(String text, u32 at) {
  const String whole = character_at(text, at);
  const u8 first = whole.bytes[0];
  u32 least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  u32 most = first == 0xF4 ? 0x8F : 0xBF, length = 1;
  for (; length < whole.length; ++length, least = 0x80, most = 0xBF) {
    if (whole.bytes[length] < least || whole.bytes[length] > most) break;
  }
  return length;
}

__device__ inline bool has_character(String set, String wanted) {
  for (u32 at = 0; at < set.length; at += character_at(set, at).length) {
    if (character_at(set, at) == wanted) return true;
  }
  return false;
}

namespace op {

template <class T>
__device__ inline T Size(String text) {
  return text.length;
}

template <class T>
__device__ inline T Slice(String text, i32 start, i32 end) {
  start = min(max(start, 0), i32(text.length));
  return {text.bytes + start, u32(min(max(end, start), i32(text.length)) - start)};
}

template <class T>
__device__ inline T Characters(String text) {
  i32 count = 0;
  for (u32 at = 0; at < text.length; at += character_at(text, at).length) ++count;
  return count;
}

template <class T>
__device__ inline T Advance(String text, i32 count) {
  u32 at = 0;
  for (; count > 0 && at < text.length; --count) at += character_at(text, at).length;
  return at;
}

// Tries the four places in each aligned word at once, on the first four bytes that are wanted.
template <class T>
__device__ inline T Find(String text, String wanted) {
  if (wanted.length > text.length) return -1;
  if (wanted.length == 0) return 0;
  u32 head = wanted.word(0), head_mask = ~0u >> (32 - 8 * min(wanted.length, 4));
  i32 skew = u64(text.bytes) % 4, last = text.length - wanted.length;
  const u32* word = reinterpret_cast<const u32*>(text.bytes - skew);
  u32 low = __ldg(word);
#pragma unroll 1
  for (i32 at = -skew;; at += 4) {
    u32 high = u32(at) + 4 < text.length ? __ldg(++word) : 0;
    auto starts = [=](u32 byte) {
      return ((__funnelshift_r(low, high, 8 * byte) ^ head) & head_mask) == 0;
    };
    if (starts(0) | starts(1) | starts(2) | starts(3)) {
#pragma unroll 1
      for (i32 place = max(at, 0); place - at < 4 && place <= last; ++place) {
        if (starts(place - at) &&
            (wanted.length <= 4 || String{text.bytes + place, wanted.length} == wanted))
          return place;
      }
    }
    if (at > last - 4) return -1;
    low = high;
  }
}

template <class T>
__device__ __noinline__ T Like(String text, String pattern) {
  // The last two are where to go on from if the last ANY_TEXT has to take one more character.
  u32 at = 0, place = 0, retry_at = 0, retry_place = 0;
  while (at < text.length) {
    i32 next = place < pattern.length ? pattern.bytes[place++] : -1;
    if (next == ANY_TEXT) {
      retry_at = at;
      retry_place = place;
    } else if (next == ANY_CHARACTER) {
      at += decoded_length(text, at);
    } else if (next == text.bytes[at]) {
      ++at;
    } else if (retry_place > 0) {
      at = retry_at += decoded_length(text, retry_at);
      place = retry_place;
    } else {
      return false;
    }
  }
  while (place < pattern.length && pattern.bytes[place] == ANY_TEXT) ++place;
  return place == pattern.length;
}

template <class T, bool END>
__device__ __noinline__ T Trim(String text, String set) {
  if (!END) {
    u32 at = 0;
    while (at < text.length && has_character(set, character_at(text, at))) {
      at += character_at(text, at).length;
    }
    return {text.bytes + at, text.length - at};
  }
  // As in Spark, spaces alone are taken byte by byte, even from a character that is cut short.
  if (set.length == 1 && set.bytes[0] == ' ') {
    while (text.length > 0 && text.bytes[text.length - 1] == ' ') --text.length;
    return text;
  }
  // Goes back from one sure start to the next, so that it reads little of what it keeps.
  for (u32 until = text.length, from; until > 0; until = from) {
    for (from = until - 1; !starts_character(text, from);) --from;
    u32 end = 0;
    for (u32 at = from; at < until; at += character_at(text, at).length) {
      if (!has_character(set, character_at(text, at))) end = at + character_at(text, at).length;
    }
    if (end > 0) return {text.bytes, end};
  }
  return {text.bytes, 0};
}

}  // namespace op

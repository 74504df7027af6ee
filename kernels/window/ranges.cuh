// Searching an order column for the edges of range frames. The host defines `Order`.
#pragma once
#include "aggregates/accumulators.cuh"
#include "aggregates/inputs.cuh"
#include "window/frames.cuh"

struct Found {
  u32 group, start, end;
};
static_assert(sizeof(Found) == FOUND_BYTES);

struct EdgeStep {
  FIELDS(EdgeStep);
};

// Tells the order values before one edge of a frame from the rest. An end lies after its value.
template <class T, bool IS_END, bool = IS_FLOAT<T>>
struct Edge {
  using Key = Bits<T>;
  Key flip, limit;
  bool saturates, is_past_all;

  __device__ Edge(T own, EdgeStep step, bool descending) : flip(descending ? ~Key(0) : 0) {
    Key key = ordered_bits(own) ^ flip, length = step.length.value();
    bool forward = step.heading == Heading::Forward;
    saturates = step.is_too_long || step.length.value() > Key(~Key(0)) ||
                length > Key(forward ? ~key : key);
    limit = saturates ? 0 : Key((forward ? key + length : key - length) + IS_END);
    is_past_all = saturates ? forward : IS_END && limit == 0;
  }

  __device__ bool is_after(T value) const {
    return is_past_all | (Key(ordered_bits(value) ^ flip) < limit);
  }
};

template <class T, bool IS_END>
struct Edge<T, IS_END, true> {
  T sign, limit;
  bool saturates;

  __device__ Edge(T own, EdgeStep step, bool descending) : sign(descending ? -1 : 1) {
    T largest = bit_cast<T>(Format<T>::INFINITE - 1);
    limit = sign * own + T(bit_cast<f64>(step.length.low));
    saturates = !isfinite(limit);
    if (isfinite(own)) limit = IS_END ? min(limit, largest) : max(limit, -largest);
  }

  __device__ bool is_after(T value) const {
    return IS_END ? sign * value <= limit : sign * value < limit;
  }
};

struct ValueExtent {
  using T = Order::Type;
  enum Class { NUMBER, NOT_A_NUMBER, MISSING };

  FIELDS(ValueExtent);

  // The rows between those that the threads search for first would each cost a wait.
  __device__ void prepare(u32 row) const { prefetch(static_cast<const T*>(order.per_row) + row); }

  __device__ Class class_of(u32 row, T value) const {
    if (Order::NULLABLE && !order.mask_bit(row)) return MISSING;
    if constexpr (IS_FLOAT<T>) return value == value ? NUMBER : NOT_A_NUMBER;
    return NUMBER;
  }

  // The edge is from `low` to `high`, unless the values are not sorted.
  template <bool IS_END>
  __device__ u32 search(u32 row, Span group, u32 low, u32 high) const {
    EdgeStep step = IS_END ? end : start;
    if (step.heading == Heading::Unbounded) return IS_END ? group.end : group.start;
    T own = order.at<T>(row);
    Class own_class = class_of(row, own);
    if (step.heading == Heading::Stays) {
      // Most rows equal neither neighbour.
      u32 next = IS_END ? row + 1 : row - 1;
      if (next - group.start >= group.length()) return row + IS_END;
      T value = order.at<T>(next);
      if (class_of(next, value) != own_class || (own_class == NUMBER && value != own)) {
        return row + IS_END;
      }
    }
    Edge<T, IS_END> edge(own, step, descending);
    low = min(max(low, group.start), group.end);
    high = min(high, group.end);
    while (low < high) {
      u32 middle = (low + high) / 2;
      T value = order.at<T>(middle);
      bool is_before = class_of(middle, value) != own_class ? middle < row
                       : own_class == NUMBER                ? edge.is_after(value)
                                                            : IS_END;
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    return low;
  }

  __device__ Span find(u32 row, Span group, Found low, Found high) const {
    return {search<false>(row, group, low.start, high.start),
            search<true>(row, group, low.end, high.end)};
  }
};

// The search of most tiles, in a third of the instructions: every row that it reads is a number of
// the same group, and no bound leads past the end of the type.
template <bool DESCENDING>
struct PlainExtent {
  using T = ValueExtent::T;
  // The last steps of a search are taken blind, over so many rows.
  static constexpr u32 GLANCE = 16;

  const ValueExtent& extent;
  Span group;

  // `low` and `high` are the frames of rows at or before the tile, and at or after it.
  __device__ bool suits(Span tile, Found low, Found high) const {
    return suits_edge<false>(tile, low.start, high.start) &&
           suits_edge<true>(tile, low.end, high.end);
  }

  __device__ Span find(u32 row, Found low, Found high) const {
    T own = value(row);
    if (!is_distance(extent.start) || !is_distance(extent.end)) {
      return {search<false>(row, own, low.start, high.start),
              search<true>(row, own, low.end, high.end)};
    }

    T first = moved(own, extent.start), last = moved(own, extent.end);
    u32 start = narrow<false>(first, low.start, high.start);
    u32 end = narrow<true>(last, low.end, high.end);
    // Side by side, the two wait for their loads together.
#pragma unroll
    for (u32 rows = GLANCE / 2; rows > 0; rows /= 2) {
      start = pass<false>(first, start, rows);
      end = pass<true>(last, end, rows);
    }
    return {start, end};
  }

 private:
  __device__ const T* values() const { return static_cast<const T*>(extent.order.per_row); }
  __device__ T value(u32 row) const { return values()[row]; }

  template <bool IS_END>
  __device__ bool suits_edge(Span tile, u32 low, u32 high) const {
    EdgeStep step = IS_END ? extent.end : extent.start;
    if (step.heading == Heading::Unbounded) return true;
    // If the values are not sorted, each of two rounds may pass its bound by a glance.
    u32 first = min(min(low, high), tile.start), last = max(max(low, high), tile.end) + 2 * GLANCE;
    if (first <= group.start || last >= group.end) return false;
    auto is_number = [&](u32 row) {
      return extent.class_of(row, value(row)) == ValueExtent::NUMBER;
    };
    auto fits = [&](u32 row) { return !Edge<T, IS_END>(value(row), step, DESCENDING).saturates; };
    return is_number(first - 1) & is_number(last) & fits(tile.start) & fits(tile.end - 1);
  }

  static __device__ T moved(T own, EdgeStep step) {
    if constexpr (IS_FLOAT<T>) {
      T length = bit_cast<f64>(step.length.low);
      return own + (DESCENDING ? -length : length);
    } else {
      Bits<T> length = step.length.value();
      bool rises = (step.heading == Heading::Forward) != DESCENDING;
      return Bits<T>(own) + (rises ? length : Bits<T>(-length));
    }
  }

  template <bool IS_END>
  __device__ u32 search(u32 row, T own, u32 low, u32 high) const {
    EdgeStep step = IS_END ? extent.end : extent.start;
    if (step.heading == Heading::Unbounded) return IS_END ? group.end : group.start;
    if (step.heading == Heading::Stays && value(IS_END ? row + 1 : row - 1) != own) {
      return row + IS_END;
    }
    T limit = moved(own, step);
    low = narrow<IS_END>(limit, low, high);
#pragma unroll
    for (u32 rows = GLANCE / 2; rows > 0; rows /= 2) low = pass<IS_END>(limit, low, rows);
    return low;
  }

  static __device__ bool is_distance(EdgeStep step) { return step.heading >= Heading::Forward; }

  template <bool IS_END>
  static __device__ bool is_before(T other, T limit) {
    T lesser = DESCENDING ? limit : other, greater = DESCENDING ? other : limit;
    return IS_END ? lesser <= greater : lesser < greater;
  }

  // Returns a row less than a glance before the edge.
  template <bool IS_END>
  __device__ u32 narrow(T limit, u32 low, u32 high) const {
    while (low + GLANCE <= high) {
      u32 middle = (low + high) / 2;
      is_before<IS_END>(value(middle), limit) ? low = middle + 1 : high = middle;
    }
    return low;
  }

  // Goes past so many rows, if all are before the edge.
  template <bool IS_END>
  __device__ u32 pass(T limit, u32 low, u32 rows) const {
    return is_before<IS_END>((values() + low)[rows - 1], limit) ? low + rows : low;
  }
};

// Checks that an order column is sorted within its groups.
#include "common/keys.cuh"
#include "common/overflow.cuh"
#include "segments/offsets.cuh"

// Each is one run of a sorted group. Strings count as numbers.
enum class Class { NUMBER, NOT_A_NUMBER, MISSING };

__device__ inline Class class_of(const KeyColumn& order, u32 row) {
  if (!order.column.is_valid(row)) return Class::MISSING;
  if (order.encoding != Encoding::Float) return Class::NUMBER;
  bool is_nan =
      order.width == 4 ? isnan(order.column.at<f32>(row)) : isnan(order.column.at<f64>(row));
  return is_nan ? Class::NOT_A_NUMBER : Class::NUMBER;
}

// A thread for each row. Its verdict is right if the group's earlier rows are in order, which is
// enough to find the first that is not.
KERNEL(check_order) {
  if (thread_index() == 0 || thread_index() >= rows) return;
  const u32 row = thread_index();
  const Class own = class_of(order, row);
  const bool continues = own == class_of(order, row - 1);
  if (continues && (own != Class::NUMBER || order.compare(row - 1, row) <= 0)) return;

  const u32 first = groups.bounds ? groups.bounds[groups.find_from(0, row)] : 0;
  if (first == row) return;
  const Class opening = class_of(order, first);
  if (continues || own == opening) return out_of_order.note(row);

  // A third run's class can only have been that of the first or of the second.
  u32 second = first + 1;
  for (u32 high = row; second < high;) {
    u32 middle = (second + high) / 2;
    bool is_before = class_of(order, middle) == opening;
    second = is_before ? middle + 1 : second;
    high = is_before ? high : middle;
  }
  if (second < row && own == class_of(order, second)) out_of_order.note(row);
}

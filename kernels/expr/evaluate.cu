// Runs the steps of an expression. The host writes them as `evaluate_rows`, before this file.
#include "expr/rows.cuh"

KERNEL(evaluate, __launch_bounds__(THREADS)) {
  u32 first = (thread_index() - lane()) * ROWS;
  if (first < operands.end - operands.start) evaluate_rows({operands, first + lane()});
}

package dev.warpfold;

import java.lang.ref.Reference;
import java.util.function.UnaryOperator;

/** Passes columns and scalars to a native call, each as a handle and whether it is a scalar. */
final class Operands {
  private Operands() {}

  static ColumnVector apply(UnaryOperator<long[]> call, BinaryOperable... operands) {
    long[] words = new long[2 * operands.length];
    ColumnVector[] uploaded = new ColumnVector[operands.length];
    int scalars = 0;
    try {
      for (int i = 0; i < operands.length; i++) {
        if (operands[i] instanceof ColumnView) {
          words[2 * i] = ((ColumnView) operands[i]).handle();
        } else if (operands[i] instanceof Scalar) {
          uploaded[scalars] = NativeTransfers.upload(((Scalar) operands[i]).data());
          words[2 * i] = uploaded[scalars++].handle();
          words[2 * i + 1] = 1;
        } else {
          throw new IllegalArgumentException("an operand is a " + operands[i].getClass().getName()
              + "; it must be a ColumnView or a Scalar");
        }
      }
      return Results.vector(call.apply(words));
    } finally {
      Results.closeFirst(scalars, uploaded);
      Reference.reachabilityFence(operands);
    }
  }
}

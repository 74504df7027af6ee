package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The Java side of rounding and bit counts. Their answers are checked at length by the cases. */
@ExtendWith(NoLeaks.class)
class ElementwiseTest {
  @Test
  void roundDefaultsToNoPlacesAndHalfUp() {
    try (ColumnVector column = ColumnVector.fromBoxedDoubles(2.5, -0.25, null)) {
      assertResult(column.round(), DType.FLOAT64, 3.0, 0.0, null);
      assertResult(column.round(RoundMode.HALF_EVEN), DType.FLOAT64, 2.0, 0.0, null);
      assertResult(column.round(1), DType.FLOAT64, 2.5, -0.3, null);
      assertResult(column.round(1, RoundMode.HALF_EVEN), DType.FLOAT64, 2.5, -0.2, null);
    }
  }

  @Test
  void roundCheckedNamesTheFirstRowThatDoesNotFit() {
    try (ColumnVector column = ColumnVector.fromInts(1, 2, Integer.MAX_VALUE, Integer.MIN_VALUE)) {
      assertRefused(ArithmeticException.class,
          () -> column.roundChecked(-1, RoundMode.HALF_UP), "row 2", "INT32");
    }
  }

  @Test
  void otherTypesAreRefusedByName() {
    try (ColumnVector flags = ColumnVector.fromBooleans(true);
        ColumnVector floats = ColumnVector.fromFloats(1f)) {
      assertRefused(CudfException.class, flags::round, "round", "BOOL8");
      assertRefused(CudfException.class, floats::bitCount, "bitCount", "FLOAT32");
    }
  }

  @Test
  void bitCountsMatchTheJdk() {
    long[] values = LongStream.concat(
            LongStream.range(0, 64).flatMap(bit -> LongStream.of(1L << bit, ~(1L << bit), 0, -1)),
            new Random(2).longs(100))
        .toArray();
    try (ColumnVector column = ColumnVector.fromLongs(values)) {
      assertResult(column.bitCount(), DType.INT32,
          Arrays.stream(values).mapToObj(Long::bitCount).toArray());
      assertResult(column.countLeadingZeros(), DType.INT32,
          Arrays.stream(values).mapToObj(Long::numberOfLeadingZeros).toArray());
      assertResult(column.countTrailingZeros(), DType.INT32,
          Arrays.stream(values).mapToObj(Long::numberOfTrailingZeros).toArray());
    }
  }
}

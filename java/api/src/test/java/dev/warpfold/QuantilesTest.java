package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static dev.warpfold.Checks.assertResult;
import static dev.warpfold.Checks.assertRows;
import static dev.warpfold.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.HostColumnVector.StructData;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Exact quantiles and t-digests through the Java API. */
@ExtendWith(NoLeaks.class)
class QuantilesTest {
  private static final double[] QUARTILES = {0.25, 0.5, 0.75};

  @Test
  void quantilesOfAnUnsortedColumnComeInTheOrderAsked() {
    try (ColumnVector column = ColumnVector.fromBoxedInts(40, null, 10, 30, 20)) {
      double[] asked = {1, 0.25, 0.5};
      assertResult(column.quantile(QuantileMethod.LINEAR, asked), DType.FLOAT64, 40.0, 17.5, 25.0);
      assertResult(column.quantile(QuantileMethod.LOWER, asked), DType.FLOAT64, 40.0, 10.0, 20.0);
      assertResult(column.quantile(QuantileMethod.HIGHER, asked), DType.FLOAT64, 40.0, 20.0, 30.0);
      assertResult(
          column.quantile(QuantileMethod.MIDPOINT, asked), DType.FLOAT64, 40.0, 15.0, 25.0);
      assertResult(column.quantile(QuantileMethod.NEAREST, asked), DType.FLOAT64, 40.0, 20.0, 30.0);
      assertResult(column.quantile(QuantileMethod.LINEAR, new double[0]), DType.FLOAT64);
    }
  }

  @Test
  void severalQuantilesGiveAListAndAGroupOfNullsANull() {
    try (Table table = groups()) {
      assertRows(
          table.groupBy(0).aggregate(GroupByAggregation.quantile(QUARTILES).onColumn(1)),
          row(1, List.of(125.0, 150.0, 155.0)),
          row(2, List.of(90.0, 110.0, 135.0)),
          row(3, null));
    }
  }

  @Test
  void aDigestHoldsCentroidsAndExtremesAndIsEmptyForNulls() {
    try (Table table = groups()) {
      assertRows(
          table.groupBy(0).aggregate(GroupByAggregation.createTDigest(2).onColumn(1)),
          row(1, digest(100, 160, new StructData(100.0, 1.0), new StructData(155.0, 2.0))),
          row(2, digest(70, 160, new StructData(70.0, 1.0), new StructData(135.0, 2.0))),
          row(3, digest(0, 0)));
    }
  }

  @Test
  void aDigestOfFewValuesEstimatesWithThoseValues() {
    try (Table table = groups();
        Table made = table.groupBy(0).aggregate(GroupByAggregation.createTDigest(100).onColumn(1));
        ColumnVector asked = ColumnVector.fromBoxedDoubles(1.0, null)) {
      ColumnVector digests = made.getColumn(1);
      assertResult(digests.approxPercentile(QUARTILES), DType.LIST,
          List.of(100.0, 150.0, 160.0), List.of(70.0, 110.0, 160.0), null);
      assertResult(
          digests.approxPercentile(asked), DType.LIST, row(160.0, null), row(160.0, null), null);
      assertResult(digests.approxPercentile(new double[0]), DType.LIST, row(), row(), null);
    }
  }

  @Test
  void mergedDigestsAreInterpolatedBetweenTheMiddlesOfTheirCentroids() {
    try (Table table = groups();
        Table made = table.groupBy(0).aggregate(GroupByAggregation.createTDigest(9).onColumn(1));
        ColumnVector keys = ColumnVector.fromInts(0, 0, 0);
        Table parts = new Table(keys, made.getColumn(1));
        Table merged = parts.groupBy(0).aggregate(GroupByAggregation.mergeTDigest(1).onColumn(1))) {
      ColumnVector digests = merged.getColumn(1);
      assertEquals(List.of(digest(70, 160, new StructData(125.0, 6.0))), Checks.valuesOf(digests));
      assertResult(digests.approxPercentile(QUARTILES), DType.LIST, List.of(97.5, 125.0, 142.5));
    }
  }

  @Test
  void badArgumentsAreRefusedByName() {
    try (ColumnVector numbers = ColumnVector.fromInts(1);
        ColumnVector strings = ColumnVector.fromStrings("a")) {
      Class<IllegalArgumentException> illegal = IllegalArgumentException.class;
      assertRefused(illegal, () -> numbers.quantile(null, QUARTILES), "method");
      assertRefused(illegal, () -> numbers.quantile(QuantileMethod.LOWER, null), "quantiles");
      assertRefused(illegal, () -> numbers.quantile(QuantileMethod.LOWER, new double[] {50}),
          "quantile 0 is 50", "0 to 1");
      assertRefused(illegal, () -> numbers.approxPercentile((double[]) null), "percentiles");
      assertRefused(illegal, () -> numbers.approxPercentile((ColumnView) null), "percentiles");
      assertRefused(
          CudfException.class, () -> strings.quantile(QuantileMethod.LOWER, QUARTILES), "STRING");
      assertRefused(CudfException.class, () -> numbers.approxPercentile(QUARTILES), "INT32");
    }
  }

  private static Table groups() {
    return new Table.TestBuilder()
        .column(2, 1, 3, 1, 2, 1, 2, 1)
        .column(160, 150, null, 100, 70, null, 110, 160)
        .build();
  }

  private static StructData digest(double min, double max, StructData... centroids) {
    return new StructData(List.of(centroids), min, max);
  }
}

package dev.warpfold.examples;

import static java.math.BigDecimal.ONE;
import static java.math.RoundingMode.HALF_UP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.Warpfold;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItem;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.TextPool;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PricingSummaryExampleTest {
  private final StringWriter output = new StringWriter();

  private int run(String... arguments) {
    PrintWriter writer = new PrintWriter(output);
    return PricingSummaryExample.commandLine().setOut(writer).setErr(writer).execute(arguments);
  }

  /** The first scale is generated as one part and the second as two. */
  @ParameterizedTest
  @ValueSource(doubles = {0.001, 0.02})
  void printsWhatBigDecimalComputes(double scale) {
    assertEquals(0, run("--scale", Double.toString(scale)), output::toString);
    List<String> printed = output.toString().lines()
        .map(line -> line.strip().replaceAll(" +", " "))
        .filter(line -> line.matches("[A-Z] [A-Z] .*"))
        .toList();
    assertEquals(4, printed.size());
    assertEquals(reference(scale), printed);
    assertTrue(output.toString().contains("100%"));
    assertTrue(output.toString().contains("on the " + Warpfold.backend()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-1", "NaN", "1000", "large"})
  void refusesBadScale(String scale) {
    assertEquals(2, run("--scale", scale));
    assertTrue(output.toString().lines().findFirst().orElseThrow().contains("--scale"));
  }

  @Test
  void helpNamesTheScaleOption() {
    assertEquals(0, run("--help"));
    assertTrue(output.toString().contains("--scale"));
  }

  /** The fields of a line of {@code lineitem.tbl} that the query reads. */
  private record Row(BigDecimal quantity, BigDecimal price, BigDecimal discount, BigDecimal tax) {
    BigDecimal discounted() {
      return price.multiply(ONE.subtract(discount));
    }

    BigDecimal charge() {
      return discounted().multiply(ONE.add(tax));
    }
  }

  /** Works from the table's text form, to share no unit or date conversion with the example. */
  private static List<String> reference(double scale) {
    Distributions distributions = Distributions.getDefaultDistributions();
    TextPool text = new TextPool(10_000, distributions);
    Map<String, List<Row>> groups = new TreeMap<>();
    for (LineItem item : new LineItemGenerator(scale, 1, 1, distributions, text)) {
      String[] fields = item.toLine().split("\\|");
      if (fields[10].compareTo("1998-09-02") <= 0) {
        groups.computeIfAbsent(fields[8] + " " + fields[9], key -> new ArrayList<>()).add(new Row(
            new BigDecimal(fields[4]),
            new BigDecimal(fields[5]),
            new BigDecimal(fields[6]),
            new BigDecimal(fields[7])));
      }
    }
    List<String> lines = new ArrayList<>();
    groups.forEach((key, rows) -> lines.add(String.join(
        " ",
        key,
        total(rows, Row::quantity, 1),
        total(rows, Row::price, 1),
        total(rows, Row::discounted, 1),
        total(rows, Row::charge, 1),
        total(rows, Row::quantity, rows.size()),
        total(rows, Row::price, rows.size()),
        total(rows, Row::discount, rows.size()),
        Integer.toString(rows.size()))));
    return lines;
  }

  private static String total(List<Row> rows, Function<Row, BigDecimal> field, int divisor) {
    BigDecimal sum = rows.stream().map(field).reduce(BigDecimal.ZERO, BigDecimal::add);
    return sum.divide(BigDecimal.valueOf(divisor), 2, HALF_UP).toPlainString();
  }
}

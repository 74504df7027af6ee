package dev.warpfold;

import static dev.warpfold.OverflowMode.WRAP;
import static org.junit.jupiter.api.Assertions.fail;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The operations of the case files that are cuDF's element-wise and table calls. */
final class OperatorCases {
  static final Set<String> OPERATIONS = Set.of(
      "binary", "wrapping_binary", "unary", "wrapping_unary", "if_else", "is_not_null", "is_nan",
      "is_not_nan", "replace_nulls", "clamp", "bit_cast", "like", "starts_with", "ends_with",
      "contains", "char_lengths", "substring", "substring_by", "date_field", "chunk", "repeat",
      "repeat_by", "lower_bound", "upper_bound", "distinct_count", "distinct_rows",
      "drop_duplicates", "element", "combine_chunks");

  private static final Map<String, Function<ColumnView, ColumnVector>> FIELDS = Map.of(
      "year", ColumnView::year, "month", ColumnView::month, "day", ColumnView::day,
      "hour", ColumnView::hour, "minute", ColumnView::minute, "second", ColumnView::second);

  private final Table table;
  private final List<String> words;
  private final List<AutoCloseable> temporaries = new ArrayList<>();

  private OperatorCases(Table table, List<String> words) {
    this.table = table;
    this.words = words;
  }

  static Table run(Table table, String operation, List<String> words) {
    OperatorCases call = new OperatorCases(table, words);
    try {
      return call.toTable(operation);
    } finally {
      CloseableArray.wrap(call.temporaries.toArray(new AutoCloseable[0])).close();
    }
  }

  private Table toTable(String operation) {
    switch (operation) {
      case "repeat":
        return table.repeat(number(0));
      case "repeat_by":
        return table.repeat(column(0));
      case "drop_duplicates":
        return table.dropDuplicates(numbers(0), Table.DuplicateKeepOption.valueOf(words.get(1)),
            !words.contains("nulls_unequal"));
      case "combine_chunks":
        return Aggregation128Utils.combineInt64SumChunks(table, type(0));
      default:
        return new Table(temporary(toColumn(operation)));
    }
  }

  private ColumnVector toColumn(String operation) {
    int count = words.size();
    switch (operation) {
      case "binary":
      case "wrapping_binary":
        return binary(BinaryOp.valueOf(words.get(0)), operation.startsWith("wrapping"));
      case "unary":
        return column(1).unaryOp(UnaryOp.valueOf(words.get(0)));
      case "wrapping_unary":
        return column(1).unaryOp(UnaryOp.valueOf(words.get(0)), WRAP);
      case "if_else":
        if (isScalar(1)) {
          return isScalar(2)
              ? column(0).ifElse(scalar(1), scalar(2))
              : column(0).ifElse(scalar(1), column(2));
        }
        return isScalar(2)
            ? column(0).ifElse(column(1), scalar(2))
            : column(0).ifElse(column(1), column(2));
      case "is_not_null":
        return column(0).isNotNull();
      case "is_nan":
        return column(0).isNan();
      case "is_not_nan":
        return column(0).isNotNan();
      case "replace_nulls":
        return column(0).replaceNulls(column(1));
      case "clamp":
        return count == 3
            ? column(0).clamp(scalar(1), scalar(2))
            : column(0).clamp(scalar(1), scalar(2), scalar(3), scalar(4));
      case "bit_cast":
        return temporary(column(0).bitCastTo(type(1))).copyToColumnVector();
      case "element":
        ColumnVector offsets = temporary(ColumnVector.fromInts(numbers(1)));
        ColumnView lists =
            temporary(column(0).makeListFromOffsets(offsets.getRowCount() - 1, offsets));
        return isScalar(2)
            ? lists.extractListElement(scalar(2).getInt())
            : lists.extractListElement(column(2));
      case "like":
        return column(0).like(temporary(Scalar.fromString(words.get(1).replace("\"", ""))),
            temporary(Scalar.fromString(count > 2 ? words.get(2) : "")));
      case "starts_with":
        return column(0).startsWith(scalarOf("STRING", words.get(1)));
      case "ends_with":
        return column(0).endsWith(scalarOf("STRING", words.get(1)));
      case "contains":
        return column(0).stringContains(scalarOf("STRING", words.get(1)));
      case "char_lengths":
        return column(0).getCharLengths();
      case "substring":
        return count > 2
            ? column(0).substring(number(1), number(2))
            : column(0).substring(number(1));
      case "substring_by":
        return column(0).substring(column(1), column(2));
      case "date_field":
        return FIELDS.get(words.get(0)).apply(column(1));
      case "chunk":
        return Aggregation128Utils.extractInt32Chunk(column(0), type(1), number(2));
      case "lower_bound":
        return rows(0, number(0)).lowerBound(rows(number(0), table.getRowCount()), order());
      case "upper_bound":
        return rows(0, number(0)).upperBound(rows(number(0), table.getRowCount()), order());
      case "distinct_count":
        return ColumnVector.fromInts(
            count > 1 ? column(0).distinctCount(NullPolicy.EXCLUDE) : column(0).distinctCount());
      case "distinct_rows":
        return ColumnVector.fromInts(
            count > 0 ? table.distinctCount(NullEquality.UNEQUAL) : table.distinctCount());
      default:
        return fail("unknown operation " + operation);
    }
  }

  private ColumnVector binary(BinaryOp op, boolean wraps) {
    BinaryOperable lhs = isScalar(1) ? scalar(1) : column(1);
    BinaryOperable rhs = isScalar(2) ? scalar(2) : column(2);
    DType type = words.size() > 3 ? type(3) : NativeOperators.resultType(op, lhs, rhs, false);
    return wraps ? lhs.binaryOp(op, rhs, type, WRAP) : lhs.binaryOp(op, rhs, type);
  }

  private Table rows(int start, long end) {
    ColumnVector[] columns = new ColumnVector[table.getNumberOfColumns()];
    Arrays.setAll(columns, i -> temporary(table.getColumn(i).subVector(start, (int) end)));
    return temporary(new Table(columns));
  }

  private OrderByArg[] order() {
    return CaseOperations.order(words.subList(1, words.size()));
  }

  private boolean isScalar(int at) {
    return words.get(at).contains(":");
  }

  private Scalar scalar(int at) {
    return scalarOf(words.get(at).split(":", 2));
  }

  private Scalar scalarOf(String... typeAndValue) {
    return temporary(temporary(new CaseColumn(List.of(typeAndValue)).upload()).getScalarElement(0));
  }

  private ColumnVector column(int at) {
    return table.getColumn(number(at));
  }

  private DType type(int at) {
    return CaseColumn.parseType(words.get(at));
  }

  private int number(int at) {
    return Integer.parseInt(words.get(at));
  }

  private int[] numbers(int at) {
    return Arrays.stream(words.get(at).split(",")).mapToInt(Integer::parseInt).toArray();
  }

  private <T extends AutoCloseable> T temporary(T object) {
    temporaries.add(object);
    return object;
  }
}

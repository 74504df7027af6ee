package dev.warpfold;

import static dev.warpfold.Checks.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/** Runs the files of {@code tests/cases}, whose format {@code tests/README.md} describes. */
@ExtendWith(NoLeaks.class)
class CasesTest {
  private static final Map<String, Class<? extends Throwable>> ERRORS = Map.of(
      "InvalidArgument", IllegalArgumentException.class,
      "Unsupported", CudfException.class,
      "Arithmetic", ArithmeticException.class);

  private final List<ColumnVector> columns = new ArrayList<>();

  @TestFactory
  List<DynamicTest> cases() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    try (Stream<Path> files = Files.list(TestData.resolve("cases"))) {
      for (Path file : files.sorted().toArray(Path[]::new)) {
        String withoutComments = Files.readString(file).replaceAll("(?m)^(#.*)?\\R", "");
        String text = withoutComments.replaceAll("\\R ", " ");
        for (String oneCase : text.split("(?m)^(?=case )")) {
          List<String> lines = oneCase.lines().collect(Collectors.toList());
          String name = file.getFileName() + ": " + lines.get(0);
          tests.add(dynamicTest(name, () -> run(name, lines.subList(1, lines.size()))));
        }
      }
    }
    assertFalse(tests.isEmpty());
    return tests;
  }

  private void run(String name, List<String> lines) {
    try {
      int next = 0;
      while (next < lines.size()) {
        String statement = lines.get(next++);
        List<List<String>> outcome = new ArrayList<>();
        while (next < lines.size() && lines.get(next).matches("(?s)(expect|error) .*")) {
          outcome.add(words(lines.get(next++)));
        }
        if (outcome.isEmpty()) {
          changeTable(words(statement));
        } else {
          checkOperation(words(statement), outcome, name + ": " + statement);
        }
      }
    } finally {
      columns.forEach(ColumnVector::close);
      columns.clear();
    }
  }

  private void changeTable(List<String> words) {
    switch (words.get(0)) {
      case "column":
        columns.add(new CaseColumn(after(1, words)).upload());
        break;
      case "encode":
        replace(Integer.parseInt(words.get(1)), ColumnVector::dictionaryEncode);
        break;
      case "slice":
        int[] bounds = after(1, words).stream().mapToInt(Integer::parseInt).toArray();
        for (int i = 0; i < columns.size(); i++) {
          replace(i, column -> column.subVector(bounds[0], bounds[1]));
        }
        break;
      default:
        fail(words + " is unknown, or has no expected outcome");
    }
  }

  private void replace(int index, UnaryOperator<ColumnVector> change) {
    columns.set(index, change.apply(columns.get(index))).close();
  }

  private void checkOperation(List<String> words, List<List<String>> outcome, String where) {
    try (Table table = new Table(columns.toArray(new ColumnVector[0]))) {
      Supplier<Table> operation = () -> CaseOperations.run(table, words.get(0), after(1, words));
      List<String> first = outcome.get(0);
      if (first.get(0).equals("error")) {
        assertRefused(ERRORS.get(first.get(1)), operation::get, String.join(" ", after(2, first)));
        return;
      }
      try (Table result = operation.get()) {
        assertEquals(outcome.size(), result.getNumberOfColumns(), where);
        for (int i = 0; i < outcome.size(); i++) {
          new CaseColumn(after(1, outcome.get(i)))
              .assertMatches(result.getColumn(i), where + ", column " + i);
        }
      }
    }
  }

  private static List<String> words(String line) {
    return List.of(line.trim().split(" +"));
  }

  private static List<String> after(int count, List<String> words) {
    return words.subList(count, words.size());
  }
}

package dev.warpfold.duckdb;

import static java.util.stream.Collectors.joining;

import dev.warpfold.arrow.ArrowImport;
import dev.warpfold.arrow.TableReader;
import dev.warpfold.query.Expr;
import dev.warpfold.query.Query;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBResultSet;

/**
 * DuckDB finds the layout and the types from the whole file. The fields are then read as text, so
 * that keys stay as they are written, and only aggregated ones are converted.
 */
final class CsvFile extends DataFile {
  private static final int BATCH_ROWS = 1 << 20;
  private static final String TEXT = "VARCHAR";

  private final Database database;
  private final CsvOptions options;
  private final List<String> names = new ArrayList<>();
  private final List<String> types = new ArrayList<>();
  private final String source;

  /** The SQL for each column of the batches. */
  private final List<String> inputs = new ArrayList<>();

  private BufferAllocator allocator;
  private TableReader batches;

  CsvFile(Path path, Database database, CsvOptions options) throws IOException, SQLException {
    super(path);
    this.database = database;
    // DuckDB takes a path for a glob, and a relative one perhaps for a URL.
    database.set("path", path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]"));
    this.options = options;
    // Left to guess, DuckDB can take a key's first character for a quote or a comment.
    String common = Database.get("path") + ", header = true, quote = '\"', comment = ''"
        + option("encoding", options.encoding);
    String layout = sniff(common
        + option("nullstr", Stream.concat(Stream.of(""), options.nulls.stream()).toList()));
    database.set("format", options.dateFormat);
    List<String> fields = IntStream.range(0, names.size()).mapToObj(at -> "c" + at).toList();
    String columns = fields.stream().map(it -> it + ": 'VARCHAR'").collect(joining(", "));
    // Spreadsheets save an empty row as its delimiters.
    source = "(FROM read_csv(" + common + layout + ", auto_detect = false, columns = {" + columns
        + "}) WHERE coalesce(" + String.join(", ", fields) + ") IS NOT NULL)";
    options.texts.forEach(name -> types.set(indexOf(name), TEXT));
  }

  /** Fills in the names and the types, and returns the options that fix the layout. */
  private String sniff(String common) throws IOException, SQLException {
    String given = option("delim", options.delimiter) + option("skip", options.skip)
        + option("decimal_separator", options.decimal) + option("thousands", options.thousands);
    String delimiter = null;
    String escape = null;
    int skip = 0;
    try (ResultSet found = database.query("SELECT Delimiter, Escape, SkipRows,"
        + " unnest(Columns, recursive := true) FROM sniff_csv(" + common + given
        + ", dateformat = '%Y-%m-%d', sample_size = -1)")) {
      while (found.next()) {
        delimiter = found.getString("Delimiter");
        escape = found.getString("Escape").replace("(empty)", "\"");
        skip = found.getInt("SkipRows");
        names.add(found.getString("name"));
        types.add(found.getString("type"));
      }
    } catch (SQLException failure) {
      // DuckDB goes on to suggest options of its own, which the user cannot give.
      String cause = failure.getMessage().split("\\s*(The search space|Possible Solution)")[0];
      throw new SQLException(cause + hint(), failure);
    }
    if (options.skip == null) {
      refuseSkippedRows(skip, delimiter);
    }
    return option("delim", delimiter) + option("escape", escape) + option("skip", skip);
  }

  /** DuckDB takes everything above the widest rows for a title, a narrower table too. */
  private void refuseSkippedRows(int skip, String delimiter) throws IOException {
    try (Stream<String> lines = Files.lines(path, StandardCharsets.ISO_8859_1)) {
      if (lines.limit(skip).filter(line -> line.contains(delimiter)).count() > 1) {
        throw new IllegalArgumentException(path + ": line " + (skip + 1) + " has another number of"
            + " fields than the lines above it. If it is the header, give --skip " + skip + ".");
      }
    }
  }

  private String option(String name, Object value) throws SQLException {
    return value == null ? "" : ", " + name + " = " + database.set(name, value);
  }

  @Override
  List<String> names() {
    return names;
  }

  @Override
  String hint() {
    return "\nA CSV file needs a header, as many fields in every row, and one kind of line end."
        + " Give --skip for lines above the header, or --delimiter or --encoding.";
  }

  @Override
  Query read() throws IOException, SQLException {
    String columns = IntStream.range(0, inputs.size())
        .mapToObj(at -> inputs.get(at) + " AS input" + at).collect(joining(", "));
    DuckDBResultSet rows =
        (DuckDBResultSet) database.stream("SELECT " + columns + " FROM " + source);
    allocator = new RootAllocator();
    batches = ArrowImport.stream((ArrowReader) rows.arrowExportStream(allocator, BATCH_ROWS));
    return batches.query();
  }

  private Expr input(String sql) {
    if (!inputs.contains(sql)) {
      inputs.add(sql);
    }
    return Expr.col("input" + inputs.indexOf(sql));
  }

  @Override
  public void close() throws IOException {
    if (batches != null) {
      batches.close();
      allocator.close();
    }
  }

  @Override
  List<Expr> key(String name) {
    String field = "c" + indexOf(name);
    String type = types.get(indexOf(name));
    type = type.equals(TEXT) && options.dateFormat != null ? "TIMESTAMP" : type;
    return type.equals(TEXT)
        ? List.of(input(field))
        : List.of(input("TRY(" + as(type, field) + ")"), input(field));
  }

  @Override
  Expr values(String name, Use use) throws SQLException {
    String field = field(name);
    String type = types.get(indexOf(name));
    boolean mayBeDate = options.dateFormat != null && use == Use.COMPARING && isNumber(type);
    if (mayBeDate && !any(name, inFormat(field) + " IS NULL")) {
      type = typeOfDates(name);
    } else if (type.equals(TEXT)) {
      type = typeOfText(name, use);
    } else if (isDate(type) && use != Use.COUNTING) {
      refuseFirst(name, "NOT " + isClearDate(field),
          "which does not start with its year. Say how to read it, as in --date-format %d/%m/%Y");
    }
    if (isNumber(type) && use != Use.COUNTING) {
      refuseStrayMarks(name);
    }
    return input(use == Use.COUNTING ? field : as(type, field));
  }

  /** DuckDB drops a thousands mark wherever it stands, and always takes a dot for the decimal. */
  private void refuseStrayMarks(String name) throws SQLException {
    if (options.decimal.equals(".") && options.thousands.isEmpty()) {
      return;
    }
    String marked = "trim(replace(replace(" + field(name) + ", " + Database.get("thousands")
        + ", 'T'), " + Database.get("decimal_separator") + ", 'D'))";
    String grouped = "'[+-]?[0-9]{1,3}(T[0-9]{2,3})*T[0-9]{3}(D[0-9]*)?'";
    refuseFirst(name, "regexp_matches(" + marked + ", '[.]|[0-9]T') AND NOT regexp_full_match("
        + marked + ", " + grouped + ")", "whose marks are not as --decimal and --thousands say");
  }

  private String typeOfDates(String name) throws SQLException {
    boolean hasTime = options.dateFormat.matches(".*%-?[HI].*")
        || any(name, "contains(" + field(name) + ", ':')");
    return hasTime ? "TIMESTAMP" : "DATE";
  }

  /** One stray value makes text of a column of numbers or dates, and 8 then exceeds 20. */
  private String typeOfText(String name, Use use) throws SQLException {
    String field = field(name);
    String hasDigit = "regexp_matches(" + field + ", '[0-9]')";
    String isNumber = "TRY(" + as("DOUBLE", field) + ") IS NOT NULL";
    boolean isText = switch (use) {
      case COUNTING -> options.texts.contains(name) || !any(name, hasDigit + " AND " + isNumber);
      case COMPARING -> options.texts.contains(name) || !any(name, hasDigit);
      case ARITHMETIC -> false;
    };
    if (isText) {
      return TEXT;
    }
    String remedy = "so the column reads as text. Give --null for a missing value, --decimal or"
        + " --thousands for a number, --date-format for a date"
        + (use == Use.ARITHMETIC ? "" : ", or --text if it is text");
    refuseFirst(name, "NOT (" + isNumber + " OR " + isClearDate(field) + ")", remedy);
    if (options.dateFormat != null && !any(name, "NOT " + isClearDate(field))) {
      return typeOfDates(name);
    }
    refuseFirst(name, "NOT " + isNumber, remedy);
    // DuckDB takes numbers with leading zeros for text.
    return any(name, "NOT regexp_full_match(" + field + ", '[0-9]+')") ? "DOUBLE" : "HUGEINT";
  }

  private boolean any(String name, String condition) throws SQLException {
    try (ResultSet found = first(name, condition)) {
      return found.next();
    }
  }

  private void refuseFirst(String name, String condition, String cause) throws SQLException {
    try (ResultSet found = first(name, condition)) {
      if (found.next()) {
        throw new IllegalArgumentException(path + ": column \"" + name + "\" has \""
            + found.getString(2) + "\" in data row " + found.getLong(1) + ", " + cause + ".");
      }
    }
  }

  private ResultSet first(String name, String condition) throws SQLException {
    String field = field(name);
    return database.query("SELECT n, " + field + " FROM (SELECT row_number() OVER () n, * FROM "
        + source + ") WHERE " + field + " IS NOT NULL AND " + condition + " LIMIT 1");
  }

  /** As it is aggregated. A key keeps the text that stands for a missing value. */
  private String field(String name) {
    String field = "c" + indexOf(name);
    return "if(list_contains(" + Database.get("nullstr") + ", " + field + "), NULL, " + field + ")";
  }

  private String as(String type, String field) {
    String plain = field;
    if (isNumber(type)) {
      plain = "replace(replace(" + field + ", " + Database.get("thousands") + ", ''), "
          + Database.get("decimal_separator") + ", '.')";
    } else if (isDate(type)) {
      plain = "coalesce(" + inFormat(field) + "::VARCHAR, " + field + ")";
    }
    return "CAST(" + plain + " AS " + type + ")";
  }

  private String isClearDate(String field) {
    return "(regexp_matches(" + field + ", '^ *[0-9]{4}[-/.]') OR " + inFormat(field)
        + " IS NOT NULL)";
  }

  /** Null unless the field is a date in the format that was given. */
  private String inFormat(String field) {
    String date = "try_strptime(" + field + ", " + Database.get("format") + ")";
    // With %Y, a year of two digits would be one of the first century.
    return options.dateFormat == null ? "NULL" : "if(year(" + date + ") > 99, " + date + ", NULL)";
  }

  private static boolean isNumber(String type) {
    return type.matches("BIGINT|HUGEINT|DOUBLE");
  }

  private static boolean isDate(String type) {
    return type.matches("DATE|TIMESTAMP.*");
  }
}

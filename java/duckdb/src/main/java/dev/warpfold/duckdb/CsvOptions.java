package dev.warpfold.duckdb;

import java.util.List;
import picocli.CommandLine.Option;

/** What a CSV file cannot say about itself. */
final class CsvOptions {
  @Option(names = "--null", paramLabel = "TEXT",
      description = "Text that stands for a missing value, such as N/A; repeat it for more.")
  List<String> nulls = List.of();

  @Option(names = "--decimal", paramLabel = "MARK",
      description = "The decimal mark (default: ${DEFAULT-VALUE}).")
  String decimal = ".";

  @Option(names = "--thousands", paramLabel = "MARK", description = "The mark between thousands.")
  String thousands = "";

  @Option(names = "--date-format", paramLabel = "FORMAT",
      description = "For dates that do not start with the year, such as %%d/%%m/%%Y.")
  String dateFormat;

  @Option(names = "--text", paramLabel = "COLUMN",
      description = "A column to count and compare as text, whatever it holds.")
  List<String> texts = List.of();

  @Option(names = "--delimiter", paramLabel = "TEXT",
      description = "What separates the fields (default: as DuckDB finds).")
  String delimiter;

  @Option(names = "--skip", paramLabel = "LINES",
      description = "The lines above the header (default: as DuckDB finds).")
  Integer skip;

  @Option(names = "--encoding", paramLabel = "NAME",
      description = "utf-8, utf-16 or latin-1 (default: ${DEFAULT-VALUE}).")
  String encoding = "utf-8";
}

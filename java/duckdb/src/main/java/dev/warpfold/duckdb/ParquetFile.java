package dev.warpfold.duckdb;

import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** A file that says what its columns' types are. */
final class ParquetFile extends DataFile {
  private final List<String> names = new ArrayList<>();
  private final List<String> types = new ArrayList<>();

  ParquetFile(Path path, Database database) throws SQLException {
    super(path, database);
    try (ResultSet columns = database.query("DESCRIBE FROM " + source())) {
      while (columns.next()) {
        names.add(columns.getString("column_name"));
        types.add(columns.getString("column_type"));
      }
    }
  }

  @Override
  List<String> names() {
    return names;
  }

  @Override
  List<String> key(String name) {
    return List.of(column(name));
  }

  @Override
  Values values(String name, Use use) {
    return new Values(column(name), types.get(indexOf(name)));
  }

  @Override
  OptionalLong rows() throws SQLException {
    try (ResultSet count = database.query("SELECT count(*) FROM " + source())) {
      count.next();
      return OptionalLong.of(count.getLong(1));
    }
  }

  @Override
  String source() {
    return "read_parquet(" + Database.get("path") + ")";
  }

  private String column(String name) {
    return "#" + (indexOf(name) + 1);
  }
}

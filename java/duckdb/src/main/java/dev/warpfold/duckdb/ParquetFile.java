package dev.warpfold.duckdb;

import dev.warpfold.query.Expr;
import dev.warpfold.query.Field;
import dev.warpfold.query.Query;
import java.nio.file.Path;
import java.util.List;

/** A file that says what its columns' types are, and that warpfold reads itself. */
final class ParquetFile extends DataFile {
  private final Query rows;

  ParquetFile(Path path) {
    super(path);
    rows = Query.parquet(path);
  }

  @Override
  List<String> names() {
    return rows.schema().stream().map(Field::getName).toList();
  }

  @Override
  List<Expr> key(String name) {
    return List.of(values(name, Use.COUNTING));
  }

  @Override
  Expr values(String name, Use use) {
    return Expr.col(names().get(indexOf(name)));
  }

  @Override
  Query read() {
    return rows;
  }
}

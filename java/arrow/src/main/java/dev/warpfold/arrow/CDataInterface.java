package dev.warpfold.arrow;

import dev.warpfold.ColumnVector;
import dev.warpfold.ColumnView;
import dev.warpfold.Table;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Calls the library's class of this name, which takes addresses and so is hidden from users. */
final class CDataInterface {
  private static final Method IMPORT_COLUMN = find("importColumn", long.class, long.class);
  private static final Method IMPORT_TABLE = find("importTable", long.class, long.class);
  private static final Method EXPORT_COLUMN =
      find("exportColumn", ColumnView.class, String.class, boolean.class, long.class, long.class);
  private static final Method EXPORT_TABLE =
      find("exportTable", Table.class, String[].class, boolean[].class, long.class, long.class);

  private CDataInterface() {}

  static ColumnVector importColumn(long schema, long array) {
    return (ColumnVector) call(IMPORT_COLUMN, schema, array);
  }

  static Table importTable(long schema, long array) {
    return (Table) call(IMPORT_TABLE, schema, array);
  }

  static void exportColumn(
      ColumnView column, String name, boolean isBinary, long schema, long array) {
    call(EXPORT_COLUMN, column, name, isBinary, schema, array);
  }

  static void exportTable(
      Table table, String[] names, boolean[] areBinary, long schema, long array) {
    call(EXPORT_TABLE, table, names, areBinary, schema, array);
  }

  private static Method find(String name, Class<?>... parameters) {
    try {
      Method method = Class.forName("dev.warpfold.CDataInterface")
          .getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return method;
    } catch (ReflectiveOperationException missing) {
      throw new LinkageError("warpfold-arrow needs the warpfold jar of its own version", missing);
    }
  }

  private static Object call(Method method, Object... arguments) {
    try {
      return method.invoke(null, arguments);
    } catch (InvocationTargetException failure) {
      if (failure.getCause() instanceof Error) {
        throw (Error) failure.getCause();
      }
      throw (RuntimeException) failure.getCause();
    } catch (IllegalAccessException impossible) {
      throw new AssertionError(impossible);
    }
  }
}

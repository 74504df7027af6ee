package dev.warpfold.query;

import dev.warpfold.Table;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.function.LongConsumer;

/** Calls {@code dev.warpfold.QueryAccess}, which is in this jar but is not public. */
final class Access {
  private static final Method REQUIRE_LIBRARY = find("requireLibrary");
  private static final Method REQUIRE_BACKEND = find("requireBackend");
  private static final Method HANDLES = find("handles", Table.class);
  private static final Method ADOPT = find("adopt", long[].class);
  private static final Method GUARD = find("guard", Object.class, long.class, LongConsumer.class);

  private Access() {}

  static void requireLibrary() {
    call(REQUIRE_LIBRARY);
  }

  static void requireBackend() {
    call(REQUIRE_BACKEND);
  }

  /** No table has no handles. */
  static long[] handles(Table table) {
    return table == null ? new long[0] : (long[]) call(HANDLES, table);
  }

  static Table adopt(long[] results) {
    return (Table) call(ADOPT, results);
  }

  static Runnable guard(Object owner, long handle, LongConsumer release) {
    return (Runnable) call(GUARD, owner, handle, release);
  }

  private static Method find(String name, Class<?>... parameters) {
    try {
      Method method = Class.forName("dev.warpfold.QueryAccess").getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return method;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this jar lacks dev.warpfold.QueryAccess." + name, e);
    }
  }

  private static Object call(Method method, Object... arguments) {
    try {
      return method.invoke(null, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error) {
        throw (Error) e.getCause();
      }
      throw (RuntimeException) e.getCause();
    } catch (IllegalAccessException e) {
      throw new LinkageError("cannot call " + method, e);
    }
  }
}

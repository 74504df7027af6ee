package dev.warpfold;

/** Reads {@code warpfold.*} system properties, with environment variables as the fallback. */
final class Settings {
  private static volatile OverflowMode overflow;

  private Settings() {}

  /** Read by the first call that needs it. */
  static OverflowMode overflow() {
    if (overflow == null) {
      String value = get("overflow", "throw").trim();
      if (!value.equalsIgnoreCase("throw") && !value.equalsIgnoreCase("wrap")) {
        throw new IllegalArgumentException(
            "warpfold.overflow is \"" + value + "\"; use throw or wrap");
      }
      overflow = value.equalsIgnoreCase("wrap") ? OverflowMode.WRAP : OverflowMode.THROW;
    }
    return overflow;
  }

  /** For {@code cacheDir}: {@code warpfold.cacheDir}, then {@code WARPFOLD_CACHE_DIR}. */
  static String get(String name, String fallback) {
    String value = System.getProperty("warpfold." + name);
    if (value == null || value.isEmpty()) {
      value = System.getenv(variable(name));
    }
    return value == null || value.isEmpty() ? fallback : value;
  }

  private static String variable(String name) {
    StringBuilder variable = new StringBuilder("WARPFOLD_");
    for (char letter : name.toCharArray()) {
      if (Character.isUpperCase(letter)) {
        variable.append('_');
      }
      variable.append(Character.toUpperCase(letter));
    }
    return variable.toString();
  }
}

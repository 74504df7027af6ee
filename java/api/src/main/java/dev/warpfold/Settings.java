package dev.warpfold;

/** Reads {@code warpfold.*} system properties, with environment variables as the fallback. */
final class Settings {
  private Settings() {}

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

// Only tests: they compare warpfold's answers with DuckDB's. The driver is too large for the GPU
// bundle, which is why they are not among the API's own.
plugins {
  id("warpfold.java")
}

dependencies {
  testImplementation(project(":api"))
  testRuntimeOnly(libs.duckdb)
}

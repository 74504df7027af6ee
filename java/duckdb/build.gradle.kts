// All that needs DuckDB, whose driver is too large for the GPU bundle: the example that reads CSV
// through it, and the tests that compare warpfold's answers with its own.
plugins {
  id("warpfold.java")
}

dependencies {
  implementation(project(":arrow"))
  implementation(libs.duckdb)
  implementation(libs.picocli)
  runtimeOnly(libs.arrow.memory.unsafe)
  // Without a logger, Arrow starts by complaining of that.
  runtimeOnly(libs.slf4j.nop)
  testImplementation(libs.tpch)
}

// Arrow's classes have annotations whose own classes it does not bring, and javac warns of that.
tasks.compileJava { options.compilerArgs.add("-Xlint:-classfile") }

tasks.register<JavaExec>("summarise") {
  group = "application"
  description = "Groups a Parquet or CSV file; try --args=--help."
  classpath = sourceSets.main.get().runtimeClasspath
  mainClass = "dev.warpfold.duckdb.SummariseExample"
  workingDir = rootDir
}

tasks.register<JavaExec>("tpch") {
  group = "application"
  description = "Times TPC-H's queries beside DuckDB; takes --args='FOLDER SCALE'."
  classpath = sourceSets.test.get().runtimeClasspath
  mainClass = "dev.warpfold.duckdb.TpchBenchmark"
  workingDir = rootDir
}

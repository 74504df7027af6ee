plugins {
  id("warpfold.java")
}

dependencies {
  implementation(project(":api"))
  implementation(libs.jmh.core)
  implementation(libs.picocli)
  annotationProcessor(libs.jmh.processor)
}

// JMH's processor claims only its own annotations, and javac warns about the rest.
tasks.compileJava { options.compilerArgs.add("-Xlint:-processing") }

tasks.register<JavaExec>("jmh") {
  group = "benchmark"
  description = "Times the aggregation factories and an empty native call; try --args=-h."
  classpath = sourceSets.main.get().runtimeClasspath
  mainClass = "org.openjdk.jmh.Main"
}

tasks.register<JavaExec>("javaBench") {
  group = "benchmark"
  description = "Times reference workloads from Java; try --args=--help."
  classpath = sourceSets.main.get().runtimeClasspath
  mainClass = "dev.warpfold.bench.WorkloadBenchmark"
  workingDir = rootDir
}

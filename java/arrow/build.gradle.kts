plugins {
  id("warpfold.library")
}

description = "Moves columns, tables and streams between warpfold and Apache Arrow"

dependencies {
  api(project(":api"))
  api(libs.arrow.c.data)
  api(libs.arrow.memory.core)
  api(libs.arrow.vector)
  testRuntimeOnly(libs.arrow.memory.unsafe)
}

// Arrow's classes have annotations whose own classes it does not bring, and javac warns of that.
tasks.compileTestJava { options.compilerArgs.add("-Xlint:-classfile") }

tasks.test { jvmArgs("-Xcheck:jni") }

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

tasks.test { jvmArgs("-Xcheck:jni") }

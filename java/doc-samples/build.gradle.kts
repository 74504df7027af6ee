plugins {
  id("warpfold.java")
}

dependencies {
  testImplementation(project(":arrow"))
  testRuntimeOnly(libs.arrow.memory.unsafe)
}

tasks.test {
  val pages = fileTree(rootDir) { include("README.md", "docs/*.md") }
  inputs.files(pages)
  systemProperty("warpfold.test.root", rootDir.path)
}

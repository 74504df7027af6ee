pluginManagement {
  includeBuild("gradle/build-logic")
  repositories { mavenCentral() }
}

dependencyResolutionManagement {
  repositories { mavenCentral() }
}

rootProject.name = "warpfold"

for (name in listOf("api", "arrow", "bench", "doc-samples", "duckdb", "examples", "spark")) {
  include(name)
  project(":$name").projectDir = file("java/$name")
}

include("consumers")
project(":consumers").projectDir = file("tests/consumers")

include("gpu-bundle")
project(":gpu-bundle").projectDir = file("gradle/gpu-bundle")

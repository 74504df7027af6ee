plugins {
  application
  id("warpfold.java")
}

dependencies {
  implementation(project(":api"))
  implementation(libs.picocli)
  implementation(libs.tpch)
}

application.mainClass = "dev.warpfold.examples.PricingSummaryExample"

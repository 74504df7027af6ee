dependencyResolutionManagement {
  repositories { mavenCentral() }
  versionCatalogs.create("libs") { from(files("../libs.versions.toml")) }
}

rootProject.name = "build-logic"

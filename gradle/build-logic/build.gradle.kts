// Written in Java because Kotlin build logic needs a plugin that Maven Central does not have.
plugins {
  `java-gradle-plugin`
  checkstyle
}

gradlePlugin.plugins.create("java") {
  id = "warpfold.java"
  implementationClass = "dev.warpfold.gradle.JavaConventions"
}

gradlePlugin.plugins.create("library") {
  id = "warpfold.library"
  implementationClass = "dev.warpfold.gradle.PublishedLibrary"
}

tasks.compileJava {
  options.release = 17
  options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
}

checkstyle {
  toolVersion = libs.versions.checkstyle.get()
  configDirectory = file("../checkstyle")
}

import dev.warpfold.gradle.ConsumerBuild
import dev.warpfold.gradle.PublishedLibrary

plugins {
  base
  id("warpfold.java") apply false
}

val repository = layout.settingsDirectory.dir(PublishedLibrary.TRIAL_REPOSITORY)

fun consumer(tool: String, howToBuild: ConsumerBuild.() -> Unit) =
  tasks.register<ConsumerBuild>("${tool}Consumer") {
    group = "verification"
    description = "Tests a $tool project that depends on the published artifacts."
    dependsOn(listOf(":api", ":arrow").map { "$it:publishLibraryPublicationToTrialRepository" })
    sources = layout.projectDirectory.dir(tool)
    arguments.addAll("test", "--quiet", "-Dmaven.repo.local=$repository")
    howToBuild()
  }

val mavenConsumer = consumer("maven") {
  arguments.addAll("--batch-mode", "-Dwarpfold.version=$version")
}

val gradleConsumer = consumer("gradle") {
  program = "${gradle.gradleHomeDir}/bin/gradle"
  arguments.addAll("--no-daemon", "-PwarpfoldVersion=$version")
}

tasks.check { dependsOn(mavenConsumer, gradleConsumer) }

tasks.register<Exec>("checkClone") {
  group = "verification"
  description = "Runs the example in a clone of the last commit, and a Rust program that uses it."
  commandLine(file("from-git"), "-Pcargo.profile=${providers.gradleProperty("cargo.profile").get()}")
}

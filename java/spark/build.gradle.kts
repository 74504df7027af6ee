import dev.warpfold.gradle.JavaRuntime
import dev.warpfold.gradle.PySparkSample
import dev.warpfold.gradle.ScalaCompile
import java.util.zip.ZipEntry
import java.util.zip.ZipFile
import java.util.zip.ZipOutputStream

plugins {
  id("warpfold.java")
  `maven-publish`
}

description = "Runs Spark's aggregation, windows and rounding in warpfold"

// Everything here is Scala, and is built once for each Scala.
tasks.jar { enabled = false }

fun classPath(name: String, vararg modules: Any): FileCollection {
  val declared = configurations.dependencyScope(name)
  for (module in modules) dependencies.add(name, module)
  return files(
    configurations.resolvable("${name}Classpath") {
      extendsFrom(declared.get())
      attributes.attribute(Usage.USAGE_ATTRIBUTE, objects.named(Usage.JAVA_RUNTIME))
    })
}

val library = classPath("library", project(":api"))
val junitBom = dependencies.platform(libs.junit.bom)
val junit = classPath("junit", junitBom, libs.junit.jupiter, libs.junit.console, libs.apiguardian)
val tpch = classPath("tpch", libs.tpch, libs.tpcds)
val jvmOptions = file("jvm.options").readLines()

val runsAllTests = providers.gradleProperty("warpfold.test.all").isPresent

fun comparison(name: String, classes: FileCollection, path: FileCollection, more: Test.() -> Unit) =
  tasks.register<Test>(name) {
    group = "verification"
    testClassesDirs = classes
    classpath = path
    maxHeapSize = "2g"
    // Most of the time goes to planning small queries, where the optimising JIT never pays.
    jvmArgs(jvmOptions + "-XX:TieredStopAtLevel=1" + "-XX:ReservedCodeCacheSize=256m")
    maxParallelForks = 2
    more()
  }

class Variant(val spark: FileCollection, val plugin: Provider<Jar>, val tests: Provider<Jar>)

/** One jar. The Sparks are from the oldest, which the shared code is compiled against. */
fun variant(sparkVersions: List<String>, scalaVersion: String, java: Int, isCurrent: Boolean): Variant {
  val scala = scalaVersion.substringBeforeLast('.')
  val name = "Spark${sparkVersions.first().first()}"
  val artifact = "warpfold-spark_$scala"
  val sparks = sparkVersions.associate { version ->
    val release = version.substringBeforeLast('.')
    release to classPath("spark${release.replace(".", "")}", "org.apache.spark:spark-sql_$scala:$version")
  }
  val (oldest, newest) = sparks.keys.first() to sparks.keys.last()
  val scalac = classPath("scalac$name", "org.scala-lang:scala-compiler:$scalaVersion")

  fun compilation(task: String, release: String, folders: FileCollection, path: FileCollection) =
    tasks.register<ScalaCompile>(task) {
      compiler.from(scalac)
      classpath.from(sparks.getValue(release), library, path)
      sources.from(folders)
      options.addAll("-release", "$java", "-Xfatal-warnings")
      options.addAll("-deprecation", "-feature", "-unchecked")
      options.addAll("-Xlint:_,-unused", "-Ywarn-unused:imports,privates,locals")
      // A forwarder to each method of Spark's traits would tie a class to one release's.
      options.add("-Xmixin-force-forwarders:false")
      destination = layout.buildDirectory.dir("scala/$task")
    }

  val shared = files("src/main/scala", "src/scala-$scala/scala", "src/spark-$oldest/scala")
  val mainSources = files(shared, sparks.keys.map { "src/spark-$it/scala" })
  val main = sparks.keys.drop(1).fold(files(compilation("compile$name", oldest, shared, files()))) { earlier, release ->
    val task = "compileShim${release.replace(".", "")}"
    files(earlier, compilation(task, release, files("src/spark-$release/scala"), earlier))
  }
  val plugin = tasks.register<Jar>("jar$name") {
    group = "build"
    description = "Builds the plugin for Scala $scala, with the library inside."
    archiveBaseName = artifact
    from(main)
    from(zipTree(library.elements.map { it.single() })) { exclude("META-INF/MANIFEST.MF") }
    manifest.attributes(
      "Implementation-Version" to version, "Main-Class" to "dev.warpfold.Diagnostics")
  }
  val sourcesJar = tasks.register<Jar>("sourcesJar$name") {
    archiveBaseName = artifact
    archiveClassifier = "sources"
    destinationDirectory = layout.buildDirectory.dir("sources")
    from(mainSources)
  }
  publishing.publications.create<MavenPublication>(name.lowercase()) {
    artifactId = artifact
    artifact(plugin)
    artifact(sourcesJar)
    pom {
      this.name = artifact
      description = project.description
      licenses { license { this.name = "Apache-2.0" } }
    }
  }

  val testSources = files("src/test/scala", if (isCurrent) "src/bench/scala" else listOf<String>())
  val testClasses = compilation("compileTests$name", oldest, testSources, files(main, junit, tpch))
  val tests = tasks.register<Jar>("testJar$name") {
    archiveBaseName = "$artifact-tests"
    destinationDirectory = layout.buildDirectory.dir("test-jar")
    from(testClasses, "src/test/resources")
  }
  for ((release, spark) in sparks) {
    val task = if (release == newest) "test$name" else "testSpark${release.replace(".", "")}"
    val test = comparison(task, files(testClasses), files(tests, plugin, spark, junit, tpch)) {
      description = "Compares the plugin's jar with plain Spark $release."
      useJUnitPlatform {
        excludeTags("sql-tests", "tpcds", "container", "memory")
        when {
          runsAllTests || isCurrent && release == newest -> {}
          release == newest -> excludeTags("long")
          else -> includeTags("short")
        }
      }
    }
    tasks.test { dependsOn(test) }
  }
  if (isCurrent) {
    val files = classPath("sqlTests", "org.apache.spark:spark-sql_$scala:${sparkVersions.last()}:tests")
    val jar = files.filter { it.name.endsWith("-tests.jar") }
    val path = files(tests, plugin, sparks.getValue(newest), junit, tpch)
    comparison("sparkContainerTest", files(testClasses), path) {
      description = "Checks that an executor's process stays within what Spark's settings allow it."
      testLogging.showStandardStreams = true
      useJUnitPlatform { includeTags("container") }
    }
    for ((task, tag, purpose) in listOf(
      Triple("sparkMemoryTest", "memory", "large jobs in a small heap or under a small limit"),
      Triple("sparkSqlTests", "sql-tests", "files of Spark's own sql-tests"),
      Triple("sparkTpcdsTest", "tpcds", "every TPC-DS query at a small scale"))) {
      comparison(task, files(testClasses), path) {
        description = "Runs $purpose with the plugin and without."
        testLogging.showStandardStreams = tag == "tpcds"
        inputs.files(jar)
        jvmArgumentProviders.add { listOf("-Dwarpfold.test.sqlTests=${jar.singleFile}") }
        useJUnitPlatform { includeTags(tag) }
      }
    }
  }
  tasks.assemble { dependsOn(plugin) }
  return Variant(sparks.getValue(newest), plugin, tests)
}

val sparks4 = with(libs.versions) { listOf(spark40, spark41, spark42, spark4) }.map { it.get() }
variant(listOf(libs.versions.spark3.get()), libs.versions.scala212.get(), java = 11, isCurrent = false)
val current = variant(sparks4, libs.versions.scala213.get(), java = 17, isCurrent = true)

val scalafmt = classPath("scalafmt", libs.scalafmt)

fun formatter(name: String, taskGroup: String, purpose: String, vararg options: String) =
  tasks.register<JavaExec>(name) {
    group = taskGroup
    description = purpose
    classpath = scalafmt
    mainClass = "org.scalafmt.cli.Cli"
    jvmArgs("-XX:TieredStopAtLevel=1")
    args(*options, "--non-interactive", "src")
  }

formatter("formatScala", "formatting", "Lays out the Scala sources.")
val checkFormat =
  formatter("scalafmt", "verification", "Checks the layout of the Scala sources.", "--test")

val readmeSample = tasks.register<PySparkSample>("readmeSample") {
  group = "verification"
  description = "Runs the README's PySpark example."
  dependsOn(current.plugin)
  page = layout.settingsDirectory.file("README.md")
  sparkVersion = libs.versions.spark4
  expected.addAll("WarpfoldAggregate", "WarpfoldProject", "|   2|71428.571|")
}

tasks.check { dependsOn(checkFormat, readmeSample) }

val comet = classPath("comet", libs.comet.plugin, libs.comet.spark)

tasks.register<JavaExec>("sparkBenchmark") {
  group = "benchmark"
  description = "Times queries from Parquet on plain Spark, Comet and warpfold."
  classpath = files(current.tests, current.plugin, current.spark, tpch)
  mainClass = "dev.warpfold.spark.bench.Benchmark"
  workingDir = layout.settingsDirectory.asFile
  jvmArgs(jvmOptions)
  val cometPath = files(comet, tpch)
  argumentProviders.add { listOf("--comet-classpath", cometPath.asPath) }
}

val bundleRuntime = tasks.register<JavaRuntime>("bundleRuntime") {
  modules.addAll("java.desktop", "java.management", "java.naming", "java.security.jgss")
  modules.addAll("java.security.sasl", "java.sql", "jdk.management", "jdk.security.auth")
  modules.addAll("java.compiler", "jdk.unsupported")
  destination = layout.buildDirectory.dir("runtime")
}

val bundleJars = tasks.register("bundleJars") {
  description = "Copies jars uncompressed, as their classes pack better together."
  // What a local session that reads and writes Parquet never loads.
  val unused = ("arrow-compression arrow-memory-netty avro-ipc curator jersey leveldb " +
    "netty-tcnative netty-transport-native protobuf rocksdb tink zookeeper zstd").split(' ')
  val generator = tpch.filter { "tpch" in it.name }
  val jars = files(current.tests, current.plugin, current.spark, junit, generator)
  val folder = layout.buildDirectory.dir("bundle-jars").get().asFile
  inputs.files(jars)
  outputs.dir(folder)
  doLast {
    folder.listFiles()?.forEach { it.delete() }
    for (jar in jars.files.filterNot { jar -> unused.any(jar.name::startsWith) }) {
      ZipOutputStream(folder.resolve(jar.name).outputStream().buffered()).use { output ->
        output.setLevel(0)
        ZipFile(jar).use { input ->
          for (entry in input.entries()) {
            output.putNextEntry(ZipEntry(entry.name).apply { time = 0 })
            input.getInputStream(entry).copyTo(output)
          }
        }
      }
    }
  }
}

val bundleArchive = tasks.register<Tar>("bundleArchive") {
  compression = Compression.GZIP
  destinationDirectory = layout.buildDirectory.dir("bundle")
  useFileSystemPermissions()
  from(bundleRuntime) { into("runtime") }
  from(bundleJars) { into("jars") }
  from(layout.settingsDirectory.dir("tests/vectors")) { into("tests/vectors") }
  from("jvm.options")
}

tasks.register("sparkBundle") {
  group = "distribution"
  description = "Makes build/spark-bundle, which runs tests and the benchmark without Java."
  val archive = bundleArchive.flatMap { it.archiveFile }
  val script = file("bundle/run")
  val folder = layout.settingsDirectory.dir("build/spark-bundle").asFile
  inputs.files(archive, script)
  outputs.dir(folder)
  doLast {
    folder.deleteRecursively()
    script.copyTo(folder.resolve("run")).setExecutable(true)
    archive.get().asFile.inputStream().use { input ->
      val parts = generateSequence { input.readNBytes(58_000_000).takeIf { it.isNotEmpty() } }
      parts.forEachIndexed { index, part -> folder.resolve("part-$index").writeBytes(part) }
    }
  }
}

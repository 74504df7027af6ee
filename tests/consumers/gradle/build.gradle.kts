plugins {
  java
}

repositories {
  mavenLocal { content { includeGroup("dev.warpfold") } }
  mavenCentral()
}

dependencies {
  // This brings warpfold itself, and Arrow but for its choice of allocator.
  implementation("dev.warpfold:warpfold-arrow:${property("warpfoldVersion")}")
  runtimeOnly("org.apache.arrow:arrow-memory-unsafe:19.0.0")

  testImplementation("org.junit.jupiter:junit-jupiter:5.14.5")
  testRuntimeOnly("org.junit.platform:junit-platform-launcher")
}

tasks.test {
  useJUnitPlatform()
  jvmArgs("--add-opens=java.base/java.nio=ALL-UNNAMED")
  testLogging.setExceptionFormat("full")
}

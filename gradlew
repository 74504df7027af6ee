#!/bin/sh
# Runs Gradle from the first of these that works, so that the build also starts on networks that
# reach package registries but not Gradle's download site:
#   1. a Gradle on the PATH that is recent enough,
#   2. conda-forge's Gradle, installed with micromamba into the user's cache,
#   3. the standard Gradle wrapper, which downloads it.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
wrapper=$root/gradle/wrapper/gradle-wrapper
version=$(sed -n 's/^distributionUrl=.*gradle-\(.*\)-bin\.zip$/\1/p' "$wrapper.properties")
conda_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/warpfold-build/gradle-$version
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

has() {
  command -v "$1" >/dev/null 2>&1
}

if ! has "$java"; then
  echo "gradlew: cannot run $java. Install JDK 17 or later, or correct JAVA_HOME." >&2
  exit 1
fi

if has gradle && gradle --version 2>/dev/null | grep -q "^Gradle ${version%%.*}\."; then
  exec gradle "$@"
fi

if [ ! -e "$conda_prefix/installed" ] && has micromamba; then
  echo "gradlew: installing Gradle $version into $conda_prefix" >&2
  rm -rf "$conda_prefix"
  # Its only dependency is a JDK, and we use the user's.
  if micromamba create --quiet --yes --no-deps --prefix "$conda_prefix" \
    --override-channels --channel conda-forge "gradle=$version" >&2; then
    touch "$conda_prefix/installed"
  fi
fi
if [ -e "$conda_prefix/installed" ]; then
  exec "$conda_prefix/bin/gradle" "$@"
fi

# shellcheck disable=SC2086 # Both variables hold several options.
exec "$java" -Xmx64m ${JAVA_OPTS:-} ${GRADLE_OPTS:-} -Dorg.gradle.appname=gradlew \
  -jar "$wrapper.jar" "$@"

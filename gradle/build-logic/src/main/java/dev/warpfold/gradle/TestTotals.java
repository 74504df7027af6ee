package dev.warpfold.gradle;

import org.gradle.api.logging.Logging;
import org.gradle.api.tasks.testing.TestDescriptor;
import org.gradle.api.tasks.testing.TestListener;
import org.gradle.api.tasks.testing.TestResult;

/** Prints a test task's totals, which Gradle shows only when a test fails. */
final class TestTotals implements TestListener {
  private final String label;

  TestTotals(String label) {
    this.label = label;
  }

  @Override
  public void afterSuite(TestDescriptor suite, TestResult result) {
    if (suite.getParent() == null) {
      Logging.getLogger(TestTotals.class).lifecycle(
          "{}: {} passed, {} failed, {} skipped",
          label,
          result.getSuccessfulTestCount(),
          result.getFailedTestCount(),
          result.getSkippedTestCount());
    }
  }

  @Override
  public void beforeSuite(TestDescriptor suite) {}

  @Override
  public void beforeTest(TestDescriptor test) {}

  @Override
  public void afterTest(TestDescriptor test, TestResult result) {}
}

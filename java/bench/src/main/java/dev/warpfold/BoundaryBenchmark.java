package dev.warpfold;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * The fixed cost of crossing JNI. It is in the library's package to reach the entry points that
 * exist for measuring; {@code native/warpfold/benches} has the same factories without Java.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class BoundaryBenchmark {
  /** One kind for each shape of parameters. */
  public enum Factory {
    SUM(GroupByAggregation::sum),
    COUNT(() -> GroupByAggregation.count(NullPolicy.INCLUDE)),
    VARIANCE(GroupByAggregation::variance),
    QUANTILE(() -> GroupByAggregation.quantile(0.25, 0.5, 0.75)),
    NTH_ELEMENT(() -> GroupByAggregation.nth(-1, NullPolicy.EXCLUDE)),
    COLLECT_SET(GroupByAggregation::collectSet),
    MERGE_SETS(GroupByAggregation::mergeSets),
    LEAD(() -> RollingAggregation.lead(2)),
    TDIGEST(() -> GroupByAggregation.createTDigest(100)),
    BITWISE_AGG(GroupByAggregation::bitXor);

    private final Supplier<Aggregation> make;

    Factory(Supplier<Aggregation> make) {
      this.make = make;
    }
  }

  /** Apart from the benchmark's own state, so that the empty call is not run for each kind. */
  @State(Scope.Benchmark)
  public static class Choice {
    @Param
    public Factory kind;
  }

  @Setup
  public void loadLibrary() {
    NativeRuntime.requireLibrary();
  }

  /** Enters native code, passes its guard and returns. */
  @Benchmark
  public void emptyCall() {
    NativeRuntime.emptyCall();
  }

  /** Makes an aggregation in Java, and has Rust decode, validate and build it. */
  @Benchmark
  public int factory(Choice choice) {
    return NativeAggregations.build(choice.kind.make.get());
  }
}

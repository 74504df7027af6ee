package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code warpfold.test.calls} and {@code warpfold.test.seed} make a longer or another run. */
class RandomCallsTest {
  static final long CALLS = Long.getLong("warpfold.test.calls", 100_000);
  static final long SEED = Long.getLong("warpfold.test.seed", 1);

  @Test
  void noCallCrashesHangsLeaksOrWarns(@TempDir Path folder) throws Exception {
    ChildJvm.Output output = new ChildJvm(folder)
        .set("backend", Warpfold.backend())
        .set("memoryLimit", 256 << 20)
        .set("test.calls", CALLS)
        .set("test.seed", SEED)
        .option("-Xmx512m")
        .option("-Djava.io.tmpdir=" + folder)
        .within(Duration.ofMinutes(10).plusMillis(CALLS))
        .run("callAtRandom");
    System.out.print(output.out);
    assertEquals("", output.err);
  }
}

package dev.warpfold.arrow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.ColumnVector;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.apache.arrow.vector.FieldVector;
import org.junit.jupiter.api.Test;

class SharedInputsTest extends ArrowTestBase {
  private static final int THREADS = 16;
  private static final int TRIPS = 300;

  private final AtomicReferenceArray<ColumnVector> shared = new AtomicReferenceArray<>(3);

  @Test
  void threadsExportColumnsThatOthersClose() throws Exception {
    for (int slot = 0; slot < shared.length(); slot++) {
      shared.set(slot, ColumnVector.fromStrings("tea", null, "coffee"));
    }
    List<Callable<Integer>> threads = new ArrayList<>();
    for (int seed = 0; seed < THREADS; seed++) {
      Random random = new Random(seed);
      threads.add(() -> makeTrips(random));
    }
    ExecutorService executor = Executors.newFixedThreadPool(THREADS);
    int made = 0;
    for (Future<Integer> thread : executor.invokeAll(threads)) {
      made += thread.get();
    }
    executor.shutdown();
    for (int slot = 0; slot < shared.length(); slot++) {
      shared.get(slot).close();
    }
    assertTrue(made > TRIPS, "too few exports found their column open");
  }

  /** Each trip replaces a column by one that has been through Arrow. */
  private int makeTrips(Random random) {
    int made = 0;
    for (int trip = 0; trip < TRIPS; trip++) {
      ColumnVector column = shared.get(random.nextInt(shared.length()));
      try (FieldVector vector = ArrowExport.vector(allocator, column, "x")) {
        assertEquals("[tea, null, coffee]", vector.toString());
        try (ColumnVector imported = ArrowImport.column(vector)) {
          // A copy, or each column would hold all those before it.
          shared.getAndSet(random.nextInt(shared.length()), ColumnVector.concatenate(imported))
              .close();
        }
        made++;
      } catch (IllegalStateException closedMeanwhile) {
        assertTrue(closedMeanwhile.getMessage().contains("closed"), closedMeanwhile::toString);
      }
    }
    return made;
  }
}

package dev.warpfold;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.warpfold.PublicApi.Member;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Calls the whole public API at random, from threads that share and close each other's objects.
 * The seed decides each thread's choices; how the threads interleave is left to chance.
 */
final class RandomCalls {
  private static final int THREADS = 16;
  private static final int SLOTS = 128;
  /** A longer result is closed at once, so that calls stay quick. */
  private static final int MOST_ROWS = 2000;
  private static final List<Class<? extends Throwable>> DOCUMENTED = List.of(
      IllegalArgumentException.class, IllegalStateException.class, ArithmeticException.class,
      CudfException.class, OutOfMemoryException.class, SpillException.class,
      OutOfMemoryError.class);

  final PublicApi api;
  /** All that calls may read or write: a folder, and two files in it that may not exist. */
  final List<File> files;
  final Set<Member> succeeded = ConcurrentHashMap.newKeySet();
  private final Map<String, String> faults = new ConcurrentHashMap<>();

  /** By class. Each entry is one reference, which is closed when another takes its place. */
  private final Map<Class<?>, AtomicReferenceArray<AutoCloseable>> shared =
      new ConcurrentHashMap<>();

  private RandomCalls(PublicApi api) throws IOException {
    this.api = api;
    File folder = Files.createTempDirectory("warpfold-calls").toFile();
    files = List.of(folder, new File(folder, "a.parquet"), new File(folder, "b.parquet"));
    files.forEach(File::deleteOnExit);
    try (ColumnVector column = ColumnVector.fromInts(1, 2, 3); Table table = new Table(column)) {
      table.writeParquet(files.get(1), "a");
    }
  }

  static void run(long seed, long calls) throws Exception {
    RandomCalls run = new RandomCalls(new PublicApi());
    // Factories outnumber operations, which do most of the work.
    List<Member> operations = run.api.select(RandomCalls::isOperation);
    List<Member> ofTables = run.api.select(member -> isOperation(member)
        && member.owner != ColumnView.class && member.owner != ColumnVector.class);
    List<List<Member>> choices = List.of(run.api.members, operations, ofTables);
    List<Callable<Void>> threads = new ArrayList<>();
    for (int thread = 0; thread < THREADS; thread++) {
      RandomCaller caller = new RandomCaller(run, seed * THREADS + thread);
      threads.add(() -> {
        for (long call = 0; call * THREADS < calls; call++) {
          caller.callOnce(caller.pick(choices.get((int) (call % choices.size()))));
        }
        return null;
      });
    }
    ExecutorService executor = Executors.newFixedThreadPool(THREADS);
    try {
      for (Future<Void> thread : executor.invokeAll(threads)) {
        thread.get();
      }
    } finally {
      executor.shutdown();
    }
    run.check(calls);
  }

  private static boolean isOperation(Member member) {
    boolean makesData = List.of(Table.class, ColumnVector.class, Scalar.class)
        .contains(member.result());
    return member.owner == StreamingGroupBy.class && member.needsReceiver()
        || makesData && (member.needsReceiver() || member.owner != member.result());
  }

  private void check(long calls) throws InterruptedException {
    for (AtomicReferenceArray<AutoCloseable> slots : shared.values()) {
      for (int slot = 0; slot < SLOTS; slot++) {
        close(slots.getAndSet(slot, null));
      }
    }
    assertEquals("", String.join("\n", faults.values()));
    assertEquals(0, Warpfold.liveBytes(), "live bytes");
    // A leak that holds no bytes is reported once it is collected.
    System.gc();
    Thread.sleep(100);
    List<Member> neverRan = api.select(member -> !succeeded.contains(member));
    System.out.println(calls + " calls of " + api.members.size() + " members; always refused: "
        + neverRan);
    assertTrue(neverRan.size() < api.members.size() / 5, "too few calls got past their checks");
  }

  void judge(String call, Throwable thrown) {
    if (DOCUMENTED.stream().noneMatch(type -> type.isInstance(thrown))) {
      StringWriter trace = new StringWriter();
      thrown.printStackTrace(new PrintWriter(trace));
      String text = trace.toString();
      faults.putIfAbsent(call, call + " threw " + text.substring(0, Math.min(text.length(), 700)));
    }
  }

  void share(AutoCloseable object, RandomValues values) {
    if (rowsOf(object) > MOST_ROWS) {
      close(object);
      return;
    }
    Class<?> type = object instanceof ColumnView && values.oneIn(2)
        ? ColumnView.class
        : object.getClass();
    close(shared.computeIfAbsent(type, ignored -> new AtomicReferenceArray<>(SLOTS))
        .getAndSet(values.random.nextInt(SLOTS), object));
  }

  /** Null if there is none. */
  Object borrow(Class<?> type, RandomValues values) {
    AtomicReferenceArray<AutoCloseable> slots = shared.get(type);
    return slots == null ? null : slots.get(values.random.nextInt(SLOTS));
  }

  /** It stays shared, so later calls are given a closed object, and it is closed again. */
  void closeOne(RandomValues values) {
    Class<?> type = values.pick(List.of(ColumnVector.class, ColumnView.class, Table.class));
    close((AutoCloseable) borrow(type, values));
  }

  private static long rowsOf(AutoCloseable object) {
    try {
      if (object instanceof Table) {
        return ((Table) object).getRowCount();
      }
      return object instanceof ColumnView ? ((ColumnView) object).getRowCount() : 0;
    } catch (IllegalStateException closedMeanwhile) {
      return 0;
    }
  }

  private void close(AutoCloseable object) {
    try (object) {
      assertTrue(object == null || !object.toString().isEmpty());
    } catch (Exception thrown) {
      judge("closing a " + object.getClass().getSimpleName(), thrown);
    }
  }
}

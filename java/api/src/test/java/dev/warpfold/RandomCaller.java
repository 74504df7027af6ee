package dev.warpfold;

import dev.warpfold.HostColumnVector.DataType;
import dev.warpfold.HostColumnVector.StructData;
import dev.warpfold.PublicApi.Member;
import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** One thread of {@link RandomCalls}. It makes each argument by calling the API too, if it can. */
final class RandomCaller {
  /** A call was refused in a way that the documentation allows, or its fault has been noted. */
  private static final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Refused() {
      super(null, null, false, false);
    }
  }

  /** It is never shared, so only this thread calls it. */
  private final class RandomUdf extends HostUDFWrapper {
    @Override
    protected ColumnVector aggregate(GroupedValues groups) {
      call(pick(run.api.select(member -> member.owner == GroupedValues.class)), groups);
      return values.oneIn(3)
          ? values.column(values.rows())
          : groups.aggregate(GroupByAggregation.count());
    }
  }

  private final RandomCalls run;
  private final RandomValues values;
  private final Map<Class<?>, Supplier<Object>> makers = new HashMap<>();

  /** The last that was made, which the values after it mostly follow. */
  private DataType dataType = new HostColumnVector.BasicType(true, DType.INT32);

  RandomCaller(RandomCalls run, long seed) {
    this.run = run;
    values = new RandomValues(seed);
    maker(() -> values.random.nextBoolean(), boolean.class, Boolean.class);
    maker(() -> (byte) values.integer(), byte.class, Byte.class);
    maker(() -> (short) values.integer(), short.class, Short.class);
    maker(() -> (int) values.integer(), int.class, Integer.class);
    maker(values::integer, long.class, Long.class);
    maker(() -> (float) values.real(), float.class, Float.class);
    maker(values::real, double.class, Double.class);
    maker(values::text, String.class);
    maker(values::bigInteger, BigInteger.class);
    maker(() -> new BigDecimal(values.bigInteger(), (int) values.integer()), BigDecimal.class);
    // Never long, since a call may rightly wait for all of it.
    maker(() -> Duration.ofMillis(Math.min(values.integer(), 10)), Duration.class);
    maker(values::flatType, DType.class);
    maker(this::nextDataType, DataType.class);
    maker(() -> nested(StructData.class), StructData.class);
    maker(() -> nested(List.class), List.class);
    maker(() -> values.oneIn(2) ? values.value(dataType) : make(Scalar.class), Object.class);
    maker(() -> Paths.get(System.getProperty("java.io.tmpdir"), values.oneIn(4) ? "none" : ""),
        Path.class);
    maker(() -> values.pick(run.files), File.class);
    maker(() -> List.of(values.text()), Collection.class);
    maker(() -> make(values.oneIn(3) ? Scalar.class : ColumnView.class), BinaryOperable.class);
    // A CloseableArray closes what it is given, which must not be another thread's builder.
    maker(() -> make(ColumnVector.class), AutoCloseable.class);
    maker(IllegalStateException::new, Exception.class);
    maker(RandomUdf::new, HostUDFWrapper.class);
    maker(() -> (Consumer<Object>) this::configure, Consumer.class);
  }

  void callOnce(Member member) {
    try {
      if (values.oneIn(50)) {
        run.closeOne(values);
      }
      call(member, null);
    } catch (Refused expected) {
      // The next call is what matters.
    } catch (RuntimeException | OutOfMemoryError failure) {
      run.judge("making the arguments of " + member, failure);
    }
  }

  Member pick(List<Member> members) {
    return values.pick(members);
  }

  private void maker(Supplier<Object> maker, Class<?>... types) {
    for (Class<?> type : types) {
      makers.put(type, maker);
    }
  }

  private Object call(Member member, Object given) {
    Function<Class<?>, Object> suited = suitedTo(member.executable.getName());
    Object receiver = given;
    if (given == null && member.needsReceiver()) {
      receiver =
          Objects.requireNonNullElseGet(suited.apply(member.owner), () -> make(member.owner));
    }
    List<Object> arguments = new ArrayList<>();
    for (Parameter parameter : member.executable.getParameters()) {
      Object argument = suited.apply(parameter.getType());
      arguments.add(argument != null ? argument : argument(parameter));
    }
    try {
      Object result = member.executable instanceof Method
          ? ((Method) member.executable).invoke(receiver, arguments.toArray())
          : ((Constructor<?>) member.executable).newInstance(arguments.toArray());
      // Only this one lends.
      keep(member.executable.getName().equals("getColumn")
          ? ((ColumnVector) result).incRefCount()
          : result);
      run.succeeded.add(member);
      return result;
    } catch (InvocationTargetException thrown) {
      if (!(thrown.getCause() instanceof Refused)) {
        run.judge(member.toString(), thrown.getCause());
      }
      throw new Refused();
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(member.toString(), failure);
    }
  }

  /** Makes arguments for calls that chance alone would hardly ever get past their checks. */
  private Function<Class<?>, Object> suitedTo(String method) {
    boolean takesText = method.matches("like|(starts|ends)With|stringContains");
    boolean takesLongs = method.matches("(lower|upper)Bound|combineInt64SumChunks");
    return type -> {
      if (!takesText && !takesLongs || values.oneIn(8)) {
        return null;
      } else if (takesText && type == Scalar.class) {
        return kept(Scalar.fromString(values.text()));
      } else if (takesText && type == ColumnView.class) {
        return kept(ColumnVector.fromStrings(values.text(), values.text()));
      } else if (type == Table.class) {
        ColumnVector longs = kept(ColumnVector.fromLongs(values.integer(), values.integer()));
        return kept(new Table(longs, longs, longs, longs));
      } else if (type == DType.class) {
        return Decimals.type128(-2);
      }
      return type == boolean[].class ? new boolean[4] : null;
    };
  }

  private void keep(Object result) {
    if (result instanceof Object[]) {
      for (Object each : (Object[]) result) {
        keep(each);
      }
    } else if (result instanceof Iterator) {
      for (Iterator<?> batches = (Iterator<?>) result; batches.hasNext() && !values.oneIn(4); ) {
        keep(batches.next());
      }
    } else if (result instanceof AutoCloseable && !isBuilder(result.getClass())) {
      run.share((AutoCloseable) result, values);
    }
  }

  /** The elements of a list are of its declared type, as a compiler would insist. */
  private Object argument(Parameter parameter) {
    for (Class<?> element : List.of(StructData.class, DataType.class)) {
      String list = List.class.getName() + "<" + element.getName() + ">";
      if (parameter.getParameterizedType().getTypeName().equals(list)) {
        return values.oneIn(100) ? null : Arrays.asList((Object[]) array(element));
      }
    }
    return argument(parameter.getType());
  }

  private Object argument(Class<?> type) {
    return !type.isPrimitive() && values.oneIn(100) ? null : make(type);
  }

  private Object make(Class<?> type) {
    if (makers.containsKey(type)) {
      return makers.get(type).get();
    } else if (type.isEnum()) {
      return values.pick(List.of(type.getEnumConstants()));
    } else if (type.isArray()) {
      return array(type.getComponentType());
    }
    Object shared = values.oneIn(3) ? null : run.borrow(type, values);
    return shared != null ? shared : fresh(type);
  }

  private Object fresh(Class<?> type) {
    if (type == ColumnView.class || type == ColumnVector.class) {
      return kept(values.oneIn(40) ? digests() : values.column(values.rows()));
    } else if (type == HostColumnVectorCore.class) {
      return kept(kept(values.column(values.rows())).copyToHost());
    } else if (type == Scalar.class && values.oneIn(5)) {
      return kept(kept(values.column(1)).getScalarElement(0));
    } else if (type == Table.class) {
      int rows = values.rows();
      ColumnVector[] columns = new ColumnVector[3];
      for (int i = 0; i < columns.length; i++) {
        columns[i] = kept(values.column(rows));
      }
      return kept(new Table(columns));
    } else if (type == GroupedValues.class) {
      // Only a UDF is given one.
      throw new Refused();
    } else if (type == Scalar.class && !values.oneIn(3)) {
      return kept(Scalar.fromInt((int) values.integer()));
    }
    List<Member> producers = run.api.producersOf(type);
    if (producers.isEmpty()) {
      throw new AssertionError("this test needs a maker of " + type);
    }
    Object made = call(pick(producers), null);
    if (made == null) {
      throw new Refused();
    }
    if (isBuilder(type)) {
      configure(made);
    }
    if (made instanceof StreamingGroupBy) {
      Table batch = (Table) make(Table.class);
      for (int i = values.random.nextInt(4); i > 0; i--) {
        ((StreamingGroupBy) made).add(batch);
      }
    }
    return made;
  }

  private ColumnVector digests() {
    Table table = (Table) fresh(Table.class);
    GroupByAggregationOnColumn digest = GroupByAggregation.createTDigest(9).onColumn(1);
    return kept(table.groupBy(0).aggregate(digest)).getColumn(1).incRefCount();
  }

  private <T extends AutoCloseable> T kept(T object) {
    keep(object);
    return object;
  }

  /** Builders are for one thread, so they are never shared. */
  private static boolean isBuilder(Class<?> type) {
    return type.getSimpleName().endsWith("Builder");
  }

  private void configure(Object builder) {
    for (int i = values.random.nextInt(4); i > 0; i--) {
      try {
        call(pick(run.api.settersOf(builder.getClass())), builder);
      } catch (Refused expected) {
        // A builder must still work after a refusal.
      }
    }
  }

  private Object array(Class<?> element) {
    if (element == byte.class && values.oneIn(2)) {
      return values.text().getBytes(StandardCharsets.UTF_8);
    }
    if (element == long.class && values.oneIn(2)) {
      long rows = RandomValues.ROWS;
      return values.pick(List.of(new long[] {rows, 1}, new long[] {1, rows}, new long[] {2, 3}));
    }
    int length = values.pick(List.of(1, 1, 1, 1, 2, 2, 0, RandomValues.ROWS));
    Object array = Array.newInstance(element, length);
    for (int i = 0; i < length; i++) {
      Array.set(array, i, argument(element));
    }
    return array;
  }

  private DataType nextDataType() {
    dataType = values.dataType();
    return dataType;
  }

  private Object nested(Class<?> type) {
    Object fitting = values.value(dataType);
    if (type.isInstance(fitting)) {
      return fitting;
    }
    List<Object> parts = type == List.class && values.oneIn(10)
        ? values.endlessList()
        : RandomValues.listOf(values.random.nextInt(3), () -> values.nullable(dataType));
    return type == List.class ? parts : new StructData(parts);
  }
}

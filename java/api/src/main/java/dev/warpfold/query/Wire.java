package dev.warpfold.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/**
 * The form in which a plan crosses to the native library: a tree of lists, nulls, integers, doubles
 * and bytes, each after a tag. A node is a list that starts with its name.
 */
final class Wire {
  private Wire() {}

  static List<Object> node(String name, Object... rest) {
    return join(List.of(name), Arrays.asList(rest));
  }

  static List<Object> join(List<?> first, List<?> second) {
    List<Object> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }

  /** It keeps its own stack, since an expression may be deep. */
  static byte[] write(List<?> root) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Deque<Iterator<?>> open = new ArrayDeque<>();
    out.write('(');
    open.push(root.iterator());
    while (!open.isEmpty()) {
      if (!open.peek().hasNext()) {
        out.write(')');
        open.pop();
        continue;
      }
      Object item = open.peek().next();
      if (item instanceof List) {
        out.write('(');
        open.push(((List<?>) item).iterator());
      } else {
        writeLeaf(out, item);
      }
    }
    return out.toByteArray();
  }

  private static void writeLeaf(ByteArrayOutputStream out, Object item) {
    if (item == null) {
      out.write('n');
    } else if (item instanceof Double) {
      out.write('f');
      writeBits(out, Double.doubleToRawLongBits((Double) item), Long.BYTES);
    } else if (item instanceof String || item instanceof byte[]) {
      byte[] bytes = item instanceof String ? ((String) item).getBytes(UTF_8) : (byte[]) item;
      out.write('b');
      writeBits(out, bytes.length, Integer.BYTES);
      out.writeBytes(bytes);
    } else {
      BigInteger value = integer(item);
      out.write('i');
      writeBits(out, value.longValue(), Long.BYTES);
      writeBits(out, value.shiftRight(Long.SIZE).longValue(), Long.BYTES);
    }
  }

  private static BigInteger integer(Object item) {
    if (item instanceof Boolean) {
      return (Boolean) item ? BigInteger.ONE : BigInteger.ZERO;
    }
    return item instanceof BigInteger
        ? (BigInteger) item
        : BigInteger.valueOf(((Number) item).longValue());
  }

  private static void writeBits(ByteArrayOutputStream out, long bits, int bytes) {
    for (int i = 0; i < bytes; i++) {
      out.write((int) (bits >>> (Byte.SIZE * i)));
    }
  }

  /** Reads a schema, which has only lists, strings and ints. */
  static List<?> read(byte[] bytes) {
    return readList(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(1));
  }

  private static List<?> readList(ByteBuffer in) {
    List<Object> items = new ArrayList<>();
    for (byte tag = in.get(); tag != ')'; tag = in.get()) {
      if (tag == '(') {
        items.add(readList(in));
      } else if (tag == 'i') {
        items.add((int) in.getLong());
        in.getLong();
      } else {
        byte[] text = new byte[in.getInt()];
        in.get(text);
        items.add(new String(text, UTF_8));
      }
    }
    return items;
  }
}

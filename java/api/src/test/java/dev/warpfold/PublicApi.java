package dev.warpfold;

import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every public method and constructor, found by reflection so that none can be forgotten. */
final class PublicApi {
  /** Something to call, and the public class that offers it. */
  static final class Member {
    final Class<?> owner;
    final Executable executable;

    Member(Class<?> owner, Executable executable) {
      this.owner = owner;
      this.executable = executable;
      // A public class may inherit it from one that is not.
      executable.setAccessible(true);
    }

    boolean needsReceiver() {
      return executable instanceof Method && !Modifier.isStatic(executable.getModifiers());
    }

    Class<?> result() {
      return executable instanceof Method ? ((Method) executable).getReturnType() : owner;
    }

    @Override
    public String toString() {
      return Stream.of(executable.getParameterTypes()).map(Class::getSimpleName).collect(
          Collectors.joining(", ", owner.getSimpleName() + "." + executable.getName() + "(", ")"));
    }
  }

  final List<Member> members = new ArrayList<>();
  private final Map<Class<?>, List<Member>> producers = new ConcurrentHashMap<>();
  private final Map<Class<?>, List<Member>> setters = new ConcurrentHashMap<>();

  PublicApi() throws IOException, URISyntaxException, ClassNotFoundException {
    for (String name : classNames()) {
      Class<?> type = Class.forName("dev.warpfold." + name);
      // That one is a program, which exits.
      if (Modifier.isPublic(type.getModifiers()) && type != Diagnostics.class) {
        Stream.concat(Stream.of(type.getConstructors()), Stream.of(type.getMethods()))
            .filter(member -> isOwn(type, member))
            .forEach(member -> members.add(new Member(type, member)));
      }
    }
    members.sort(Comparator.comparing(Member::toString));
  }

  /** What makes a value of this type without being given one. */
  List<Member> producersOf(Class<?> type) {
    return producers.computeIfAbsent(type, wanted -> select(member ->
        wanted.isAssignableFrom(member.result())
            && !(member.needsReceiver() && wanted.isAssignableFrom(member.owner))));
  }

  /** The methods of a builder that return it. */
  List<Member> settersOf(Class<?> builder) {
    return setters.computeIfAbsent(builder, type -> select(member ->
        member.owner == type && member.needsReceiver() && member.result().isAssignableFrom(type)));
  }

  List<Member> select(Predicate<Member> test) {
    return members.stream().filter(test).collect(Collectors.toList());
  }

  private static boolean isOwn(Class<?> type, Executable member) {
    Class<?> declarer = member.getDeclaringClass();
    if (type.isEnum() && member.getName().startsWith("value")) {
      return false;
    }
    return declarer == type
        || declarer.getPackage() == type.getPackage()
            && !Modifier.isPublic(declarer.getModifiers());
  }

  private static List<String> classNames() throws IOException, URISyntaxException {
    Path code = Paths.get(Table.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (FileSystem jar =
            Files.isDirectory(code) ? null : FileSystems.newFileSystem(code, (ClassLoader) null);
        Stream<Path> files =
            Files.list(jar == null ? code.resolve("dev/warpfold") : jar.getPath("dev/warpfold"))) {
      return files.map(file -> file.getFileName().toString())
          .filter(name -> name.endsWith(".class"))
          .map(name -> name.substring(0, name.lastIndexOf('.')))
          .collect(Collectors.toList());
    }
  }
}

package dev.gyre.iceberg;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test gets class loaders of its own, in which Iceberg is still untouched. */
class HookTest {
  private static final String FILE_FORMAT = "org.apache.iceberg.FileFormat";
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final ClassLoader JDK = ClassLoader.getPlatformClassLoader();

  /** Gyre's own modules are in the project's tree, and libraries are not. */
  private static final Predicate<String> IS_GYRE =
      entry -> entry.startsWith(Path.of(System.getProperty("gyre.test.root"), "java").toString());

  @TempDir Path temp;

  @Test
  void addsOneConstantAndLeavesTheOthers() {
    assertThat(Arrays.toString(FileFormat.values()))
        .isEqualTo("[PUFFIN, ORC, PARQUET, AVRO, METADATA, VORTEX]");
    assertThat(EnumSet.of(Fixtures.VORTEX)).containsExactly(Fixtures.VORTEX); // Needs its ordinal.
    assertThat(Fixtures.VORTEX.isSplittable()).isTrue();
    assertThat(FileFormat.fromFileName("a.vortex")).isSameAs(Fixtures.VORTEX);
    assertThat(FileFormat.fromFileName("a.parquet")).isSameAs(FileFormat.PARQUET);
  }

  @Test
  void installsTwiceAndFromTwoChildrenOfIcebergsLoader() throws Exception {
    try (URLClassLoader iceberg = loader(JDK, IS_GYRE.negate());
        URLClassLoader first = loader(iceberg, IS_GYRE);
        URLClassLoader second = loader(iceberg, IS_GYRE)) {
      install(first);
      install(first);
      install(second);
      assertThat(formats(iceberg)).endsWith("METADATA, VORTEX]");
      // This runs patched code in a loader that cannot see Gyre.
      var statsFormat =
          iceberg
              .loadClass("org.apache.iceberg.PartitionStatsHandler")
              .getDeclaredMethod("via$fromString", String.class);
      statsFormat.setAccessible(true);
      assertThat(statsFormat.invoke(null, "vortex")).hasToString("PARQUET");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        FILE_FORMAT,
        "org.apache.iceberg.rest.RESTTableScan",
        "org.apache.iceberg.data.GenericReader"
      })
  void changesNothingAndSaysWhatToDoWhenItComesTooLate(String loadedFirst) throws Exception {
    try (URLClassLoader all = loader(JDK, entry -> true)) {
      all.loadClass(loadedFirst);
      assertThatThrownBy(() -> install(all))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll(loadedFirst + " is already loaded", "-javaagent");
      assertThat(formats(all)).doesNotContain("VORTEX");
      assertThat(all.loadClass("org.apache.iceberg.PartitionStatsHandler").getDeclaredMethods())
          .noneMatch(method -> method.getName().startsWith("via$"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "org/apache/iceberg/FileFormat, $values, $others",
    "org/apache/iceberg/rest/RESTTableScan, planFiles, planOther",
    "org/apache/iceberg/PartitionStatsHandler, fromString, fromOthers",
    "org/apache/iceberg/data/BaseDeleteLoader, readEqDeletes, readOtherOnes",
    "org/apache/iceberg/data/GenericReader, constantsMap, variablesMap"
  })
  void changesNothingInAnIcebergThatItDoesNotKnow(String className, String name, String renamed)
      throws Exception {
    shadow(className, name, renamed);
    try (URLClassLoader all = loader(JDK, entry -> true)) {
      assertThatThrownBy(() -> install(all))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll("does not know this version", name, "Use Iceberg 1.11.0");
      assertThat(formats(all)).doesNotContain("VORTEX");
    }
  }

  @Test
  void leavesAnEnumThatHasVortexAlone() throws Exception {
    shadow("org/apache/iceberg/FileFormat", "PUFFIN", "VORTEX");
    try (URLClassLoader all = loader(JDK, entry -> true)) {
      install(all);
      assertThat(formats(all)).isEqualTo("[VORTEX, ORC, PARQUET, AVRO, METADATA]");
    }
  }

  @ParameterizedTest
  @CsvSource({"1.12.0, 1", "1.12.1, 3", "1.13.0-SNAPSHOT, 3"})
  void onlyATestedIcebergHasRowsDroppedByItsFilters(String version, int rows) throws Exception {
    Files.writeString(temp.resolve("iceberg-build.properties"), "git.build.version=" + version);
    try (URLClassLoader all = loader(JDK, entry -> true)) {
      install(all);
      Object read = all.loadClass(FilteredRead.class.getName()).getConstructor().newInstance();
      assertThat(((IntSupplier) read).getAsInt()).isEqualTo(rows);
    }
  }

  /** Counts the rows that a reader gives for a filter that passes one of three. */
  public static final class FilteredRead implements IntSupplier {
    @Override
    public int getAsInt() {
      Schema schema = new Schema(Types.NestedField.required(1, "id", Types.IntegerType.get()));
      InputFile file = Fixtures.write(schema, Fixtures.column(schema, 1, 2, 3)).input();
      return Fixtures.list(Fixtures.reader(file, schema).filter(Expressions.equal("id", 2)).build())
          .size();
    }
  }

  @Test
  void saysSoWhenIcebergIsOutOfSight() throws Exception {
    try (URLClassLoader gyre = loader(JDK, IS_GYRE.or(entry -> entry.contains("asm")))) {
      assertThatThrownBy(() -> install(gyre)).hasMessageContaining("cannot see Iceberg");
    }
  }

  @Test
  void installsAsAJavaAgent() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String agent = "-javaagent:" + System.getProperty("gyre.test.agent");
    Process process =
        new ProcessBuilder(java, agent, "-cp", CLASS_PATH, PrintFormats.class.getName())
            .redirectErrorStream(true)
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    assertThat(printed).contains("METADATA, VORTEX]");
  }

  /** A program that knows nothing of Gyre. */
  static final class PrintFormats {
    public static void main(String[] args) {
      System.out.println(Arrays.toString(FileFormat.values()));
    }

    private PrintFormats() {}
  }

  /** Puts a copy of a class, with a name changed for one as long, first on the loaders' path. */
  private void shadow(String className, String name, String renamed) throws IOException {
    try (InputStream in = ClassLoader.getSystemResourceAsStream(className + ".class")) {
      Path copy = temp.resolve(className + ".class");
      Files.createDirectories(copy.getParent());
      Files.writeString(
          copy, new String(in.readAllBytes(), ISO_8859_1).replace(name, renamed), ISO_8859_1);
    }
  }

  private URLClassLoader loader(ClassLoader parent, Predicate<String> includes)
      throws MalformedURLException {
    List<URL> urls = new ArrayList<>(List.of(temp.toUri().toURL()));
    for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
      if (includes.test(entry)) {
        urls.add(Path.of(entry).toUri().toURL());
      }
    }
    return new URLClassLoader(urls.toArray(URL[]::new), parent);
  }

  private static void install(ClassLoader loader) throws Exception {
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader); // Iceberg finds its own models there.
    try {
      loader.loadClass(GyreIceberg.class.getName()).getMethod("install").invoke(null);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  private static String formats(ClassLoader loader) throws ClassNotFoundException {
    return Arrays.toString(loader.loadClass(FILE_FORMAT).getEnumConstants());
  }
}

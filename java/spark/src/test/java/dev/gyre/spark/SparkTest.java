package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gyre.DType;
import dev.gyre.VortexWriter;
import dev.gyre.spark.testing.Rows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a session of its own, with its own settings, in one shared Spark. */
abstract class SparkTest {
  /** Two attempts for each task, so that retries can be tested. */
  private static final SparkSession SHARED =
      SparkSession.builder()
          .master("local[2, 2]")
          .config("spark.ui.enabled", "false")
          .config("spark.sql.shuffle.partitions", "2")
          .config("spark.sql.session.timeZone", "UTC")
          .config("spark.sql.datetime.java8API.enabled", "true")
          .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
          .config("spark.sql.maxMetadataStringLength", "1000")
          .config("spark.sql.warehouse.dir", "build/tmp/warehouse-" + UUID.randomUUID())
          .getOrCreate();

  @TempDir Path directory;
  SparkSession spark;

  static SparkSession newSession() {
    SparkSession session = SHARED.newSession();
    SparkSession.setActiveSession(session);
    return session;
  }

  @BeforeEach
  void startSession() {
    spark = newSession();
  }

  final void set(String key, Object value) {
    spark.conf().set(key, value.toString());
  }

  final Dataset<Row> sql(String query) {
    return spark.sql(query);
  }

  final String path(String name) {
    return directory.resolve(name).toString();
  }

  final DataFrameReader reader() {
    return spark.read().format("vortex");
  }

  /** Writes the rows as one file in a new folder, and returns the folder. */
  final String write(Dataset<Row> rows) {
    String folder = path(UUID.randomUUID().toString());
    rows.coalesce(1).write().format("vortex").save(folder);
    return folder;
  }

  final Dataset<Row> roundTrip(Dataset<Row> rows) {
    return reader().load(write(rows));
  }

  /** Writes a file of one column through the core, for types that Spark does not write. */
  final String writeColumn(String name, DType type, Object... values) throws IOException {
    Path file = directory.resolve(UUID.randomUUID() + ".vortex");
    try (VortexWriter writer = VortexWriter.create(file, DType.struct(DType.field(name, type)))) {
      for (Object value : values) {
        writer.writeRow(new Object[] {value});
      }
      writer.finish();
    }
    return file.toString();
  }

  /** Returns the files below a folder, without Hadoop's checksums and markers. */
  static List<Path> filesIn(String folder) {
    try (Stream<Path> all = Files.walk(Path.of(folder))) {
      return all.filter(Files::isRegularFile)
          .filter(file -> !file.getFileName().toString().matches("[._].*"))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void assertSameRows(Dataset<Row> actual, Dataset<Row> expected) {
    assertThat(Rows.sorted(actual)).isEqualTo(Rows.sorted(expected));
  }

  static void assertRows(Dataset<Row> actual, String... expected) {
    assertThat(Rows.inOrder(actual)).containsExactlyInAnyOrder(expected);
  }

  /** Checks that the action fails, and that the failure or its causes say all these things. */
  static AbstractThrowableAssert<?, ?> assertFails(ThrowingCallable action, String... phrases) {
    Throwable failure = catchThrowable(action);
    StringBuilder messages = new StringBuilder();
    for (Throwable each = failure; each != null; each = each.getCause()) {
      messages.append(each).append('\n');
    }
    assertThat(messages.toString()).contains(phrases);
    return assertThat(failure);
  }
}

package dev.gyre.spark.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.spark.package$;

/** Refuses a jar for another line of Spark, which would fail obscurely or lose its pushdown. */
public final class SparkLine {
  private SparkLine() {}

  /** Throws unless the running Spark is of the line that these classes were compiled against. */
  public static void check() {
    try (InputStream resource = SparkLine.class.getResourceAsStream("spark-line")) {
      String line = new String(resource.readAllBytes(), UTF_8);
      String running = package$.MODULE$.SPARK_VERSION();
      if (!running.startsWith(line + ".")) {
        throw new IllegalStateException(
            "This is Gyre's jar for Spark %s, but Spark is %s. Use the gyre-spark jar of that line"
                .formatted(line, running));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.gyre.spark.internal.shim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.spark.package$;
import org.slf4j.LoggerFactory;

/** Keeps a jar for another line of Spark from running, as it would fail obscurely. */
public final class SparkLine {
  private static final String COMPILED_FOR = compiledFor();
  private static final String RUNNING = package$.MODULE$.SPARK_VERSION();

  static {
    if (!matches()) {
      LoggerFactory.getLogger(SparkLine.class).error("Gyre is switched off. {}", mismatch());
    }
  }

  private SparkLine() {}

  /** Whether the running Spark is of the line that these classes were compiled against. */
  public static boolean matches() {
    return RUNNING.startsWith(COMPILED_FOR + ".");
  }

  /** Throws unless the line {@link #matches}. */
  public static void check() {
    if (!matches()) {
      throw new IllegalStateException(mismatch());
    }
  }

  private static String mismatch() {
    return "This is Gyre's jar for Spark %s, but Spark is %s. Use the gyre-spark jar of that line"
        .formatted(COMPILED_FOR, RUNNING);
  }

  private static String compiledFor() {
    try (InputStream resource = SparkLine.class.getResourceAsStream("spark-line")) {
      return new String(resource.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

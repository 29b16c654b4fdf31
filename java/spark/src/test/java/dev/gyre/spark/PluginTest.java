package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.internal.settings.ExecutorSetup;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginTest {
  /** Returns what the plugin logs as it starts, with this folder in a class loader below Gyre's. */
  private static String logOfStarting(Path childClassPath) throws IOException {
    StringWriter log = new StringWriter();
    WriterAppender appender = WriterAppender.newBuilder().setName("test").setTarget(log).build();
    appender.start();
    Logger logger = (Logger) LogManager.getLogger(GyrePlugin.class);
    logger.addAppender(appender);
    logger.setLevel(Level.WARN);
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader child =
        new URLClassLoader(new URL[] {childClassPath.toUri().toURL()}, before)) {
      Thread.currentThread().setContextClassLoader(child);
      assertThat(new GyrePlugin().driverPlugin()).isNotNull();
    } finally {
      Thread.currentThread().setContextClassLoader(before);
      logger.removeAppender(appender);
    }
    return log.toString();
  }

  @Test
  void theMemoryTargetFollowsTheOverhead() {
    SparkConf conf = new SparkConf(false);
    assertThat(ExecutorSetup.memoryTarget(conf, 1L << 30) >> 20).isEqualTo(85);
    assertThat(ExecutorSetup.memoryTarget(conf, 20L << 30) >> 20).isEqualTo(1194);
    conf.set("spark.executor.memoryOverheadFactor", "0.4");
    assertThat(ExecutorSetup.memoryTarget(conf, 5L << 30) >> 20).isEqualTo(1194);
    conf.set("spark.executor.memoryOverhead", "600");
    assertThat(ExecutorSetup.memoryTarget(conf, 5L << 30) >> 20).isEqualTo(229);
    conf.set("spark.executor.memoryOverhead", "100m");
    assertThat(ExecutorSetup.memoryTarget(conf, 5L << 30) >> 20).isEqualTo(64);
  }

  @Test
  void warnsOnlyWhenIcebergIsPresentButOutOfGyresSight(@TempDir Path jars) throws IOException {
    assertThat(logOfStarting(jars)).isEmpty();
    Path iceberg = Files.createDirectories(jars.resolve("org/apache/iceberg"));
    Files.createFile(iceberg.resolve("FileFormat.class"));
    assertThat(logOfStarting(jars)).contains("cannot see Iceberg", "same place as Gyre's jar");
  }
}

package dev.gyre.iceberg.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.Gyre;
import dev.gyre.iceberg.internal.hook.Hook;
import java.io.File;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.IcebergBuild;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.junit.jupiter.api.Test;

class HookTest {
  @Test
  void theCoreStaysAsItWasWhenAClassOfSparksIsAlreadyLoaded() throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader untouched =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      untouched.loadClass("org.apache.iceberg.spark.SparkCompressionUtil");
      var install = untouched.loadClass(GyreIcebergSpark.class.getName()).getMethod("install");
      assertThatThrownBy(() -> install.invoke(null))
          .cause()
          .hasMessageContaining("SparkCompressionUtil is already loaded");
      assertThat(untouched.loadClass("org.apache.iceberg.FileFormat").getEnumConstants())
          .extracting(Object::toString)
          .contains("PARQUET")
          .doesNotContain("VORTEX");
    }
  }

  @Test
  void oneLineSaysWhatRuns() {
    StringWriter log = new StringWriter();
    WriterAppender appender = WriterAppender.newBuilder().setName("test").setTarget(log).build();
    appender.start();
    Logger logger = (Logger) LogManager.getLogger(Hook.class);
    logger.addAppender(appender);
    logger.setLevel(Level.INFO);
    try {
      Hook.report();
    } finally {
      logger.removeAppender(appender);
    }
    assertThat(log.toString())
        .hasLineCount(1)
        .contains("Iceberg " + IcebergBuild.version(), "FileFormat", "SparkBatch")
        .contains("Native library: " + Gyre.nativeLibrary());
  }
}

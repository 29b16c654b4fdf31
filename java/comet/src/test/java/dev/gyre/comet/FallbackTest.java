package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.spark.internal.rules.CometRules;
import dev.gyre.spark.testing.Rows;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What Comet cannot take stays with Spark, and what is not Vortex stays with Comet. */
class FallbackTest {
  private static final Dataset<Row> IDS = PLAIN.range(0, 5, 1, 1).toDF();
  private static final String FILES = Sessions.files(IDS, "vortex");

  private final SparkSession comet = Sessions.withComet(true);

  private void assertFallsBack(String query) {
    Dataset<Row> ours = comet.sql(query);
    assertThat(Rows.sorted(ours)).isNotEmpty().isEqualTo(Rows.sorted(PLAIN.sql(query)));
    assertThat(Sessions.named(ours, "CometVortexScan")).isEmpty();
  }

  static Stream<String> otherTypes() {
    return Stream.of(
        "parse_json(string(id))",
        "array(string(id) COLLATE UTF8_LCASE)",
        "make_dt_interval(id)",
        "struct(".repeat(42) + "id" + ")".repeat(42));
  }

  @ParameterizedTest
  @MethodSource("otherTypes")
  void aScanOfAnotherTypeStaysWithSpark(String value) {
    String files = Sessions.files(IDS.selectExpr("id", value + " AS v"), "vortex");
    assertFallsBack("SELECT id + 1, string(v) FROM " + files);
    Dataset<Row> without = comet.sql("SELECT id + 1 FROM " + files);
    assertThat(without.collectAsList()).hasSize(5);
    Sessions.assertFed(without);
  }

  @Test
  void soDoesOneThatNoOperatorOfCometsReads() {
    assertFallsBack("SELECT * FROM " + FILES + " WHERE id > 1");
    assertFallsBack("SELECT input_file_name() FROM " + FILES + " WHERE id % 2 = 0");
    comet.conf().set("spark.sql.sources.useV1SourceList", "vortex");
    assertFallsBack("SELECT id + 1 FROM " + FILES);
  }

  @Test
  void nothingChangesWhileCometIsOff() {
    for (String setting : List.of("spark.comet.enabled", "spark.comet.exec.enabled")) {
      comet.conf().set(setting, false);
      assertFallsBack("SELECT id + 1 FROM " + FILES);
      comet.conf().set(setting, true);
    }
  }

  @Test
  void parquetKeepsCometsOwnReaders() {
    String query = "SELECT * FROM %s JOIN %s USING (id) JOIN %s USING (id)";
    Dataset<Row> joined =
        comet.sql(
            query.formatted(FILES, Sessions.table(IDS, "parquet"), Sessions.files(IDS, "parquet")));
    assertThat(joined.collectAsList()).hasSize(5);
    Sessions.assertFed(joined);
    assertThat(Sessions.named(joined, "CometIcebergNativeScan")).hasSize(1);
    assertThat(Sessions.named(joined, "CometNativeScan")).hasSize(1);
  }

  @Test
  void textThatIsNotUtf8IsNeitherAlteredNorSkipped() {
    String files = Sessions.files(PLAIN.sql("SELECT string(X'636166E9') AS s"), "vortex");
    comet.conf().set("spark.sql.files.ignoreCorruptFiles", true);
    assertThatThrownBy(() -> comet.sql("SELECT hex(s) FROM " + files).collectAsList())
        .hasStackTraceContaining("not UTF-8. Run this query with spark.comet.enabled=false");
  }

  @Test
  void anotherVersionIsDeclinedByName(@TempDir Path jar) throws IOException {
    Files.writeString(jar.resolve("comet-git-info.properties"), "git.build.version=1.3.0");
    try (var loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
      assertThat(CometRules.find(loader))
          .hasToString("Left(this is Comet 1.3.0, and Gyre feeds only Comet 1.2.0)");
    }
  }
}

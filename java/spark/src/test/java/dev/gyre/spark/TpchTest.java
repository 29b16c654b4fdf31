package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import dev.gyre.spark.testing.Tpch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TpchTest {
  private static SparkSession onParquet;
  private static SparkSession onVortex;

  @BeforeAll
  static void load(@TempDir Path directory) {
    onParquet = SparkTest.newSession();
    onVortex = SparkTest.newSession();
    // At this scale, only the large tables must seem too large to broadcast.
    onVortex.conf().set("spark.sql.autoBroadcastJoinThreshold", "100k");
    for (String name : Tpch.tableNames()) {
      String parquet = directory.resolve("parquet").resolve(name).toString();
      String vortex = directory.resolve("vortex").resolve(name).toString();
      Tpch.table(onParquet, name).write().parquet(parquet);
      Dataset<Row> rows = onParquet.read().parquet(parquet);
      rows.createOrReplaceTempView(name);
      rows.write().format("vortex").save(vortex);
      onVortex.read().format("vortex").load(vortex).createOrReplaceTempView(name);
    }
  }

  static IntStream queries() {
    return IntStream.rangeClosed(1, 22);
  }

  /** The tests of Iceberg run others through the same scan. */
  @ParameterizedTest
  @ValueSource(ints = {1, 3, 13, 17, 19, 22})
  void someAnswerAsParquetDoes(int query) throws IOException {
    answersAsParquetDoes(query);
  }

  @ParameterizedTest
  @MethodSource("queries")
  @Tag("soak")
  void answersAsParquetDoes(int query) throws IOException {
    List<String> expected = Rows.inOrder(onParquet.sql(Tpch.query(query)));
    assertThat(expected).isNotEmpty().doesNotContain("(null)");
    assertThat(Rows.inOrder(onVortex.sql(Tpch.query(query)))).isEqualTo(expected);
  }
}

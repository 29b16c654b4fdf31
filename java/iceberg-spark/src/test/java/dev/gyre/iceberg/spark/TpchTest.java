package dev.gyre.iceberg.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import dev.gyre.spark.testing.Tpch;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TpchTest {
  private static final SparkSession ON_PARQUET = Sql.spark().newSession();
  private static final SparkSession ON_VORTEX = Sql.spark().newSession();

  @BeforeAll
  static void load() {
    ON_VORTEX.conf().set("spark.sql.vortex.shared-keys.min-rows", 0);
    for (String name : Tpch.tableNames()) {
      Dataset<Row> rows = Tpch.table(Sql.spark(), name);
      rows.createOrReplaceTempView("tpch_rows");
      Twins table =
          Twins.create("(" + rows.schema().toDDL() + ")")
              .run("INSERT INTO $t SELECT * FROM tpch_rows");
      assertThat(table.fileKinds()).containsExactly("0 VORTEX");
      ON_PARQUET.table(table.parquet()).createOrReplaceTempView(name);
      ON_VORTEX.table(table.vortex()).createOrReplaceTempView(name);
    }
  }

  static IntStream queries() {
    return IntStream.rangeClosed(1, 22);
  }

  /** The tests of plain files and of Comet run others through the same scan. */
  @ParameterizedTest
  @ValueSource(ints = {2, 5, 6, 12, 15, 18, 20, 21})
  void someAnswerAsParquetDoes(int query) throws IOException {
    answersAsParquetDoes(query);
  }

  @ParameterizedTest
  @MethodSource("queries")
  @Tag("soak")
  void answersAsParquetDoes(int query) throws IOException {
    List<String> expected = Rows.inOrder(ON_PARQUET.sql(Tpch.query(query)));
    assertThat(expected).isNotEmpty().doesNotContain("(null)");
    String adaptive = "spark.sql.adaptive.enabled";
    ON_VORTEX.conf().set(adaptive, Sql.spark().conf().get(adaptive));
    assertThat(Rows.inOrder(ON_VORTEX.sql(Tpch.query(query)))).isEqualTo(expected);
  }
}

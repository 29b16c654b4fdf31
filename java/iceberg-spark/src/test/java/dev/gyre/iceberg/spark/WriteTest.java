package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.spark;
import static dev.gyre.iceberg.spark.Sql.sql;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.iceberg.VortexFiles;
import dev.gyre.spark.testing.RawText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.spark.SparkWriteConf;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ways of writing, and catalogs. */
class WriteTest {
  /** The REST catalog plans on the server, where a residual would cost these commands rows. */
  @ParameterizedTest
  @ValueSource(strings = {"jdbc", "spark_catalog", "rest"})
  void copyOnWriteAndCompactionKeepOtherRowsInEveryCatalog(String catalog) {
    Twins twins = Twins.createIn(catalog, "(id bigint, n int)");
    twins.run(
        "INSERT INTO $t SELECT id, 0 FROM range(0, 1000, 1, 2)",
        "DELETE FROM $t WHERE id = 7",
        "UPDATE $t SET n = 1 WHERE id = 700");
    sql(
        "CALL %s.system.rewrite_data_files(table => '%s', where => 'id = 8', options => map('rewrite-all', 'true'))"
            .formatted(catalog, twins.vortex()));
    assertThat(twins.same("SELECT * FROM $t")).hasSize(999);
    assertThat(twins.fileKinds()).containsExactly("0 VORTEX");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET TBLPROPERTIES ('write.distribution-mode' = 'none', 'write.spark.fanout.enabled' = 'true')",
        "SET TBLPROPERTIES ('write.distribution-mode' = 'hash', 'write.spark.fanout.enabled' = 'false')",
        "WRITE ORDERED BY id DESC"
      })
  void fanoutClusteredAndSortedWrites(String alteration) {
    Twins twins = Twins.create("(id bigint, p int) PARTITIONED BY (p)");
    twins.run(
        "ALTER TABLE $t " + alteration,
        "INSERT INTO $t SELECT id, id % 12 FROM range(0, 3000, 1, 1)");
    assertThat(twins.same("SELECT * FROM $t")).hasSize(3000);
    assertThat(
            twins.same(
                "SELECT partition, sum(record_count), max(sort_order_id) FROM $t.files GROUP BY 1"))
        .hasSize(12);
  }

  @Test
  void aShuffleBeforeAWriteIsSizedAsForParquet() {
    Twins twins = Twins.create("(id bigint, p int) PARTITIONED BY (p)");
    Function<String, Long> size =
        name ->
            new SparkWriteConf(spark(), Sql.load(name), CaseInsensitiveStringMap.empty())
                .writeRequirements()
                .advisoryPartitionSize();
    assertThat(size.apply(twins.vortex())).isEqualTo(size.apply(twins.parquet()));
  }

  @Test
  void aRetriedTaskLeavesExactRowsAndNoOtherFile() throws IOException {
    UDF1<Long, Long> flaky =
        id -> {
          if (id == 15_000 && TaskContext.get().attemptNumber() == 0) {
            throw new IllegalStateException("The first attempt fails in the middle of its file");
          }
          return id;
        };
    spark().udf().register("flaky", flaky, DataTypes.LongType);
    Twins twins = Twins.create("(id bigint)");
    twins.run("INSERT INTO $t SELECT flaky(id) FROM range(0, 20000, 1, 1)");

    assertThat(twins.same("SELECT * FROM $t")).hasSize(20_000);
    assertThat(twins.storedFiles()).hasSize(1);
  }

  @Test
  void anEncryptedTableStoresNothingInTheClear() throws IOException {
    Twins twins =
        Twins.createIn(
            "encrypted", "(id bigint, noise bigint)", Twins.rowLevel(3, "merge-on-read"));
    sql(
        twins.onVortex(
            "ALTER TABLE $t SET TBLPROPERTIES ('encryption.key-id' = 'keyA', 'write.vortex.split-size-bytes' = 500000, 'read.split.target-size' = 500000)"));
    twins.run(
        "INSERT INTO $t SELECT id, xxhash64(id) FROM range(0, 200000, 1, 1)",
        "UPDATE $t SET noise = 0 WHERE id IN (7, 199999)");
    String digest = "SELECT count(*), bit_xor(xxhash64(id, noise)) FROM $t";
    assertThat(spark().table(twins.vortex()).rdd().getNumPartitions()).isGreaterThan(2);
    twins.same(digest);
    sql(
        twins.onVortex(
            "CALL encrypted.system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))"));
    twins.same(digest);
    assertThat(twins.storedFiles()).hasSizeGreaterThan(2);
    for (Path file : twins.storedFiles()) {
      assertThat(Files.readString(file, ISO_8859_1))
          .startsWith("AGS1")
          .doesNotContain("iceberg.schema");
    }
    assertThatThrownBy(() -> VortexFiles.add(Sql.load(twins.vortex()), List.of("/plain.vortex")))
        .hasMessageContaining("in the clear");
  }

  @Test
  void textThatIsNotUtf8KeepsItsBytesThroughCompactionAndCopyOnWrite() {
    Twins twins = Twins.create(RawText.COLUMNS, "write.metadata.metrics.default=full");
    String setFormat = "ALTER TABLE $t SET TBLPROPERTIES ('write.format.default' = '%s')";
    sql(twins.onVortex(setFormat.formatted("parquet")));
    twins.run("INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM (" + RawText.FILES.get(0) + ")");
    sql(twins.onVortex(setFormat.formatted("vortex")));
    twins.run(
        "CALL system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))",
        "DELETE FROM $t WHERE id = 5",
        "INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM (" + RawText.FILES.get(1) + ")");
    assertThat(twins.fileKinds()).containsExactly("0 VORTEX");
    assertThat(twins.same("SELECT hex(s) FROM $t WHERE id = 1")).containsExactly("('636166E9')");

    // Iceberg turns literals and bounds into Java's strings, so its Parquet tables can lose rows.
    String rows = "(%s UNION ALL %s)".formatted(RawText.FILES.get(0), RawText.FILES.get(1));
    sql("CREATE OR REPLACE TEMP VIEW raw_text AS SELECT * FROM " + rows + " WHERE id != 5");
    for (String query : RawText.QUERIES) {
      assertThat(Sql.rows(twins.onVortex(query)))
          .as(query)
          .isEqualTo(Sql.rows(query.replace("$t", "raw_text")));
    }
    twins.same(RawText.QUERIES.get(0) + " WITH ('vectorization-enabled' = 'false')");
    String metrics =
        "SELECT m.s.null_value_count, m.s.lower_bound, m.s.upper_bound, m.clean.upper_bound"
            + " FROM (SELECT readable_metrics AS m FROM $t.files)";
    assertThat(Sql.rows(twins.onVortex(metrics)))
        .containsExactly("(0, 'b', 'caf\uFFFD', 'é8')", "(1, null, null, 'é9')");
  }
}

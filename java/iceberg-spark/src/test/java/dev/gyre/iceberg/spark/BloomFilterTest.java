package dev.gyre.iceberg.spark;

import static dev.gyre.spark.testing.Plans.metric;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Table properties give columns Bloom filters, which equality, IN and joins then use. */
class BloomFilterTest {
  private static final String PARQUET = "write.parquet.bloom-filter-enabled.column.";
  private static final int BLOCK = 65_536;
  private static Twins table;

  @BeforeAll
  static void writeTable() {
    table =
        Twins.create(
                "(n bigint, id bigint, s struct<name: string>, own int, off int, list array<int>)",
                PARQUET + "id=true",
                PARQUET + "s.name=true",
                PARQUET + "off=true",
                PARQUET + "list.element=true",
                PARQUET + "dropped=true",
                "write.vortex.column.own.bloom-filter=true",
                "write.vortex.column.off.bloom-filter=false")
            .run(
                """
                INSERT INTO $t SELECT id, xxhash64(id), named_struct('name', hex(xxhash64(id))),
                  hash(id), hash(id), array(1) FROM range(0, %s, 1, 1)"""
                    .formatted(2 * BLOCK));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          WHERE id = xxhash64(70000L)                                          | 1 | 8
          WHERE s.name IN (hex(xxhash64(5L)), hex(xxhash64(6L)), 'A')          | 2 | 8
          WHERE own = hash(5L)                                                 | 1 | 8
          WHERE off = hash(5L)                                                 | 1 | 0
          JOIN (SELECT xxhash64(id) k FROM range(90) WHERE id % 3 = 0) ON id = k | 30 | 8
          """)
  void aLookUpSkipsTheBlockThatLacksItsKeys(String lookUp, int rows, long zonesSkipped) {
    String query = "SELECT n FROM $t " + lookUp;
    assertThat(table.same(query)).hasSize(rows);
    Dataset<Row> found = Sql.spark().sql(table.onVortex(query));
    found.collectAsList();
    assertThat(metric(found, "zonesPruned")).isEqualTo(zonesSkipped);
  }
}

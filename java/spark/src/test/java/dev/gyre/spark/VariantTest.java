package dev.gyre.spark;

import static dev.gyre.spark.testing.Plans.explain;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.Rows;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Shredded variants, and paths into them, give what Spark makes of the variants themselves. */
class VariantTest extends SparkTest {
  /** Each path mostly holds one type. Some rows hold another, or lack it, or are no object. */
  private static final String ROWS =
      """
      SELECT id, CASE
        WHEN id % 41 = 0 THEN NULL
        WHEN id % 43 = 0 THEN parse_json(elt(1 + int(id % 3), 'null', '[1, {"n": 2}]', '"text"'))
        WHEN id % 47 = 0 THEN to_variant_object(named_struct(
          'n', timestamp_micros(id), 'price', float(id / 3), 'user', X'00ff', 'ok', DATE '1500-03-01'))
        ELSE parse_json(concat(
          '{"n": ', CASE id % 11 WHEN 0 THEN '"12"' WHEN 1 THEN 'null' WHEN 2 THEN '1.5'
            WHEN 3 THEN string(id * 4000000000) ELSE string(id - 100) END,
          ', "price": ', elt(1 + int(id % 5), id || '.5', '0.125', '3', '1e300', '-7.10'),
          ', "ok": ', id % 2 = 0, ', "a.b": "é', id % 3, '"',
          ', "tags": ', elt(1 + int(id % 4), '[]', '["x", 5]', '["y"]', '{"0": 1}'),
          CASE id % 7 WHEN 0 THEN '' WHEN 1 THEN ', "user": 9'
            ELSE concat(', "user": {"name": "u', id % 9, '", "k', id, '": [', id, ']}') END,
          IF(id % 100 = 1, ', "rare": {"n": 1}', ''), '}'))
      END AS v FROM range(0, 1500, 1, 1)""";

  private static final String GOLDEN_PATHS =
      System.getProperty("gyre.test.root") + "/fixtures/golden/variant-paths";

  @TempDir static Path tables;

  @BeforeAll
  static void writeTables() {
    Dataset<Row> rows = newSession().sql(ROWS);
    rows.write().format("vortex").save(tables.resolve("shredded").toString());
    rows.write()
        .format("vortex")
        .option("shred-variants", false)
        .save(tables.resolve("whole").toString());
  }

  @BeforeEach
  void nameTables() {
    // The optimiser must not merge the query into the making of the rows.
    sql(ROWS).localCheckpoint().createOrReplaceTempView("original");
    for (String name : List.of("shredded", "whole")) {
      reader().load(tables.resolve(name).toString()).createOrReplaceTempView(name);
    }
  }

  private void assertAgrees(String query, boolean readsPaths) {
    for (String table : List.of("shredded", "whole")) {
      Dataset<Row> actual = sql(query.replace("$t", table));
      assertSameRows(actual, sql(query.replace("$t", "original")));
      assertThat(explain(actual).contains("struct<value:variant")).isEqualTo(readsPaths);
    }
  }

  @Test
  void shreddingKeepsEveryValueInFewerBytes() {
    assertAgrees("SELECT id, to_json(v), schema_of_variant(v), v IS NULL FROM $t", false);
    assertThat(size("shredded")).isLessThan(size("whole"));
  }

  private static long size(String table) {
    return filesIn(tables.resolve(table).toString()).get(0).toFile().length();
  }

  @ParameterizedTest
  @ValueSource(strings = {"int", "bigint", "double", "string", "boolean", "timestamp", "variant"})
  void eachPathReadsAsEachType(String type) {
    String gets =
        Stream.of(
                "",
                ".n",
                ".price",
                ".ok",
                "[\"a.b\"]",
                ".tags",
                ".tags[0]",
                ".tags[1]",
                ".tags.0",
                ".user",
                ".user.name",
                ".user.k2[0]",
                ".rare.n",
                ".n.deeper",
                ".absent",
                "[1].n")
            .map(path -> "string(try_variant_get(v, '$%s', '%s'))".formatted(path, type))
            .collect(Collectors.joining(", "));
    String casts =
        "string(try_cast(v:n AS %1$s)), string(try_cast(v:price AS %1$s)), string(try_cast(v:ok AS %1$s)), string(try_cast(v:user.name AS %1$s))";
    assertAgrees("SELECT id, " + gets + ", " + casts.formatted(type) + " FROM $t", true);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM $t WHERE try_variant_get(v, '$.n', 'int') > 1000 AND id % 2 = 0",
        "SELECT v:user.name::string, sum(try_variant_get(v, '$.n', 'bigint')) FROM $t GROUP BY 1",
        "SELECT max(v:n::string), count(DISTINCT try_cast(v:n AS int)) FROM $t WHERE id > 7",
        "SELECT count_if(v IS NULL), sum(IF(id % 11 = 5, try_cast(v:n AS decimal(9, 1)), 0)) FROM $t",
        "SELECT v:user.name::string FROM $t ORDER BY try_variant_get(v, '$.n', 'int') DESC, id LIMIT 5",
        // No row on which this cast would fail reaches it.
        "SELECT sum(IF(id % 11 = 5 AND id % 47 > 0, variant_get(v, '$.n', 'int'), 0)) FROM $t"
      })
  void pathsAreReadUnderFiltersAndAggregates(String query) {
    assertAgrees(query, true);
  }

  /** Of four chunks, the third has a value of another type in each path, and the last a NaN. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          v:at::bigint BETWEEN 9000 AND 9010                        | 2
          v:at::int < 5 OR v:price::double > 8000.5                 | 1
          v:at::int < 5 OR v:at::double > 32000.5                   | 0
          NOT v:at::bigint > 10                                     | 2
          v:at::bigint = 7                                          | 2
          try_variant_get(v, '$.at', 'tinyint') = 7                 | 0
          v:user.name::string IN ('u2', 'u3')                       | 2
          v:user.name::string IS NULL                               | 2
          v:price::double > 9000                                    | 2
          v:price::double < 1 AND v:ok::boolean AND id > 0          | 1
          v:at::bigint < 0 OR id = 9000                             | 0
          v:absent::int IS NULL AND v:at::string = '9000'           | 0
          """)
  void filtersOnPathsSkipChunks(String condition, long chunksSkipped) {
    String rows =
        """
        SELECT id, CASE id
          WHEN 20000 THEN parse_json('{"at": "7", "price": "0.5", "ok": "true", "user": {"name": 2}}')
          WHEN 30000 THEN to_variant_object(named_struct('at', id, 'price', double('NaN'), 'ok', true))
          ELSE to_variant_object(named_struct('at', id, 'price', double(id) / 4, 'ok', id % 2 = 0,
            'user', named_struct('name', 'u' || id DIV 8192)))
        END AS v FROM range(0, 32768, 1, 1)""";
    String folder = tables.resolve("ordered").toString();
    sql(rows)
        .write()
        .format("vortex")
        .option("column.v.chunk-rows", 8192)
        .mode("ignore")
        .save(folder);
    List<String> expected = Rows.sorted(sql("SELECT id FROM (" + rows + ") WHERE " + condition));
    set("spark.sql.files.minPartitionNum", 1);
    for (String stored : List.of(folder, GOLDEN_PATHS)) {
      reader().load(stored).createOrReplaceTempView("ordered");
      Dataset<Row> ours = sql("SELECT id FROM ordered WHERE " + condition);
      assertThat(Rows.sorted(ours)).isEqualTo(expected);
      assertThat(Plans.metric(ours, "zonesPruned")).isEqualTo(chunksSkipped);
    }
  }

  @Test
  void aQueryThatAlsoNeedsTheWholeVariantGetsIt() {
    assertAgrees("SELECT to_json(v) FROM $t WHERE try_variant_get(v, '$.n', 'int') = 12", false);
  }

  @Test
  void aValueThatDoesNotFitFailsAsInSpark() {
    assertFails(
        () -> sql("SELECT variant_get(v, '$.n', 'int') FROM shredded WHERE id = 3").collectAsList(),
        "INVALID_VARIANT_CAST",
        "12000000000");
  }
}

package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.storage.StorageLevel;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Views, caches and tables over a folder that changes. Parquet shows that the rows are right. */
@ParameterizedClass
@ValueSource(strings = {"parquet", "vortex"})
class PathsTest extends SparkTest {
  @Parameter String format;

  @AfterEach
  void cleanUp() {
    spark.catalog().clearCache();
    sql("DROP TABLE IF EXISTS t");
  }

  private DataFrameWriter<Row> writing(int id) {
    return sql("SELECT %s AS id, %1$s AS p".formatted(id)).write().format(format).partitionBy("p");
  }

  private Dataset<Row> load() {
    return spark.read().format(format).load(path("t"));
  }

  /** Adds a partition as another program would, so that Spark does not hear of it. */
  private void addUnseen(int id) throws IOException {
    writing(id).save(path("other" + id));
    Files.move(Path.of(path("other" + id), "p=" + id), Path.of(path("t"), "p=" + id));
  }

  @ParameterizedTest
  @ValueSource(strings = {"load", "using", "cached"})
  void refreshingAViewFindsAppendsAndOverwrites(String kind) throws IOException {
    writing(1).save(path("t"));
    if (kind.equals("using")) {
      sql("CREATE TEMP VIEW v USING %s OPTIONS (path '%s')".formatted(format, path("t")));
    } else {
      load().where("id > 0").createOrReplaceTempView("v");
    }
    if (kind.equals("cached")) {
      sql("CACHE TABLE v");
    }
    assertRows(spark.table("v"), "(1, 1)");
    addUnseen(2);
    sql("REFRESH TABLE v");
    assertRows(spark.table("v"), "(1, 1)", "(2, 2)");
    writing(3).mode("overwrite").save(path("t"));
    sql("REFRESH TABLE v");
    assertRows(sql("SELECT count(*), max(id) FROM v"), "(1, 3)");
  }

  @Test
  void aCacheIsSharedByReadsOfItsPathAndRefreshedWithIt() throws IOException {
    writing(1).save(path("t"));
    Dataset<Row> cached = load().cache();
    assertThat(cached.count()).isEqualTo(1);
    assertThat(spark.read().format(format).load(path("t/")).storageLevel())
        .isNotEqualTo(StorageLevel.NONE());
    addUnseen(2);
    assertThat(load().count()).isEqualTo(1);
    spark.catalog().refreshByPath(path("t"));
    assertThat(cached.count()).isEqualTo(2);
    writing(3).mode("append").save(path("t"));
    assertRows(cached.select("id"), "(1)", "(2)", "(3)");
  }

  @Test
  void aViewSeesWhatIsInsertedThroughIt() {
    writing(1).save(path("t"));
    load().createOrReplaceTempView("v");
    sql("INSERT INTO v VALUES (2, 2)");
    assertRows(spark.table("v"), "(1, 1)", "(2, 2)");
    sql("INSERT OVERWRITE v VALUES (3, 3)");
    assertRows(spark.table("v"), "(3, 3)");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPartitionedTableWithNoFilesHasNoRows(boolean managePartitions) {
    set("spark.sql.hive.manageFilesourcePartitions", managePartitions);
    sql("CREATE TABLE t (id INT, p STRING, q INT) USING " + format + " PARTITIONED BY (p, q)");
    assertRows(sql("SELECT * FROM t"));
    assertRows(sql("SELECT q, _metadata.file_name FROM t WHERE p = 'a' AND id > 0"));
    assertRows(sql("SELECT count(*), max(q), min(id) FROM t WHERE p > ''"), "(0, null, null)");
    assertRows(sql("SELECT p, count(*) FROM t GROUP BY p"));
  }
}

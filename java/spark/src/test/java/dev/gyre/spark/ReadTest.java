package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What only files have: folders, splits, metadata and damage. Through both V2 and V1. */
@ParameterizedClass
@ValueSource(strings = {"parquet", "parquet,vortex"})
class ReadTest extends SparkTest {
  @Parameter String v1Sources;

  @BeforeEach
  void chooseApi() {
    set("spark.sql.sources.useV1SourceList", v1Sources);
  }

  @Test
  void filesFoldersAndGlobs() {
    spark
        .range(6)
        .selectExpr("id", "id % 3 AS p")
        .write()
        .format("vortex")
        .partitionBy("p")
        .save(path("t"));
    assertRows(reader().load(path("t")).where("(p = 1 AND id > 1) OR id = 0"), "(0, 0)", "(4, 1)");
    assertRows(reader().load(path("t/p=[01]/*.vortex")), "(0)", "(1)", "(3)", "(4)");
    assertRows(reader().option("basePath", path("t")).load(path("t/p=2")), "(2, 2)", "(5, 2)");
    assertRows(reader().load(filesIn(path("t")).get(0).toString()), "(0)");
    assertThat(reader().load(path("t")).inputFiles()).hasSameSizeAs(filesIn(path("t")));
  }

  @Test
  void partitionValuesAreThoseOfParquet() {
    Dataset<Row> rows =
        sql(
            """
            SELECT 1 AS x, p, DATE'2020-01-02' AS day, 1.5 AS amount
            FROM VALUES ('a b'), ('a+b'), ('a%20b'), ('a/b'), (''), (NULL) t(p)""");
    Function<String, List<Path>> folders =
        format -> {
          rows.write().format(format).partitionBy("p", "day", "amount").save(path(format));
          Path root = Path.of(path(format));
          return filesIn(path(format)).stream().map(f -> root.relativize(f.getParent())).toList();
        };
    assertThat(folders.apply("vortex")).isEqualTo(folders.apply("parquet"));
    String schema = "amount DECIMAL(20, 1), x INT, p STRING, day DATE";
    assertSameRows(reader().load(path("vortex")), spark.read().parquet(path("parquet")));
    assertSameRows(
        reader().schema(schema).load(path("vortex")).where("p LIKE 'a_b' OR p IS NULL"),
        spark.read().schema(schema).parquet(path("parquet")).where("p LIKE 'a_b' OR p IS NULL"));
  }

  @Test
  void repeatedStringsFollowTheirDictionaryAcrossBatchesAndFiles() {
    // Each 1,000 rows have 100 strings of their own, and the last rows have no string twice.
    String text =
        "if(id % 7 = 0, NULL, md5(string(if(id > 500000, id, id DIV 1000 * 100 + hash(id) % 50))))";
    String few = "md5(string(id DIV 140000 * 10 + hash(id) % 5))";
    spark
        .range(0, 560_000, 1, 4)
        .selectExpr("id", text + " AS text", few + " AS few")
        .write()
        .format("vortex")
        .save(path("t"));
    assertRows(
        reader()
            .load(path("t"))
            .selectExpr("count_if(text <=> " + text + ")", "count_if(few = " + few + ")"),
        "(560000, 560000)");
  }

  @Test
  void anySplitSizeGivesEachRowOnce() {
    String folder = write(spark.range(10_000).selectExpr("id", "hash(id) % 100 AS noise"));
    long size = filesIn(folder).get(0).toFile().length();
    for (long split : new long[] {1024, size / 2, size - 1, size}) {
      set("spark.sql.files.maxPartitionBytes", split);
      Dataset<Row> rows = reader().load(folder);
      assertRows(rows.selectExpr("count(DISTINCT id)", "sum(id)"), "(10000, 49995000)");
      assertThat(rows.count()).isEqualTo(10_000);
    }
  }

  @Test
  void metadataDescribesTheFileAndTheRow() {
    String folder = write(spark.range(100_000).selectExpr("id", "hash(id) AS noise"));
    Path file = filesIn(folder).get(0);
    set("spark.sql.files.maxPartitionBytes", file.toFile().length() / 3);
    Dataset<Row> rows = reader().load(folder);
    assertRows(
        rows.where("id BETWEEN 69999 AND 70001 AND _metadata.row_index != 70000")
            .select("id", "_metadata.row_index"),
        "(69999, 69999)",
        "(70001, 70001)");
    assertRows(
        rows.where("(_metadata.row_index = 5 AND id < 9) OR id = 0").select("id"), "(0)", "(5)");
    Row metadata = rows.where("id = 0").select("_metadata").first().getStruct(0);
    assertThat(metadata.<String>getAs("file_name")).isEqualTo(file.getFileName().toString());
    assertThat(metadata.<Long>getAs("file_size")).isEqualTo(file.toFile().length());
    assertThat(rows.selectExpr("input_file_name()").first().getString(0)).endsWith(file.toString());

    spark.range(1).write().parquet(path("parquet"));
    assertThat(rows.select("_metadata").schema().catalogString())
        .isEqualTo(
            spark.read().parquet(path("parquet")).select("_metadata").schema().catalogString());
  }

  @Test
  void aDataColumnMayBeNamedLikeTheMetadata() {
    Dataset<Row> rows = roundTrip(sql("SELECT 'mine' AS _metadata"));
    assertRows(
        rows.select(rows.col("_metadata"), rows.metadataColumn("_metadata").getField("row_index")),
        "('mine', 0)");
  }

  @Test
  void corruptFilesFailOrAreSkipped() throws IOException {
    String folder = write(spark.range(3).toDF());
    byte[] whole = Files.readAllBytes(filesIn(folder).get(0));
    Files.writeString(Path.of(folder, "a-text.vortex"), "id\n1\n");
    Files.write(Path.of(folder, "b-cut.vortex"), Arrays.copyOf(whole, whole.length - 3));
    Files.createFile(Path.of(folder, "a-empty.vortex"));

    assertFails(() -> reader().load(folder), "a-text.vortex", "CorruptFileException");
    assertFails(() -> reader().schema("id LONG").load(folder).count(), "FAILED_READ_FILE");
    for (boolean merge : new boolean[] {false, true}) {
      Dataset<Row> rows =
          reader().option("ignoreCorruptFiles", true).option("mergeSchema", merge).load(folder);
      assertRows(rows, "(0)", "(1)", "(2)");
      assertThat(rows.count()).isEqualTo(3);
    }
  }

  @Test
  void hadoopsChecksumsGuardAFileThatHasNoneOfItsOwn() throws IOException {
    Path original =
        Path.of(
            System.getProperty("gyre.test.root"), "fixtures/corpus/encodings/for_v2_sliced.vortex");
    byte[] content = Files.readAllBytes(original);
    Path copy = directory.resolve("copy.vortex");
    try (OutputStream checked =
        FileSystem.getLocal(new Configuration())
            .create(new org.apache.hadoop.fs.Path(copy.toUri()))) {
      checked.write(content);
    }
    assertSameRows(reader().load(copy.toString()), reader().load(original.toString()));
    content[100] ^= 1;
    Files.write(copy, content);
    assertFails(() -> reader().load(copy.toString()).collectAsList(), "ChecksumException");
  }

  @Test
  void aSoundFileIsNeverSkippedForLackOfMemory() {
    String folder = write(spark.range(100_000).selectExpr("md5(string(id))"));
    Dataset<Row> rows =
        reader()
            .option("ignoreCorruptFiles", true)
            .option("memory-budget-bytes", "1k")
            .load(folder);
    assertFails(rows::collectAsList, "MemoryBudgetException");
  }

  @Test
  void missingFilesFailOrAreSkipped() throws IOException {
    String kept = write(spark.range(1).toDF());
    String lost = write(spark.range(5, 6).toDF());
    Dataset<Row> strict = reader().load(kept, lost);
    Dataset<Row> lenient = reader().option("ignoreMissingFiles", true).load(kept, lost);
    Files.delete(filesIn(lost).get(0));
    assertFails(strict::collectAsList, "FILE_NOT_EXIST");
    assertRows(lenient, "(0)");
  }

  @Test
  void anEmptyResultKeepsItsSchema() {
    Dataset<Row> rows = roundTrip(spark.range(5).where("id < 0").toDF());
    assertThat(rows.columns()).containsExactly("id");
    assertRows(rows.selectExpr("count(*)", "min(id)"), "(0, null)");
  }

  @Test
  void rowsAreRightWithoutCodeGeneration() {
    set("spark.sql.codegen.wholeStage", false);
    Dataset<Row> rows = spark.range(50).selectExpr("id", "array(string(id)) AS a", "id % 2 AS p");
    rows.write().format("vortex").partitionBy("p").save(path("t"));
    assertThat(Rows.inOrder(reader().load(path("t")).orderBy("id"))).isEqualTo(Rows.inOrder(rows));
  }

  @Test
  void aBadOptionNamesItsChoices() {
    String folder = write(spark.range(1).toDF());
    assertFails(
        () -> reader().option("mergeSchema", "yes").load(folder), "'mergeSchema'", "true or false");
    assertFails(
        () -> reader().option("batch-rows", 0).load(folder).collectAsList(), "'batch-rows'");
  }
}

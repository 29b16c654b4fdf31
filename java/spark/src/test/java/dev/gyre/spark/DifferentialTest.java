package dev.gyre.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.RandomTable;
import dev.gyre.spark.testing.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StringType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random queries must give the same rows on Vortex, on Parquet and in memory. */
class DifferentialTest extends SparkTest {
  private Dataset<Row> memory;
  private Dataset<Row> parquet;
  private Dataset<Row> vortex;

  /** Each of the settings below, on and off. */
  static IntStream seeds() {
    return IntStream.of(1, 3, 4);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomQueriesAgree(int seed) {
    set("spark.sql.ansi.enabled", seed % 2 == 0);
    set("spark.sql.adaptive.enabled", seed / 2 % 2 == 0);
    set("spark.sql.sources.useV1SourceList", seed % 5 == 4 ? "parquet,vortex" : "parquet");
    // Parquet's own pruning loses NaNs and negative zeros.
    set("spark.sql.parquet.filterPushdown", false);
    boolean manyZones = seed % 3 == 0;
    RandomTable table =
        new RandomTable(
            seed, manyZones ? 20_000 : 1_500, manyZones ? 1 : 3, RandomTable.SPARK_TYPES);
    memory = spark.createDataFrame(table.rows, table.schema);
    memory.coalesce(1).write().parquet(path("parquet"));
    parquet = spark.read().parquet(path("parquet"));
    parquet
        .write()
        .format("vortex")
        .option("compact", seed % 4 == 3)
        .partitionBy(RandomTable.PARTITION)
        .save(path("vortex"));
    vortex =
        reader().option("batch-rows", table.pick(List.of(100, 1024, 8192))).load(path("vortex"));

    assertThat(vortex.schema()).isEqualTo(parquet.schema());
    check("all rows", rows -> rows);
    long fileBytes = filesIn(path("vortex")).get(0).toFile().length();
    for (int i = 0; i < 6; i++) {
      set("spark.sql.files.maxPartitionBytes", fileBytes / table.pick(List.of(1, 2, 5)) + 1);
      Column filter = table.filter(2);
      Column shown = col(table.pick(table.leaves).path());
      String whole = table.pick(List.of(table.schema.names()));
      check(filter.toString(), rows -> rows.where(filter).select(col("id"), shown, col(whole)));
    }

    Column filter = table.filter(1);
    Column key = col(table.pick(table.leaves).path());
    Column order =
        table.pick(List.of(key.asc(), key.desc(), key.asc_nulls_last(), key.desc_nulls_first()));
    int count = table.pick(List.of(1, 10, 500));
    check(
        filter + " by " + order,
        rows -> rows.where(filter).orderBy(order, col("id")).limit(count).select("id"));

    List<Column> extremes = new ArrayList<>();
    for (RandomTable.Leaf leaf : table.leaves) {
      // Where several values are equal, any of them is a right answer.
      boolean collated = leaf.type() instanceof StringType text && !text.supportsBinaryEquality();
      boolean real = leaf.type().simpleString().matches("float|double");
      if (!leaf.path().contains(".") && !collated) {
        for (Column extreme : List.of(min(leaf.path()), max(leaf.path()))) {
          extremes.add(real ? extreme.plus(0.0) : extreme);
        }
        extremes.add(count(leaf.path()));
      }
    }
    check("aggregates", rows -> rows.agg(count("*"), extremes.toArray(Column[]::new)));
  }

  static IntStream moreSeeds() {
    return IntStream.concat(IntStream.range(0, 12), IntStream.range(1000, 1024));
  }

  @ParameterizedTest
  @MethodSource("moreSeeds")
  @Tag("soak")
  void moreRandomQueriesAgree(int seed) {
    randomQueriesAgree(seed);
  }

  private void check(String description, UnaryOperator<Dataset<Row>> query) {
    List<String> expected = Rows.sorted(query.apply(memory));
    Rows.assertSame("Parquet: " + description, Rows.sorted(query.apply(parquet)), expected);
    Rows.assertSame("Vortex: " + description, Rows.sorted(query.apply(vortex)), expected);
  }
}

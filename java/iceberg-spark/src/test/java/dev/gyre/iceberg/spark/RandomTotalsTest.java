package dev.gyre.iceberg.spark;

import dev.gyre.spark.testing.RandomTable;
import dev.gyre.spark.testing.RandomTotals;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random aggregates of tables with deleted rows must give Parquet's answers and errors. */
class RandomTotalsTest {
  private static final int ROWS = 10_000;

  /** Each kind of delete, and ANSI mode and adaptive execution on and off. */
  static IntStream seeds() {
    return IntStream.range(0, 3);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomTotalsAgree(int seed) {
    compareUnderSettings(seed, 12);
  }

  private static void compareUnderSettings(int seed, int queries) {
    Sql.with(
        Map.of(
            "spark.sql.ansi.enabled", String.valueOf(seed % 2 == 0),
            "spark.sql.adaptive.enabled", String.valueOf(seed / 2 % 2 == 0),
            "spark.sql.session.timeZone", RandomTotals.ZONES.get(seed % RandomTotals.ZONES.size()),
            "spark.sql.datetime.java8API.enabled", "true"),
        () -> compare(seed, queries));
  }

  static IntStream moreSeeds() {
    return IntStream.concat(IntStream.range(3, 6), IntStream.range(1000, 1030));
  }

  @ParameterizedTest
  @MethodSource("moreSeeds")
  @Tag("soak")
  void moreRandomTotalsAgree(int seed) {
    compareUnderSettings(seed, 24);
  }

  private static void compare(int seed, int queries) {
    RandomTable table =
        new RandomTable(seed, ROWS, 1, RandomTotals.TYPES).withoutBinaryNullsInFilters();
    Deletes deletes = List.of(Deletes.values()).get(seed % 3);
    // Iceberg's own pruning loses NaNs and negative zeros.
    Twins twins =
        Twins.create(
            "(" + table.schema.toDDL() + ")",
            deletes.properties("write.metadata.metrics.default=none"));
    Sql.spark().createDataFrame(table.rows, table.schema).createOrReplaceTempView("random");
    // One file keeps the rows in one order, on which the first error depends.
    twins.run("INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM random");
    int step = table.pick(List.of(7, 50, 4000));
    deletes.apply(twins, IntStream.iterate(0, id -> id < ROWS, id -> id + step).boxed().toList());
    new RandomTotals(table)
        .compare(
            Sql.spark().table(twins.vortex()),
            Sql.spark().table(twins.parquet()).localCheckpoint(),
            queries);
  }
}

package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.map_values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.RandomTable;
import dev.gyre.spark.testing.Rows;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random queries in Comet on Vortex must give what plain Spark gives on Parquet. */
class DifferentialTest {
  private Dataset<Row> parquet;
  private Dataset<Row> vortex;
  private int queries;
  private int fed;

  /** An Iceberg table with adaptive execution, and plain files without. */
  static IntStream seeds() {
    return IntStream.of(0, 3);
  }

  static IntStream moreSeeds() {
    return IntStream.concat(seeds(), IntStream.range(1000, 1024));
  }

  @ParameterizedTest
  @MethodSource("moreSeeds")
  @Tag("soak")
  void moreRandomQueriesAgree(int seed) {
    compare(seed, 10_000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomQueriesAgree(int seed) {
    compare(seed, 1_500);
  }

  private void compare(int seed, int rowCount) {
    boolean iceberg = seed % 2 == 0;
    List<String> types =
        (iceberg ? RandomTable.ICEBERG_TYPES : RandomTable.SPARK_TYPES)
            .stream().filter(type -> !type.matches("INTERVAL.*|.*LCASE")).toList();
    RandomTable table = new RandomTable(seed, rowCount, 2, types);
    String source = Sessions.files(PLAIN.createDataFrame(table.rows, table.schema), "parquet");
    parquet = PLAIN.sql("FROM " + source);
    String stored;
    if (iceberg) {
      stored = Sessions.table(parquet, "vortex");
      String deleted = "id % " + table.pick(List.of(3, 50, 4000)) + " = 0";
      PLAIN.sql("DELETE FROM " + stored + " WHERE " + deleted);
      parquet = parquet.where("NOT " + deleted);
    } else {
      stored = Sessions.files(parquet, "vortex", RandomTable.PARTITION);
    }
    vortex = Sessions.withComet(seed / 2 % 2 == 0).sql("FROM " + stored);

    check("all rows", rows -> rows.where("id % 7 != 1"));
    check("all rows, shuffled", rows -> rows.repartition(col("id")));
    for (int i = 0; i < 3; i++) {
      Column filter = table.filter(2);
      Column shown = col(table.pick(table.leaves).path());
      check(filter.toString(), rows -> rows.where(filter).select(col("id").plus(1), shown));
    }
    for (StructField field : table.schema.fields()) {
      Column whole = col(field.name());
      if (field.dataType() instanceof ArrayType || field.dataType() instanceof MapType) {
        Column items = field.dataType() instanceof MapType ? map_values(whole) : whole;
        check("items of " + field, rows -> rows.select(col("id"), explode(items)));
      } else if (field.dataType() instanceof StructType) {
        check(
            "fields of " + field, rows -> rows.select(whole, whole.getField("a"), whole.isNull()));
      }
    }

    Column key = col(table.pick(table.leaves).path());
    check("count of " + key, rows -> rows.groupBy(col("id").mod(5)).agg(count(key)));
    Column order = table.pick(List.of(key.asc(), key.desc(), key.asc_nulls_last()));
    int count = table.pick(List.of(1, 10, 500));
    check("top by " + order, rows -> rows.orderBy(order, col("id")).limit(count).select("id"));
    String kind = table.pick(List.of("inner", "left_semi", "left_anti"));
    check(
        kind + " join on " + key,
        rows -> {
          Dataset<Row> keys =
              rows.where(col("id").isin(1, rowCount / 2 + 2)).select(key.as("wanted"));
          return rows.join(broadcast(keys), key.equalTo(col("wanted")), kind).select("id");
        });
    // The others need no scan, or have an operator that Comet lacks.
    assertThat(fed).isGreaterThan(queries * 2 / 3);
  }

  private void check(String description, UnaryOperator<Dataset<Row>> query) {
    Dataset<Row> ours = query.apply(vortex);
    Rows.assertSame(description, Rows.sorted(ours), Rows.sorted(query.apply(parquet)));
    queries++;
    fed += Sessions.fedScans(ours).isEmpty() ? 0 : 1;
  }
}

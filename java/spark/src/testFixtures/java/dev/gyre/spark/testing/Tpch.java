package dev.gyre.spark.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** TPC-H's tables, from Trino's generator, and its queries, from Spark's test jar. */
public final class Tpch {
  /** Large enough that every query has an answer that is not empty. */
  private static final double SCALE = 0.02;

  private Tpch() {}

  public static List<String> tableNames() {
    return TpchTable.getTables().stream().map(TpchTable::getTableName).toList();
  }

  public static Dataset<Row> table(SparkSession spark, String name) {
    return generate(spark, TpchTable.getTable(name));
  }

  public static String query(int number) throws IOException {
    try (InputStream sql = Tpch.class.getResourceAsStream("/tpch/q" + number + ".sql")) {
      return new String(sql.readAllBytes(), UTF_8);
    }
  }

  private static <E extends TpchEntity> Dataset<Row> generate(
      SparkSession spark, TpchTable<E> table) {
    StructType schema = new StructType();
    for (TpchColumn<E> column : table.getColumns()) {
      String type =
          switch (column.getType().getBase()) {
            case IDENTIFIER -> "BIGINT";
            case INTEGER -> "INT";
            case DATE -> "DATE";
            case DOUBLE -> "DECIMAL(15, 2)";
            case VARCHAR -> "STRING";
          };
      schema = schema.add(column.getColumnName(), type);
    }
    // Rows that came from the driver would be part of every plan, and of its tasks.
    JavaRDD<Row> rows =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(List.of(table.getTableName()), 1)
            .flatMap(name -> rows(TpchTable.getTable(name)));
    return spark.createDataFrame(rows, schema);
  }

  private static <E extends TpchEntity> Iterator<Row> rows(TpchTable<E> table) {
    return StreamSupport.stream(table.createGenerator(SCALE, 1, 1).spliterator(), false)
        .map(e -> RowFactory.create(table.getColumns().stream().map(c -> value(c, e)).toArray()))
        .iterator();
  }

  private static <E extends TpchEntity> Object value(TpchColumn<E> column, E entity) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> column.getIdentifier(entity);
      case INTEGER -> column.getInteger(entity);
      case DATE -> LocalDate.ofEpochDay(column.getDate(entity));
      case DOUBLE -> BigDecimal.valueOf(Math.round(column.getDouble(entity) * 100), 2);
      case VARCHAR -> column.getString(entity);
    };
  }
}

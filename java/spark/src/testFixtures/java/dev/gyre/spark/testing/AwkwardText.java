package dev.gyre.spark.testing;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A table whose names and values are text that some layer might take for syntax. */
public final class AwkwardText {
  public static final List<String> TEXTS =
      List.of("a.b", "it's \"so\"", "`tick`", "tick", "c:\\n%_", "\u001b[31m\r\n", " é😀 007");

  private AwkwardText() {}

  /**
   * Each text names a column and a field of the struct {@code s}, and is a value in all of them.
   */
  public static Dataset<Row> table(SparkSession spark) {
    StructType texts = new StructType();
    for (String name : TEXTS) {
      texts = texts.add(name, "string");
    }
    List<Row> rows = new ArrayList<>();
    for (int id = 0; id < TEXTS.size(); id++) {
      List<Object> values = new ArrayList<>(rotated(id));
      values.addAll(List.of(RowFactory.create(rotated(id + 1).toArray()), id));
      rows.add(RowFactory.create(values.toArray()));
    }
    return spark.createDataFrame(rows, texts.add("s", texts).add("id", "int")).coalesce(1);
  }

  private static List<String> rotated(int by) {
    return IntStream.range(0, TEXTS.size())
        .mapToObj(i -> TEXTS.get((i + by) % TEXTS.size()))
        .toList();
  }

  /** Filters each column and each field for its own name, which two rows have between them. */
  public static Dataset<Row> searches(Dataset<Row> table) {
    return TEXTS.stream()
        .map(
            text -> {
              Column column = col("`" + text.replace("`", "``") + "`");
              Column field = col("s").getField(text);
              return table
                  .where(column.equalTo(text).or(field.startsWith(text)))
                  .select(lit(text), col("id"), column, field);
            })
        .reduce(Dataset::union)
        .orElseThrow();
  }
}

package dev.gyre.spark.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import scala.Tuple2;
import scala.collection.Iterable;

/** Results as text that is equal only for equal values, which {@link Row#equals} is not. */
public final class Rows {
  private Rows() {}

  public static List<String> inOrder(Dataset<Row> query) {
    return query.collectAsList().stream().map(Rows::text).toList();
  }

  public static List<String> sorted(Dataset<Row> query) {
    return inOrder(query).stream().sorted().toList();
  }

  /** Reports the first difference rather than thousands of rows. */
  public static void assertSame(String description, List<String> actual, List<String> expected) {
    for (int i = 0; i < Math.min(actual.size(), expected.size()); i++) {
      assertThat(actual.get(i)).as(description).isEqualTo(expected.get(i));
    }
    assertThat(actual.size()).as(description).isEqualTo(expected.size());
  }

  static String text(Object value) {
    if (value instanceof Row row) {
      return IntStream.range(0, row.size())
          .mapToObj(i -> text(row.get(i)))
          .collect(joining(", ", "(", ")"));
    } else if (value instanceof Tuple2<?, ?> entry) {
      return text(entry._1()) + ": " + text(entry._2());
    } else if (value instanceof Iterable<?> items) {
      // Scala 2.12 and 2.13 have no converter in common.
      var texts = Stream.generate(items.iterator()::next).limit(items.size()).map(Rows::text);
      return (items instanceof scala.collection.Map ? texts.sorted() : texts)
          .collect(joining(", ", "[", "]"));
    } else if (value instanceof byte[] bytes) {
      return "X'" + HexFormat.of().formatHex(bytes) + "'";
    }
    return value instanceof String string ? "'" + string + "'" : String.valueOf(value);
  }
}

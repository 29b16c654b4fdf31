package dev.gyre.spark.testing;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.gyre.spark.testing.RandomTable.Leaf;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.NumericType;

/** Random aggregate queries on a {@link RandomTable}, whose answers and errors must be Spark's. */
public final class RandomTotals {
  /** Every table gets seven or more of these in turn, and so has numbers of several kinds. */
  public static final List<String> TYPES =
      List.of(
          "INT",
          "DECIMAL(7, 2)",
          "STRING",
          "DOUBLE",
          "BIGINT",
          "DATE",
          "DECIMAL(18, 5)",
          "FLOAT",
          "TIMESTAMP",
          "DECIMAL(38, 10)",
          "BOOLEAN",
          "DECIMAL(15, 2)",
          "BINARY",
          "TIMESTAMP_NTZ");

  /** With whole, half and quarter hours, and with clocks that change at midnight. */
  public static final List<String> ZONES =
      List.of("UTC", "America/Sao_Paulo", "Asia/Kathmandu", "Australia/Lord_Howe", "-03:30");

  private final RandomTable table;
  private int queries;
  private final List<String> unpushed = new ArrayList<>();

  public RandomTotals(RandomTable table) {
    this.table = table;
  }

  /** Compares some queries, most of which must have their totals computed in the scan. */
  public void compare(Dataset<Row> vortex, Dataset<Row> oracle, int count) {
    for (int i = 0; i < count; i++) {
      Column filter = chance(2) ? lit(true) : chance(3) ? function() : table.filter(1);
      List<Column> keys = several(List.of(0, 1, 1, 2, 3), this::key, "key");
      List<Column> measures = several(List.of(0, 1, 2, 2, 3), this::measure, "measure");
      Column[] grouping = keys.toArray(Column[]::new);
      UnaryOperator<Dataset<Row>> query =
          measures.isEmpty() && !keys.isEmpty()
              ? rows -> rows.where(filter).select(grouping).distinct()
              : rows ->
                  rows.where(filter)
                      .groupBy(grouping)
                      .agg(count("*"), measures.toArray(Column[]::new));
      String description = measures + " where " + filter + " by " + keys;
      check(description, query.apply(vortex), query.apply(oracle), keys.size());
    }
    assertThat(unpushed).hasSizeLessThan(queries / 2);
  }

  private void check(String description, Dataset<Row> ours, Dataset<Row> theirs, int keys) {
    Outcome expected = Outcome.of(theirs, keys);
    Outcome actual = Outcome.of(ours, keys);
    String plan = Plans.explain(ours);
    if (plan.contains("Reader: Gyre")) {
      queries++;
      // EXPLAIN leaves out an empty list, such as the functions of a DISTINCT.
      if (!plan.contains("PushedAggregation") && !plan.contains("PushedGroupBy")) {
        unpushed.add(description);
      }
    }

    assertThat(actual.error()).as(description).isEqualTo(expected.error());
    assertThat(actual.rows().size()).as(description).isEqualTo(expected.rows().size());
    for (int i = 0; i < expected.rows().size(); i++) {
      Row row = actual.rows().get(i);
      for (int column = 0; column < row.size(); column++) {
        Object wanted = expected.rows().get(i).get(column);
        // A sum of floats depends on the order of its terms.
        if (column >= keys
            && wanted instanceof Double number
            && Double.isFinite(number)
            && !row.isNullAt(column)) {
          assertThat(row.getDouble(column))
              .as(description)
              .isCloseTo(number, withinPercentage(1e-7));
        } else if (!Rows.text(row.get(column)).equals(Rows.text(wanted))) {
          assertThat(Rows.text(row)).as(description).isEqualTo(Rows.text(expected.rows().get(i)));
        }
      }
    }
  }

  /** The rows in the order of their keys, or the condition of Spark's error. */
  private record Outcome(List<Row> rows, String error) {
    static Outcome of(Dataset<Row> query, int keys) {
      try {
        List<Row> rows = new ArrayList<>(query.collectAsList());
        rows.sort(Comparator.comparing(row -> Rows.text(first(keys, row))));
        return new Outcome(rows, "");
      } catch (RuntimeException e) {
        if (e instanceof SparkThrowable failure && e instanceof ArithmeticException) {
          return new Outcome(List.of(), failure.getCondition());
        }
        throw e;
      }
    }

    private static Row first(int count, Row row) {
      return RowFactory.create(IntStream.range(0, count).mapToObj(row::get).toArray());
    }
  }

  private List<Column> several(List<Integer> counts, Supplier<Column> each, String name) {
    return IntStream.range(0, table.pick(counts)).mapToObj(i -> each.get().as(name + i)).toList();
  }

  private boolean chance(int outOf) {
    return table.pick(IntStream.range(0, outOf).boxed().toList()) == 0;
  }

  private Leaf leaf(Predicate<Leaf> wanted) {
    List<Leaf> some = table.leaves.stream().filter(wanted).toList();
    return table.pick(some.isEmpty() ? table.leaves : some);
  }

  private Column key() {
    Leaf leaf = table.pick(table.leaves);
    return chance(6) ? number(1) : chance(2) ? col(leaf.path()) : functionOf(leaf);
  }

  /** A condition that has no native form. */
  private Column function() {
    Leaf leaf = leaf(each -> each.type().simpleString().matches("string|date"));
    return functions.hash(functionOf(leaf)).mod(3).equalTo(0);
  }

  private Column functionOf(Leaf leaf) {
    String forms =
        switch (leaf.type().simpleString()) {
          case "date" ->
              "year(#);quarter(#);month(#);day(#);dayofweek(#);weekday(#);weekofyear(#);trunc(#, 'MM')";
          case "timestamp", "timestamp_ntz" ->
              "date(#);year(#);hour(#);minute(#);date_trunc('day', #);date_trunc('HOUR', #)";
          case "string" -> "upper(#);length(#);coalesce(#, 'none');if(# < 'b', 'low', #)";
          case "int", "bigint" -> "# % 7;# > 0;pmod(#, 5)";
          default -> "# IS NULL;#";
        };
    return expr(table.pick(List.of(forms.split(";"))).replace("#", leaf.path()));
  }

  private Column measure() {
    Leaf any = table.pick(table.leaves);
    Column value = chance(2) ? col(any.path()) : number(1);
    // Either of the two zeros is a right least or greatest value.
    UnaryOperator<Column> plain =
        extreme -> any.type().simpleString().equals("float") ? extreme.plus(0.0) : extreme;
    return switch (table.pick(IntStream.range(0, 10).boxed().toList())) {
      case 0 -> count(value);
      case 1 -> functions.count_if(condition(1));
      case 2 -> plain.apply(functions.min(col(any.path())));
      case 3 -> plain.apply(functions.max(col(any.path())));
      case 4 -> functions.max(number(2)).plus(0.0);
      case 5 -> functions.avg(number(1));
      case 6 -> {
        String path = leaf(each -> each.type() instanceof NumericType).path();
        yield expr("sum(%s) FILTER (WHERE %s IS NOT NULL AND id > 99)".formatted(path, any.path()));
      }
      default -> functions.sum(number(2));
    };
  }

  private Column condition(int depth) {
    return switch (table.pick(List.of(0, 0, 0, 1, 2, 3, 4))) {
      case 1 -> number(depth).gt(number(0));
      case 2 -> number(depth).leq(number(0)).or(table.filter(0));
      case 3 -> functions.not(table.filter(0).and(number(depth).isin(0, 1, null)));
      case 4 -> number(depth).isNull();
      default -> table.filter(depth);
    };
  }

  private Column number(int depth) {
    if (depth == 0) {
      return chance(5)
          ? expr(table.pick(List.of("1", "-3L", "0.25", "1.5D", "0")))
          : col(leaf(each -> each.type() instanceof NumericType).path());
    }
    Column left = number(depth - 1);
    return switch (table.pick(IntStream.range(0, 11).boxed().toList())) {
      case 0 -> left.plus(number(0));
      case 1 -> number(0).minus(left);
      case 2, 3 -> left.multiply(number(0));
      case 4 -> left.cast("double").divide(number(0));
      case 5 -> when(condition(depth - 1), left).otherwise(number(0));
      case 6 -> when(table.filter(0), left).when(table.filter(0), functions.negate(number(0)));
      case 7 -> coalesce(left, number(0));
      case 8 -> left.cast(table.pick(List.of("double", "decimal(30, 1)", "decimal(38, 12)")));
      default -> left;
    };
  }
}

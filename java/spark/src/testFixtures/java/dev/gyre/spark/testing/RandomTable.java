package dev.gyre.spark.testing;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.isnan;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;

/** A random schema, rows for it, and filters whose literals are among its values or near them. */
public final class RandomTable {
  public static final List<String> SPARK_TYPES =
      List.of(
          "BOOLEAN",
          "TINYINT",
          "SMALLINT",
          "INT",
          "BIGINT",
          "FLOAT",
          "DOUBLE",
          "DECIMAL(7, 2)",
          "DECIMAL(18, 5)",
          "DECIMAL(19, 0)",
          "DECIMAL(38, 10)",
          "DECIMAL(38, 30)",
          "STRING",
          "STRING",
          "STRING COLLATE UTF8_LCASE",
          "BINARY",
          "DATE",
          "TIMESTAMP",
          "TIMESTAMP_NTZ",
          "INTERVAL YEAR TO MONTH",
          "INTERVAL DAY TO SECOND");
  public static final List<String> ICEBERG_TYPES =
      SPARK_TYPES.stream()
          .filter(type -> !type.matches("(TINY|SMALL|INTERVAL).*|.*LCASE"))
          .toList();
  private static final List<String> PIECES =
      List.of("", "a", "A", "b", "ab", "%", "_", "\\", " ", "\n", "é", "列", "🦀", "x".repeat(70));
  private static final List<Double> SPECIAL_FLOATS =
      List.of(Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

  /** The last column, which has few enough values to partition by. */
  public static final String PARTITION = "p";

  /** A column or struct field that a filter can test. */
  public record Leaf(String path, DataType type, List<Object> values) {}

  private record Field(DataType type, IntFunction<Object> valueAt) {}

  private final Random random;
  private final int rowCount;
  private final List<String> leafTypes;
  private int nextType;
  private boolean binaryNulls = true;

  public final List<Leaf> leaves = new ArrayList<>();
  public final StructType schema;
  public final List<Row> rows;

  public RandomTable(int seed, int rowCount, int depth, List<String> leafTypes) {
    this.leafTypes = leafTypes;
    this.random = new Random(seed);
    this.rowCount = rowCount;
    // Types are taken in turn, so that a few seeds meet them all at the top level.
    this.nextType = 5 * seed;
    StructType columns = StructType.fromDDL("id INT NOT NULL");
    List<Field> fields = new ArrayList<>(List.of(new Field(DataTypes.IntegerType, row -> row)));
    for (int i = 0; i < 7; i++) {
      fields.add(field("c" + i, i < 5 ? 0 : depth));
      columns = columns.add("c" + i, fields.get(i + 1).type());
    }
    fields.add(new Field(DataTypes.IntegerType, row -> row < rowCount / 10 ? null : 1));
    leaves.add(new Leaf(PARTITION, DataTypes.IntegerType, List.of(1)));
    this.schema = columns.add(PARTITION, DataTypes.IntegerType);
    this.rows = IntStream.range(0, rowCount).mapToObj(row -> struct(fields, row)).toList();
  }

  private static Row struct(List<Field> fields, int row) {
    return RowFactory.create(fields.stream().map(field -> field.valueAt().apply(row)).toArray());
  }

  public <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** The path is null inside lists and maps, where no filter reaches. */
  private Field field(String path, int depth) {
    Field dense = depth == 0 ? leaf(path) : nested(path, depth - 1);
    double nulls = pick(List.of(0.0, 0.0, 0.02, 0.02, 0.3, 0.3, 0.3, 1.0));
    return new Field(
        dense.type(), row -> random.nextDouble() < nulls ? null : dense.valueAt().apply(row));
  }

  private Field nested(String path, int depth) {
    int kind = random.nextInt(4);
    if (kind < 2) {
      Field a = field(path == null ? null : path + ".a", 0);
      Field b = field(path == null ? null : path + ".b", random.nextInt(depth + 1));
      return new Field(
          new StructType().add("a", a.type()).add("b", b.type()),
          row -> struct(List.of(a, b), row));
    }
    Field item = field(null, random.nextInt(depth + 1));
    IntFunction<List<Object>> items =
        row -> Stream.generate(() -> item.valueAt().apply(row)).limit(random.nextInt(4)).toList();
    if (kind == 2) {
      return new Field(DataTypes.createArrayType(item.type()), items::apply);
    }
    return new Field(
        DataTypes.createMapType(DataTypes.StringType, item.type()),
        row -> {
          Map<String, Object> entries = new LinkedHashMap<>();
          items.apply(row).forEach(value -> entries.put(pick(PIECES), value));
          return entries;
        });
  }

  private Field leaf(String path) {
    DataType type = DataType.fromDDL(leafTypes.get(nextType++ % leafTypes.size()));
    int bits = pick(List.of(3, 12, 64));
    List<Object> values =
        new ArrayList<>(
            Stream.generate(() -> value(type, bits)).limit(pick(List.of(2, 20, 2000))).toList());
    if (path != null) {
      leaves.add(new Leaf(path, type, values));
    }
    // Clustered values give runs, and zones that a filter can skip.
    boolean clustered = random.nextBoolean();
    if (clustered && values.get(0) instanceof Comparable && !(values.get(0) instanceof Period)) {
      values.sort(null);
    }
    return new Field(
        type, row -> clustered ? values.get(row * values.size() / rowCount) : pick(values));
  }

  private Object value(DataType type, int bits) {
    long number =
        random.nextInt(30) == 0 && bits == 64
            ? pick(List.of(Long.MIN_VALUE, Long.MAX_VALUE))
            : random.nextLong() >> (64 - bits);
    double real = random.nextInt(6) == 0 ? pick(SPECIAL_FLOATS) : number / 100.0;
    // From the year 68 on, across the change of calendars.
    Instant instant = Instant.EPOCH.plus(number % 60_000_000_000_000_000L, ChronoUnit.MICROS);
    if (type instanceof DecimalType decimal) {
      BigInteger unscaled = BigInteger.valueOf(number).pow(bits == 64 ? 3 : 1);
      return new BigDecimal(
          unscaled.remainder(BigInteger.TEN.pow(decimal.precision())), decimal.scale());
    } else if (type instanceof StringType) {
      return pick(PIECES) + pick(PIECES) + (bits > 3 ? pick(PIECES) + number % 10 : "");
    }
    return switch (type.simpleString()) {
      case "boolean" -> number < 0;
      case "tinyint" -> (byte) number;
      case "smallint" -> (short) number;
      case "int" -> (int) number;
      case "bigint" -> number;
      case "float" -> (float) real;
      case "double" -> real;
      case "binary" -> Arrays.copyOf(BigInteger.valueOf(number).toByteArray(), random.nextInt(4));
      case "date" -> LocalDate.ofEpochDay(number % 700_000);
      case "timestamp" -> instant;
      case "timestamp_ntz" -> LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
      case "interval year to month" -> Period.ofMonths((int) number);
      default -> Duration.of(number / 2, ChronoUnit.MICROS);
    };
  }

  /**
   * Spark 4.1 cannot plan an IN with a binary null on an Iceberg table, of Parquet files either.
   */
  public RandomTable withoutBinaryNullsInFilters() {
    binaryNulls = false;
    return this;
  }

  public Column filter(int depth) {
    return switch (depth == 0 ? -1 : random.nextInt(5)) {
      case 0 -> filter(depth - 1).and(filter(depth - 1));
      case 1 -> filter(depth - 1).or(filter(depth - 1));
      case 2 -> not(filter(depth - 1));
      default -> test(pick(leaves));
    };
  }

  private Column test(Leaf leaf) {
    Column column = col(leaf.path());
    if (leaf.type().equals(DataTypes.StringType) && random.nextBoolean()) {
      String piece = pick(PIECES);
      String pattern = pick(List.of("_", "%", "\\%", "é")) + pick(List.of("%a%b%", "%", "_%1"));
      return pick(
          List.of(
              column.startsWith(piece),
              column.endsWith(piece),
              column.contains(piece),
              column.like(pattern)));
    }
    boolean real = leaf.type().simpleString().matches("float|double");
    return switch (random.nextInt(12)) {
      case 0 -> column.equalTo(literal(leaf));
      case 1 -> column.notEqual(literal(leaf));
      case 2 -> column.lt(literal(leaf));
      case 3 -> literal(leaf).geq(column);
      case 4 -> column.gt(literal(leaf));
      case 5 -> column.between(literal(leaf), literal(leaf));
      case 6 -> column.eqNullSafe(literal(leaf));
      case 7 ->
          column.isin(Stream.generate(() -> literal(leaf)).limit(pick(List.of(2, 30))).toArray());
      case 8 -> real ? isnan(column) : column.isNull();
      case 9 -> col(leaf.path().replaceFirst("\\.\\w+$", "")).isNotNull();
      case 10 -> col("id").mod(3).equalTo(0); // No native form.
      default -> col("id").lt(random.nextInt(rowCount) + 0.5);
    };
  }

  private Column literal(Leaf leaf) {
    int choice = random.nextInt(20);
    Object value = choice < 15 ? pick(leaf.values()) : value(leaf.type(), 12);
    Object chosen = choice == 19 ? null : value;
    boolean isBarred = chosen == null && !binaryNulls && leaf.type().equals(DataTypes.BinaryType);
    return lit(isBarred ? new byte[0] : chosen).cast(leaf.type());
  }
}

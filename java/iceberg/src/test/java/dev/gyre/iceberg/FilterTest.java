package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.column;
import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.reader;
import static dev.gyre.iceberg.Fixtures.record;
import static dev.gyre.iceberg.Fixtures.values;
import static dev.gyre.iceberg.Fixtures.write;
import static org.apache.iceberg.expressions.Expressions.and;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.expressions.Expressions.greaterThan;
import static org.apache.iceberg.expressions.Expressions.greaterThanOrEqual;
import static org.apache.iceberg.expressions.Expressions.in;
import static org.apache.iceberg.expressions.Expressions.isNaN;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.lessThan;
import static org.apache.iceberg.expressions.Expressions.lessThanOrEqual;
import static org.apache.iceberg.expressions.Expressions.not;
import static org.apache.iceberg.expressions.Expressions.notEqual;
import static org.apache.iceberg.expressions.Expressions.notIn;
import static org.apache.iceberg.expressions.Expressions.notNaN;
import static org.apache.iceberg.expressions.Expressions.notNull;
import static org.apache.iceberg.expressions.Expressions.or;
import static org.apache.iceberg.expressions.Expressions.startsWith;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The residual drops rows in the scan, but none that Iceberg's own evaluator keeps. */
class FilterTest {
  private static final Types.StructType POINT =
      Types.StructType.of(required(20, "x", Types.LongType.get()), withDefault(21, "added", 7));
  private static final Schema READ =
      new Schema(
          required(1, "id", Types.IntegerType.get()),
          optional(2, "i", Types.IntegerType.get()),
          optional(3, "d", Types.DoubleType.get()),
          optional(4, "f", Types.FloatType.get()),
          optional(5, "s", Types.StringType.get()),
          optional(6, "u", Types.UUIDType.get()),
          optional(7, "m", Types.DecimalType.of(7, 2)),
          optional(8, "b", Types.BinaryType.get()),
          optional(9, "p", POINT),
          optional(10, "missing", Types.IntegerType.get()),
          withDefault(11, "defaulted", 1));
  private static final Schema WRITTEN = TypeUtil.selectNot(READ, Set.of(10, 11, 21));

  private static final Map<String, List<?>> VALUES =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("i", List.of(-1, 0, 1, 2)),
              Map.entry("d", List.of(-0.0, 0.0, -1.0, 1.5, Double.POSITIVE_INFINITY)),
              Map.entry("f", List.of(-0.0f, 0.0f, 0.1f, Float.NEGATIVE_INFINITY)),
              Map.entry("s", List.of("", "a", "ab", "\uFFFD", "\uFF61", "\uD83D\uDE00")),
              Map.entry("u", List.of(new UUID(1, 1), new UUID(1, -1), new UUID(-1, 1))),
              Map.entry("m", List.of(new BigDecimal("100.00"), new BigDecimal("-0.01"))),
              Map.entry("b", List.of(bytes(), bytes(1), bytes(1, 0), bytes(200))),
              Map.entry("p.x", List.of(0L, 5L, Long.MIN_VALUE)),
              Map.entry("p.added", List.of(6, 7)),
              Map.entry("missing", List.of(0)),
              Map.entry("defaulted", List.of(0, 1, 2))));

  private static Types.NestedField withDefault(int id, String name, int value) {
    return Types.NestedField.optional(name)
        .withId(id)
        .ofType(Types.IntegerType.get())
        .withInitialDefault(Expressions.lit(value))
        .build();
  }

  private static ByteBuffer bytes(int... values) {
    ByteBuffer buffer = ByteBuffer.allocate(values.length);
    Arrays.stream(values).forEach(value -> buffer.put((byte) value));
    return buffer.flip();
  }

  @Test
  void keepsEveryRowThatIcebergKeeps() {
    Random random = new Random(1);
    List<Record> records = new ArrayList<>();
    for (int id = 0; id < 300; id++) {
      Record row = record(WRITTEN.asStruct(), id);
      for (String name : List.of("i", "d", "f", "s", "u", "m", "b")) {
        row.setField(name, random.nextInt(5) == 0 ? null : pick(random, name));
      }
      if (id % 9 == 0) {
        row.setField("d", Double.NaN);
        row.setField("f", Float.intBitsToFloat(0xffc00000));
      }
      if (id % 4 != 0) {
        row.setField("p", record(WRITTEN.findType("p").asStructType(), pick(random, "p.x")));
      }
      records.add(row);
    }
    InputFile file = write(WRITTEN, records).input();
    List<Record> all = list(reader(file, READ).build());
    InternalRecordWrapper internal = new InternalRecordWrapper(READ.asStruct());

    int exact = 0;
    int rounds = 1500;
    for (int round = 0; round < rounds; round++) {
      Expression filter = expression(random, 3);
      Evaluator oracle = new Evaluator(READ.asStruct(), filter);
      List<Object> kept =
          all.stream()
              .filter(row -> oracle.eval(internal.wrap(row)))
              .map(row -> row.get(0))
              .toList();
      List<Object> read = values(reader(file, READ).filter(filter).build(), "id");
      assertThat(new HashSet<>(read).containsAll(kept)).as("%s", filter).isTrue();
      exact += read.size() == kept.size() && kept.size() < all.size() ? 1 : 0;
    }
    assertThat(exact).as("filters that the scan applied in full").isGreaterThan(rounds / 3);
  }

  private static Object pick(Random random, String column) {
    return VALUES.get(column).get(random.nextInt(VALUES.get(column).size()));
  }

  private static Expression expression(Random random, int depth) {
    return switch (depth == 0 ? 3 : random.nextInt(6)) {
      case 0 -> and(expression(random, depth - 1), expression(random, depth - 1));
      case 1 -> or(expression(random, depth - 1), expression(random, depth - 1));
      case 2 -> not(expression(random, depth - 1));
      default -> predicate(random);
    };
  }

  private static Expression predicate(Random random) {
    String name = List.copyOf(VALUES.keySet()).get(random.nextInt(VALUES.size()));
    Object value = pick(random, name);
    return switch (random.nextInt(10)) {
      case 0 -> equal(name, value);
      case 1 -> notEqual(name, value);
      case 2 -> lessThan(name, value);
      case 3 -> lessThanOrEqual(name, value);
      case 4 -> greaterThan(name, value);
      case 5 -> greaterThanOrEqual(name, value);
      case 6 -> in(name, value, pick(random, name));
      case 7 -> notIn(name, value, pick(random, name));
      case 8 -> isNull(name);
      default ->
          switch (name) {
            case "d", "f" -> isNaN(name);
            case "s" -> startsWith(name, (String) value);
            case "i" -> equal(Expressions.truncate(name, 2), 0);
            default -> notNull(name);
          };
    };
  }

  static Stream<Arguments> rules() {
    return Stream.of(
        Arguments.of(equal("d", 0.0), "[-0.0, 0.0]"),
        Arguments.of(notEqual("d", 1.0), "[null, -0.0, 0.0, NaN]"),
        Arguments.of(and(notNull("d"), notEqual("d", 1.0)), "[-0.0, 0.0, NaN]"),
        Arguments.of(notIn("d", 0.0, 1.0), "[null, -0.0, 0.0, NaN]"),
        Arguments.of(lessThan("d", -0.0), "[null]"),
        Arguments.of(greaterThan("d", 0.0), "[1.0, NaN]"),
        Arguments.of(not(lessThanOrEqual("d", 100.0)), "[NaN]"),
        Arguments.of(isNaN("d"), "[NaN]"),
        Arguments.of(notNaN("d"), "[null, -0.0, 0.0, 1.0]"));
  }

  @ParameterizedTest
  @MethodSource("rules")
  void keepsWhatEitherSqlOrIcebergKeeps(Expression filter, String kept) {
    Schema schema = READ.select("d");
    InputFile file = write(schema, column(schema, null, -0.0, 0.0, 1.0, Double.NaN)).input();
    assertThat(values(reader(file, schema).filter(filter).build(), "d")).hasToString(kept);
  }

  @Test
  void testsAnAbsentColumnAsItsDefault() {
    Schema ids = READ.select("id");
    InputFile file = write(ids, column(ids, 1, 2)).input();
    assertThat(list(reader(file, READ).filter(equal("defaulted", 1)).build())).hasSize(2);
    assertThat(list(reader(file, READ).filter(equal("defaulted", 2)).build())).isEmpty();
    assertThat(list(reader(file, READ).filter(isNull("missing")).build())).hasSize(2);
    assertThat(list(reader(file, READ).filter(notNull("missing")).build())).isEmpty();
  }

  /** The innermost test is the one that the scan needs the most levels for. */
  @Test
  void survivesFiltersOfAnyDepth() {
    Schema schema = READ.select("i");
    InputFile file = write(schema, column(schema, 1, -999)).input();
    Expression filter = notIn("i", 2, 3);
    for (int depth = 1; depth <= 300; depth++) {
      filter = depth % 2 == 0 ? or(equal("i", -depth), filter) : and(notEqual("i", -999), filter);
      assertThat(values(reader(file, schema).filter(filter).build(), "i")).containsExactly(1);
    }
  }
}

package dev.gyre.iceberg.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Gives a Vortex and a Parquet table the same random history, and compares them after each step.
 */
class RandomHistoryTest {
  private static final Map<String, List<String>> VALUES =
      new TreeMap<>(
          Map.of(
              "int", List.of("0", "1", "-7", "2147483647"),
              "bigint", List.of("0L", "1L", "-7L", "5000000000L"),
              "float", List.of("1.5F", "-2F", "float('inf')"),
              "double", List.of("1.5D", "-2D", "0.1D"),
              "decimal(7,2)", List.of("100.00", "100.01", "-0.50"),
              "decimal(24,2)", List.of("100.00", "-0.50", "1234567890123456789012.34"),
              "string", List.of("''", "'a'", "'ab'", "'007'", "'é😀'"),
              "date", List.of("DATE'1500-01-01'", "DATE'1970-01-01'", "DATE'2024-02-29'")));
  private static final Map<String, String> PROMOTIONS =
      Map.of("int", "bigint", "float", "double", "decimal(7,2)", "decimal(24,2)");

  private enum Step {
    INSERT,
    DELETE,
    DELETE_BY_KEY,
    UPDATE,
    MERGE,
    ADD_COLUMN,
    DROP_COLUMN,
    RENAME_COLUMN,
    PROMOTE_COLUMN,
    COMPACT
  }

  private Random random;
  private Twins twins;

  /** Columns that may change, as paths: those of the struct {@code s} start with "s.". */
  private final Map<String, String> types =
      new TreeMap<>(
          Map.of("a", "int", "b", "string", "c", "decimal(7,2)", "s.x", "float", "s.y", "string"));

  private int nextId;
  private int nextName;

  @Test
  void tablesAgreeAfterEveryStep() {
    compare(2, 2, "merge-on-read", List.of(Step.values()));
  }

  /** Only these steps depend on the mode. */
  @Test
  void tablesAgreeAfterCopyOnWrite() {
    compare(5, 3, "copy-on-write", List.of(Step.DELETE, Step.UPDATE, Step.MERGE));
  }

  private void compare(long seed, int formatVersion, String mode, List<Step> steps) {
    Sql.with(
        Map.of("spark.sql.adaptive.enabled", String.valueOf(seed / 2 % 2 == 0)),
        () -> follow(seed, formatVersion, mode, new ArrayList<>(steps)));
  }

  private void follow(long seed, int formatVersion, String mode, List<Step> steps) {
    random = new Random(Long.getLong("gyre.test.seed", 0) + seed);
    twins =
        Twins.create(
            "(id bigint, part int, a int, b string, c decimal(7,2),"
                + " s struct<k: bigint, x: float, y: string>) PARTITIONED BY (part)",
            Twins.rowLevel(formatVersion, mode));
    Collections.shuffle(steps, random);
    steps.add(0, Step.INSERT);

    for (Step step : steps) {
      if (step == Step.DELETE_BY_KEY) {
        List<Long> ids = random.longs(20, 0, nextId).boxed().toList();
        twins.update(table -> Deletes.byKey(table, 1, "id", ids));
      } else {
        twins.run(statement(step));
      }
      assertThat(twins.same("SELECT * FROM $t")).as("after %s", step).isNotEmpty();
      twins.same(
          IntStream.range(0, 3)
              .mapToObj(
                  i ->
                      "SELECT " + i + ", id, " + column() + " IS NULL FROM $t WHERE " + condition())
              .collect(Collectors.joining(" UNION ALL ", "", " UNION ALL " + join())));
    }
    assertThat(twins.fileKinds()).contains("0 VORTEX").noneMatch(kind -> kind.contains("PARQUET"));
  }

  /** Each combination of version, mode and adaptive execution. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  @Tag("soak")
  void moreHistoriesAgree(int seed) {
    List<Step> steps = new ArrayList<>(List.of(Step.values()));
    steps.addAll(List.of(Step.INSERT, Step.MERGE));
    String mode = seed % 2 == 0 ? "merge-on-read" : "copy-on-write";
    compare(seed, 2 + seed / 4 % 2, mode, steps);
  }

  /** Joins the table to some of its own rows, whose keys then filter its scan. */
  private String join() {
    return """
        SELECT /*+ BROADCAST(few) */ -1, id, wanted IS NULL FROM $t
        JOIN (SELECT DISTINCT %1$s AS wanted FROM $t WHERE id %% 97 = 5) few ON %1$s = wanted"""
        .formatted(column());
  }

  private String statement(Step step) {
    String column = column();
    return switch (step) {
      case INSERT -> "INSERT INTO $t BY NAME " + source(nextId, 200);
      case DELETE -> "DELETE FROM $t WHERE id % 3 = 0 AND " + condition();
      case DELETE_BY_KEY -> throw new IllegalArgumentException("SQL has no equality deletes");
      case UPDATE -> "UPDATE $t SET %s = %s WHERE %s".formatted(column, value(column), condition());
      case MERGE ->
          """
          MERGE INTO $t t USING (%s) n ON t.id = n.id
          WHEN MATCHED AND n.id %% 4 = 0 THEN DELETE
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
              .formatted(source(nextId - 50, 100));
      case ADD_COLUMN -> {
        String added = (random.nextBoolean() ? "s." : "") + "n" + nextName++;
        types.put(added, pick(List.copyOf(VALUES.keySet())));
        yield "ALTER TABLE $t ADD COLUMN " + added + " " + types.get(added);
      }
      case DROP_COLUMN -> {
        types.remove(column);
        yield "ALTER TABLE $t DROP COLUMN " + column;
      }
      case RENAME_COLUMN -> {
        String name = "n" + nextName++;
        types.put(column.replaceFirst("\\w+$", name), types.remove(column));
        yield "ALTER TABLE $t RENAME COLUMN " + column + " TO " + name;
      }
      case PROMOTE_COLUMN -> {
        String narrow =
            pick(
                types.keySet().stream().filter(c -> PROMOTIONS.containsKey(types.get(c))).toList());
        types.put(narrow, PROMOTIONS.get(types.get(narrow)));
        yield "ALTER TABLE $t ALTER COLUMN " + narrow + " TYPE " + types.get(narrow);
      }
      case COMPACT ->
          "CALL system.rewrite_data_files(table => '$t', where => 'id > 20',"
              + " options => map('rewrite-all', 'true'))";
    };
  }

  /** Returns a query of rows whose values depend on nothing but their id and the seed. */
  private String source(int firstId, int count) {
    nextId = firstId + count;
    StringBuilder columns = new StringBuilder("id, CAST(id % 2 AS int) AS part");
    StringBuilder fields = new StringBuilder("id AS k");
    types.forEach(
        (path, type) -> {
          List<String> values = VALUES.get(type);
          String value =
              "CAST(element_at(array(NULL, %s), pmod(hash(id, %s), %s) + 1) AS %s)"
                  .formatted(String.join(", ", values), random.nextInt(), values.size() + 1, type);
          (path.startsWith("s.") ? fields : columns)
              .append(", " + value + " AS " + path.replace("s.", ""));
        });
    return "SELECT %s, IF(id %% 5 = 0, NULL, struct(%s)) AS s FROM range(%s, %s, 1, 1)"
        .formatted(columns, fields, firstId, nextId);
  }

  private String condition() {
    return switch (random.nextInt(4)) {
      case 0 -> "(" + test() + " AND " + test() + ")";
      case 1 -> "(" + test() + " OR " + test() + ")";
      case 2 -> "NOT (" + test() + " OR " + test() + ")";
      default -> test();
    };
  }

  private String test() {
    String column = column();
    return switch (random.nextInt(6)) {
      case 0 -> column + " IS NULL";
      case 1 -> column + " IN (" + value(column) + ", " + value(column) + ")";
      case 2 -> "id < " + random.nextInt(nextId);
      default ->
          column
              + " "
              + pick(List.of("=", "<=>", "!=", "<", "<=", ">", ">="))
              + " "
              + value(column);
    };
  }

  private String column() {
    return pick(List.copyOf(types.keySet()));
  }

  private String value(String column) {
    return pick(VALUES.get(types.get(column)));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}

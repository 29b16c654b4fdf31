package dev.gyre.spark.testing;

import java.util.List;

/** Strings that are not UTF-8 at every depth, and queries that show their bytes. */
public final class RawText {
  /** The columns of {@link #FILES}. */
  public static final String COLUMNS =
      "(id int, s string, clean string, bytes binary, n struct<s: string>, l array<string>,"
          + " m map<string, string>)";

  private static final String ROWS =
      """
      SELECT id, s, 'é' || id AS clean, binary(s) AS bytes, struct(s) AS n, array(s, 'x') AS l,
        map(coalesce(s, ''), s) AS m
      FROM (SELECT id, string(unhex(digits)) AS s FROM VALUES %s t(id, digits))""";

  /** The rows of a file with such strings among valid ones, and of a file with only valid ones. */
  public static final List<String> FILES =
      List.of(
          ROWS.formatted(
              "(1, '636166E9'), (2, '636166C3A9'), (3, 'FF'), (4, NULL), (5, '61'), (9, '61A3'), (10, 'A3A3A3')"),
          ROWS.formatted("(6, '636166EA8080'), (7, '636166EFBFBD'), (8, '62')"));

  /** In these, {@code $t} stands for the table. */
  public static final List<String> QUERIES =
      List.of(
          "SELECT id, hex(s), clean, bytes, hex(n.s), hex(l[0]), hex(map_keys(m)[0]), hex(m[s]) FROM $t",
          "SELECT id FROM $t WHERE s = string(X'636166E9')",
          "SELECT id FROM $t WHERE n.s IN ('a', string(X'FF'))",
          "SELECT id FROM $t WHERE s != 'café' AND s >= 'caf'",
          "SELECT id FROM $t WHERE s LIKE 'caf%' AND s < string(X'636166EB')",
          "SELECT id FROM $t WHERE s LIKE 'caf_'",
          "SELECT id FROM $t WHERE s LIKE '__' OR s LIKE '___'",
          "SELECT id FROM $t WHERE s LIKE '_a%\uFFFD'",
          "SELECT hex(min(s)), hex(max(s)), count(s) FROM $t",
          "SELECT id FROM $t ORDER BY s DESC LIMIT 2",
          "SELECT a.id FROM $t a JOIN $t b ON a.s = b.s WHERE b.id IN (1, 8)");

  private RawText() {}
}

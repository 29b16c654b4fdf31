package dev.gyre.spark;

import static dev.gyre.spark.testing.Plans.explain;
import static dev.gyre.spark.testing.Plans.metric;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Searches that the scan narrows, beside the same queries on Parquet. */
class NearestTest extends SparkTest {
  private static final String QUERY = "array(0.3F, -1F, 2F)";

  /** Few distinct vectors, so many rows tie, with a null, a hole, zeros and NaN among them. */
  private static final String VECTORS =
      """
      SELECT id, concat('row ', id) AS text, CASE id
        WHEN 10 THEN NULL
        WHEN 11 THEN array(1F, NULL, 1F)
        WHEN 12 THEN array(0F, 0F, 0F)
        WHEN 13 THEN array(1F, float('NaN'), 1F)
        WHEN 14 THEN array(1e30F, -1e30F, 1e30F)
        ELSE transform(array(1, 2, 3), n -> float(pmod(hash(id, n), 13) / 3 - 2)) END AS v
      FROM range(0, 6000, 1, 2)""";

  @Test
  void searchesGiveWhatParquetGives() {
    sql(VECTORS).write().parquet(path("parquet"));
    sql(VECTORS).write().format("vortex").save(path("vortex"));
    spark.read().parquet(path("parquet")).createOrReplaceTempView("parquet");
    reader().load(path("vortex")).createOrReplaceTempView("vortex");
    List<String> pushed =
        List.of(
            "id, text FROM @t ORDER BY vector_l2_distance(v, @q), id DESC LIMIT 7",
            "id, vector_l2_distance(@q, v) AS d FROM @t ORDER BY d NULLS LAST, id LIMIT 3 OFFSET 2",
            "id FROM @t WHERE id > 11 ORDER BY vector_cosine_similarity(v, @q) DESC, id LIMIT 9",
            "id FROM (SELECT id, v AS w FROM @t WHERE length(text) = 6 AND v IS NOT NULL)"
                + " ORDER BY vector_inner_product(w, @q) DESC, id LIMIT 5");
    List<String> unpushed =
        List.of(
            "id FROM @t ORDER BY vector_l2_distance(v, @q) DESC, id LIMIT 3",
            "id FROM @t WHERE id % 3 = 2 ORDER BY vector_l2_distance(v, @q), id LIMIT 3",
            "id FROM @t ORDER BY vector_cosine_similarity(v, array(0F, 0F, 0F)) DESC, id LIMIT 3");
    for (List<String> queries : List.of(pushed, unpushed)) {
      for (String query : queries) {
        String text = "SELECT " + query.replace("@q", QUERY);
        Dataset<Row> ours = sql(text.replace("@t", "vortex"));
        assertThat(Rows.inOrder(ours))
            .as(text)
            .isNotEmpty()
            .isEqualTo(Rows.inOrder(sql(text.replace("@t", "parquet"))));
        assertThat(explain(ours).contains("PushedNearest: "))
            .as(text)
            .isEqualTo(pushed.contains(query));
      }
    }
    Dataset<Row> search =
        sql("SELECT " + pushed.get(0).replace("@q", QUERY).replace("@t", "vortex"));
    search.collectAsList();
    assertThat(metric(search, "numOutputRows")).isBetween(7L, 60L);
    assertFails(
        () ->
            sql("SELECT id FROM vortex ORDER BY vector_l2_distance(v, array(1F)) LIMIT 1").first(),
        "vector_l2_distance needs vectors of one length, but got 3 and 1 numbers");
  }

  @Test
  void theFunctionsTakeTwoVectorsOfFloats() {
    assertFails(
        () -> sql("SELECT vector_l2_distance(array(1.5), array(1F))"), "needs ARRAY<FLOAT>");
    assertFails(() -> sql("SELECT vector_inner_product(array(1F))"), "takes two vectors");
  }
}

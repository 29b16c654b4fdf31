package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.DType;
import dev.gyre.VortexWriter;
import dev.gyre.spark.testing.Rows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The shapes of Arrow data that random tables do not have. */
class TypesTest {
  private final SparkSession comet = Sessions.withComet(true);

  private List<String> sameAsInSpark(String query) {
    Dataset<Row> ours = comet.sql(query);
    List<String> rows = Rows.sorted(ours);
    Rows.assertSame(query, rows, Rows.sorted(PLAIN.sql(query)));
    Sessions.assertFed(ours);
    return rows;
  }

  @Test
  void embeddingsAreListsToComet() throws IOException {
    Path file = Sessions.ROOT.resolve("embeddings.vortex");
    DType vector = DType.fixedSizeList(DType.f32(), 2).asNullable();
    DType schema = DType.struct(DType.field("id", DType.i32()), DType.field("v", vector));
    try (VortexWriter writer = VortexWriter.create(file, schema)) {
      writer.writeRow(1, List.of(0.5f, 1.5f));
      writer.writeRow(2, null);
      writer.writeRow(3, List.of(2.5f, 3.5f));
      writer.finish();
    }
    String from = " FROM vortex.`" + file + "`";
    assertThat(sameAsInSpark("SELECT id, v[1], v" + from))
        .containsExactly("(1, 1.5, [0.5, 1.5])", "(2, null, null)", "(3, 3.5, [2.5, 3.5])");
    assertThat(sameAsInSpark("SELECT id, explode(v)" + from))
        .containsExactly("(1, 0.5)", "(1, 1.5)", "(3, 2.5)", "(3, 3.5)");
  }

  @Test
  void aRequiredFieldOfANullStructIsNull() {
    String values =
        "SELECT id, if(id = 1, NULL, struct(id AS a, array(id) AS b)) AS s FROM range(3)";
    Dataset<Row> rows = PLAIN.sql(values).coalesce(1);
    assertThat(rows.schema().toDDL()).contains("a: BIGINT NOT NULL");
    String table = Sessions.table(rows, "vortex");
    assertThat(sameAsInSpark("SELECT id, s.a + 1, array_append(s.b, 9), s FROM " + table))
        .containsExactly(
            "(0, 1, [0, 9], (0, [0]))", "(1, null, null, null)", "(2, 3, [2, 9], (2, [2]))");
  }

  @Test
  void constantsAndNoColumnsAtAll() {
    Dataset<Row> rows = PLAIN.sql("SELECT id, 'p' || id % 2 AS p FROM range(0, 10, 1, 1)");
    String files = Sessions.files(rows, "vortex", "p");
    sameAsInSpark("SELECT upper(p), _metadata.row_index, _metadata.file_name FROM " + files);
    assertThat(sameAsInSpark("SELECT 1 FROM " + files + " WHERE id > 6")).hasSize(3);
    sameAsInSpark("SELECT _pos + 1, _file FROM " + Sessions.table(rows, "vortex"));
  }

  /** Other writers leave other things under nulls than Gyre does. */
  @Test
  @Tag("soak")
  void theCorpusReadsAsInSpark() throws IOException {
    List<Path> corpus;
    try (Stream<Path> all = Files.walk(Path.of(System.getProperty("gyre.test.root"), "fixtures"))) {
      corpus =
          all.filter(file -> file.toString().matches(".*/corpus/.*\\.vortex")).sorted().toList();
    }
    int fed = 0;
    for (Path file : corpus) {
      String query = "SELECT /*+ REPARTITION(1) */ * FROM vortex.`" + file + "`";
      List<String> expected;
      try {
        expected = Rows.sorted(PLAIN.sql(query));
      } catch (Exception beyondSpark) {
        continue;
      }
      Dataset<Row> ours = comet.sql(query);
      Rows.assertSame(file.toString(), Rows.sorted(ours), expected);
      fed += Sessions.fedScans(ours).size();
    }
    assertThat(fed).isGreaterThan(corpus.size() / 2);
  }
}

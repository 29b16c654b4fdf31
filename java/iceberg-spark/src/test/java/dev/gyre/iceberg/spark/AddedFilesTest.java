package dev.gyre.iceberg.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.iceberg.VortexFiles;
import dev.gyre.spark.testing.RawText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files without field ids, beside Parquet files with them. */
class AddedFilesTest {
  private static void add(Twins twins, String query) throws IOException {
    Path folder = Sql.ROOT.resolve(UUID.randomUUID().toString());
    Sql.spark().sql(query).coalesce(1).write().format("vortex").save(folder.toString());
    try (Stream<Path> files = Files.list(folder)) {
      List<String> locations =
          files.map(Path::toString).filter(f -> f.endsWith(".vortex")).toList();
      VortexFiles.add(Sql.load(twins.vortex()), locations);
    }
    Sql.sql("INSERT INTO " + twins.parquet() + " BY NAME " + query);
  }

  @Test
  void aFileOfSparksKeepsTextThatIsNotUtf8() throws IOException {
    Twins twins = Twins.create(RawText.COLUMNS);
    add(twins, RawText.FILES.get(0));
    assertThat(twins.same(RawText.QUERIES.get(0))).hasSize(7);
    String metrics =
        "SELECT m.s.null_value_count, m.s.upper_bound, m.clean.upper_bound"
            + " FROM (SELECT readable_metrics AS m FROM $t.files)";
    assertThat(Sql.rows(twins.onVortex(metrics))).containsExactly("(1, null, 'é9')");
  }

  @ParameterizedTest
  @ValueSource(strings = {"hadoop", "rest"})
  void columnsKeepTheirValuesThroughRenamesAndRewrites(String catalog) throws IOException {
    Twins twins = Twins.createIn(catalog, "(a int, b int, c int)");
    add(twins, "SELECT * FROM VALUES (1, 2, 3), (4, 5, 6) t(a, b, c)");
    twins.run(
        "ALTER TABLE $t RENAME COLUMN a TO moved",
        "ALTER TABLE $t RENAME COLUMN b TO a",
        "ALTER TABLE $t RENAME COLUMN moved TO b",
        "ALTER TABLE $t DROP COLUMN c",
        "ALTER TABLE $t ADD COLUMN c int");
    add(twins, "SELECT 7 AS a, 8 AS b, 9 AS c");
    for (String table : List.of("$t", "$t WITH ('vectorization-enabled' = 'false')")) {
      assertThat(twins.same("SELECT a, b, c FROM " + table + " WHERE b != 4"))
          .containsExactly("(2, 1, null)", "(7, 8, 9)");
    }
    twins.run("DELETE FROM $t WHERE a = 2");
    assertThat(twins.same("SELECT a, b, c FROM $t")).containsExactly("(5, 4, null)", "(7, 8, 9)");
  }
}

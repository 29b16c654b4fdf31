package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.sql;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;

/**
 * A table of Vortex files and one of Parquet files, to which the same things happen. In a
 * statement, {@code $t} stands for the table.
 */
record Twins(String vortex, String parquet) {
  /** Creates both, from what follows the name in CREATE TABLE, and properties as key=value. */
  static Twins create(String definition, String... properties) {
    return createIn("hadoop", definition, properties);
  }

  static Twins createIn(String catalog, String definition, String... properties) {
    Twins twins = new Twins(Sql.newName(catalog), Sql.newName("hadoop"));
    String others =
        Arrays.stream(properties)
            .map(property -> ", '" + property.replace("=", "' = '") + "'")
            .collect(Collectors.joining());
    // USING comes between the columns and the partitioning.
    String columns = definition.replaceFirst("( PARTITIONED BY|$)", " USING iceberg$1");
    String create = "CREATE TABLE %s %s TBLPROPERTIES ('write.format.default' = '%s'%s)";
    sql(create.formatted(twins.vortex, columns, "vortex", others));
    sql(create.formatted(twins.parquet, columns, "parquet", others));
    return twins;
  }

  /** Returns the properties that make row-level commands copy-on-write or merge-on-read. */
  static String[] rowLevel(int formatVersion, String mode) {
    return new String[] {
      "format-version=" + formatVersion,
      "write.delete.mode=" + mode,
      "write.update.mode=" + mode,
      "write.merge.mode=" + mode
    };
  }

  Twins run(String... statements) {
    for (String statement : statements) {
      sql(statement.replace("$t", vortex));
      sql(statement.replace("$t", parquet));
    }
    return this;
  }

  /** Changes both through Iceberg's Java API, for what SQL cannot say. */
  void update(Consumer<Table> change) {
    change.accept(Sql.load(vortex));
    change.accept(Sql.load(parquet));
  }

  /** Asserts that both give the same rows, and returns them. */
  List<String> same(String query) {
    List<String> rows = Sql.rows(onVortex(query));
    assertThat(rows).as(query).isEqualTo(Sql.rows(query.replace("$t", parquet)));
    return rows;
  }

  String onVortex(String statement) {
    return statement.replace("$t", vortex);
  }

  /** Returns the content and format of the Vortex table's live files, such as "0 VORTEX". */
  List<String> fileKinds() {
    return sql("SELECT DISTINCT concat(content, ' ', file_format) FROM " + vortex + ".files")
        .stream()
        .map(row -> row.getString(0))
        .sorted()
        .toList();
  }

  /** Returns the Vortex files in the table's folder, committed or not. */
  List<Path> storedFiles() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of(Sql.load(vortex).location()))) {
      return files.filter(file -> file.toString().endsWith(".vortex")).toList();
    }
  }
}

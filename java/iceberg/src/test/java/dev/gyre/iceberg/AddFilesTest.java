package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.VORTEX;
import static dev.gyre.iceberg.Fixtures.column;
import static dev.gyre.iceberg.Fixtures.finish;
import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.reader;
import static dev.gyre.iceberg.Fixtures.record;
import static dev.gyre.iceberg.Fixtures.row;
import static dev.gyre.iceberg.Fixtures.table;
import static dev.gyre.iceberg.Fixtures.values;
import static dev.gyre.iceberg.Fixtures.writePlain;
import static dev.gyre.iceberg.Fixtures.writer;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.expressions.Expressions.greaterThan;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.DType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddFilesTest {
  private static final Schema SCHEMA =
      new Schema(
          required(1, "id", Types.LongType.get()),
          optional(2, "city", Types.StringType.get()),
          optional(3, "score", Types.DoubleType.get()));
  private static final DType.Field ID = DType.field("id", DType.i32().asNullable());
  private static final DType.Field CITY = DType.field("city", DType.utf8().asNullable());

  private Table table = table(SCHEMA, PartitionSpec.unpartitioned(), Map.of());

  private List<DataFile> add(String path, DType type, Object[]... rows) throws IOException {
    writePlain(table.io().newOutputFile(table.location() + path), type, rows);
    return VortexFiles.add(table, List.of(table.location() + path));
  }

  @Test
  void addsFilesWithMetricsAndANameMapping() throws IOException {
    DType type = DType.struct(CITY, ID, DType.field("score", DType.f32()));
    DataFile file = add("/a.vortex", type, row("Oslo", 1, 0.5f), row(null, 2, Float.NaN)).get(0);
    add("/b.vortex", type, row("Rome", 10, 1f));

    assertThat(file.nullValueCounts()).isEqualTo(Map.of(1, 0L, 2, 1L, 3, 0L));
    assertThat(file.nanValueCounts()).isEqualTo(Map.of(3, 1L));
    assertThat(file.upperBounds().get(1))
        .isEqualTo(Conversions.toByteBuffer(Types.LongType.get(), 2L));
    assertThat(list(table.newScan().filter(greaterThan("id", 5)).planFiles())).hasSize(1);
    assertThat(list(IcebergGenerics.read(table).where(equal("city", "Oslo")).build()))
        .containsExactly(record(SCHEMA.asStruct(), 1L, "Oslo", 0.5));

    table.updateSchema().renameColumn("city", "town").commit();
    assertThat(values(IcebergGenerics.read(table).build(), "town"))
        .containsExactlyInAnyOrder("Oslo", null, "Rome");
    NameMapping mapping =
        NameMappingParser.fromJson(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING));
    ReadBuilder<Record, Object> renamed = reader(table.io().newInputFile(file), table.schema());
    assertThat(values(renamed.withNameMapping(mapping).build(), "town"))
        .containsExactly("Oslo", null);
  }

  @ParameterizedTest
  @ValueSource(strings = {"counts", "truncate(16)", "full"})
  void metricsEqualParquetsForNestedFieldsAndLongStrings(String mode) throws IOException {
    Types.StructType inner = Types.StructType.of(optional(6, "x", Types.DoubleType.get()));
    Types.StructType outer =
        Types.StructType.of(required(4, "n", Types.LongType.get()), optional(5, "inner", inner));
    Schema schema =
        new Schema(
            optional(1, "text", Types.StringType.get()),
            optional(2, "s", outer),
            optional(3, "l", Types.ListType.ofRequired(7, Types.IntegerType.get())));
    table =
        table(
            schema, PartitionSpec.unpartitioned(), Map.of("write.metadata.metrics.default", mode));
    DType innerType = DType.struct(DType.field("x", DType.f64())).asNullable();
    DType type =
        DType.struct(
            DType.field("l", DType.list(DType.i32())),
            DType.field("text", DType.utf8()),
            DType.field(
                "s",
                DType.struct(DType.field("inner", innerType), DType.field("n", DType.i16()))
                    .asNullable()));
    String text = "x".repeat(100);
    DataFile added =
        add(
                "/a.vortex",
                type,
                row(List.of(1), text + 1, List.of(List.of(-0.0), 5)),
                row(List.of(), text + 2, List.of(List.of(Double.NaN), -3)),
                row(List.of(), text + 3, Arrays.asList(null, 9)),
                row(List.of(), text + 4, null))
            .get(0);

    DataFile parquet =
        Fixtures.write(
                FileFormat.PARQUET,
                table.schema(),
                list(IcebergGenerics.read(table).build()),
                builder -> builder.metricsConfig(MetricsConfig.forTable(table)))
            .entry();
    assertThat(added.nullValueCounts()).isEqualTo(Map.of(1, 0L, 4, 1L, 6, 2L));
    assertThat(added.valueCounts()).isEqualTo(parquet.valueCounts());
    assertThat(added.nanValueCounts()).isEqualTo(parquet.nanValueCounts());
    assertThat(added.lowerBounds()).isEqualTo(parquet.lowerBounds());
    assertThat(added.upperBounds()).isEqualTo(parquet.upperBounds());
  }

  @Test
  void refusesAFixedValueOfAnotherLength() {
    Schema schema = new Schema(optional(1, "code", Types.FixedType.ofLength(2)));
    table = table(schema, PartitionSpec.unpartitioned(), Map.of());
    DType type = DType.struct(DType.field("code", DType.binary()));
    assertThatThrownBy(() -> add("/a.vortex", type, row((Object) new byte[3])))
        .hasMessageContainingAll("'code'", "cannot hold 3 bytes", "fixed at 2");
  }

  @Test
  void takesThePartitionFromTheRowsOrThePath() throws IOException {
    PartitionSpec spec =
        PartitionSpec.builderFor(SCHEMA).identity("city").truncate("id", 10).build();
    table = table(SCHEMA, spec, Map.of());
    add("/city=wrong/a.vortex", DType.struct(ID, CITY), row(11, "Oslo"), row(19, "Oslo"));
    add("/city=a+b%2Fc d/b.vortex", DType.struct(ID), row(25));
    add("/city=__HIVE_DEFAULT_PARTITION__/c.vortex", DType.struct(ID), row(35));

    assertThat(values(IcebergGenerics.read(table).build(), "city"))
        .containsExactlyInAnyOrder("Oslo", "Oslo", "a+b/c d", null);
    assertThat(values(IcebergGenerics.read(table).where(equal("id", 25)).build(), "city"))
        .containsExactly("a+b/c d");
    assertThatThrownBy(() -> add("/d.vortex", DType.struct(ID, CITY), row(9, "x"), row(10, "x")))
        .hasMessageContainingAll("/d.vortex", "several partitions");
    assertThatThrownBy(() -> add("/e.vortex", DType.struct(ID), row(1)))
        .hasMessageContaining("'city' is neither in the file nor in its path");
  }

  static Stream<Arguments> misfits() {
    return Stream.of(
        Arguments.of(DType.struct(ID), row((Object) null), "'id' of type i64 cannot hold a null"),
        Arguments.of(
            DType.struct(ID, DType.field("city", DType.binary())),
            row(1, new byte[1]),
            "'city' holds binary"),
        Arguments.of(DType.struct(CITY), row("Oslo"), "Missing required field: id"),
        Arguments.of(DType.struct(DType.field("id", DType.utf8())), row("007"), "holds utf8"),
        Arguments.of(DType.i64(), row(1), "must hold a struct"));
  }

  @ParameterizedTest
  @MethodSource("misfits")
  void refusesAFileThatDoesNotFit(DType type, Object[] row, String reason) {
    assertThatThrownBy(() -> add("/misfit.vortex", type, row))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("Cannot add " + table.location() + "/misfit.vortex", reason);
    table.refresh();
    assertThat(table.currentSnapshot()).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "$/a b.vortex",
        "file:$/a b.vortex",
        "FILE://$/a b.vortex",
        "file://localhost$/a b.vortex",
        "/$//./folder/../a b.vortex",
        "$/link.vortex",
        "relative"
      })
  void refusesALocalFileTwiceInAnySpelling(String spelling, @TempDir Path temp) throws IOException {
    Path file = temp.resolve("a b.vortex");
    Files.createDirectory(temp.resolve("folder"));
    Files.createSymbolicLink(temp.resolve("link.vortex"), file);
    table = new HadoopTables().create(SCHEMA, temp.resolve("table").toString());
    writePlain(table.io().newOutputFile(file.toString()), DType.struct(ID), row(1));
    String again =
        spelling.equals("relative")
            ? Path.of("").toAbsolutePath().relativize(file).toString()
            : spelling.replace("$", temp.toString());
    assertRefusedTwice(file.toString(), again);
  }

  @ParameterizedTest
  @CsvSource({
    "s3://bucket/x/a, s3a://bucket/x//a, s3://other/x/a",
    "hdfs://Name:8020/y/a, hdfs://name/y/./a, hdfs://name/y/A",
    "hdfs://name/z/a, /z/a, gs://name/z/a",
    "abfss://c@a.dfs.example/a, wasbs://c@a.blob.example/a, abfss://d@a.dfs.example/a"
  })
  void refusesARemoteFileTwiceButTakesItsNamesakes(String location, String again, String other)
      throws IOException {
    writePlain(table.io().newOutputFile(location), DType.struct(ID), row(1));
    writePlain(table.io().newOutputFile(other), DType.struct(ID), row(2));
    assertRefusedTwice(location, again);
    assertThat(VortexFiles.add(table, List.of(other))).hasSize(1);
  }

  private void assertRefusedTwice(String location, String again) {
    assertThatThrownBy(() -> VortexFiles.add(table, List.of(location, again)))
        .hasMessageContaining("Cannot add " + location + " twice");
    VortexFiles.add(table, List.of(location));
    assertThatThrownBy(() -> VortexFiles.add(table, List.of(again)))
        .hasMessageContaining("Cannot add " + again + ": it is already in");
    assertThat(values(IcebergGenerics.read(table).build(), "id")).containsExactly(1L);
  }

  @Test
  void saysThatAFolderIsNoFile(@TempDir Path temp) throws IOException {
    Table local = new HadoopTables().create(SCHEMA, temp.resolve("table").toString());
    assertThatThrownBy(() -> VortexFiles.add(local, List.of("file:" + temp)))
        .hasMessage("Cannot add file:" + temp + ": it is a folder. List its files, and add those");
    assertThatThrownBy(() -> VortexFiles.add(local, List.of(temp + "/missing")))
        .hasMessageContaining(temp + "/missing")
        .hasMessageNotContaining("is a folder");
  }

  @Test
  void refusesTheFieldIdsOfAnotherTable() throws IOException {
    Schema other = new Schema(required(2, "id", Types.LongType.get()));
    finish(
        writer(VORTEX, table.io().newOutputFile("/other.vortex"), other).build(),
        column(other, 1L));
    assertThatThrownBy(() -> VortexFiles.add(table, List.of("/other.vortex")))
        .hasMessageContaining("its column 'id' has the field id 2");
  }
}

package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.row;
import static dev.gyre.iceberg.Fixtures.writePlain;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.DType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files without field ids keep their values, whatever happens to the columns' names. */
class AddedNamesTest {
  private static final Types.IntegerType INT = Types.IntegerType.get();
  private static final Schema FLAT = new Schema(optional(1, "a", INT), optional(2, "b", INT));

  private Table table = create(FLAT, 2, "vortex");

  private static Table create(Schema schema, int version, String format) {
    return Fixtures.table(
        schema,
        PartitionSpec.unpartitioned(),
        Map.of("format-version", "" + version, "write.format.default", format));
  }

  private static DType.Struct ints(List<String> names) {
    return DType.struct(
        names.stream().map(name -> DType.field(name, DType.i32())).toArray(DType.Field[]::new));
  }

  private void add(DType type, Object... values) throws IOException {
    String location = table.location() + "/" + UUID.randomUUID();
    writePlain(table.io().newOutputFile(location), type, values);
    VortexFiles.add(table, List.of(location));
  }

  private void swap(String parent) {
    table.updateSchema().renameColumn(parent + "a", "moved").commit();
    table.updateSchema().renameColumn(parent + "b", "a").commit();
    table.updateSchema().renameColumn(parent + "moved", "b").commit();
  }

  private void expireSnapshots() {
    table.newAppend().commit();
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
  }

  /** Leaves the table as Gyre 0.1.0 would have. */
  private void forgetSchemas() {
    for (String key : table.properties().keySet()) {
      if (key.startsWith("vortex.added-files.")) {
        table.updateProperties().remove(key).commit();
      }
    }
  }

  private void deleteOldMetadata() {
    ((HasTableOperations) table)
        .operations()
        .current()
        .previousFiles()
        .forEach(previous -> table.io().deleteFile(previous.file()));
  }

  private static List<String> rows(Table table) {
    return list(IcebergGenerics.read(table).build()).stream()
        .map(Record::toString)
        .sorted()
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "1, snapshot",
    "2, snapshot",
    "3, snapshot",
    "1, property",
    "2, property",
    "2, metadata"
  })
  void swappedColumnsKeepTheirValues(int version, String evidenceLeft) throws IOException {
    table = create(FLAT, version, "vortex");
    // So short a log of metadata files that the search has to follow it back.
    table.updateProperties().set(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1").commit();
    add(ints(List.of("a", "b")), 1, 2);
    swap("");
    if (!evidenceLeft.equals("snapshot")) {
      expireSnapshots();
    }
    if (evidenceLeft.equals("property")) {
      deleteOldMetadata();
    } else {
      forgetSchemas();
    }
    assertThat(list(IcebergGenerics.read(table).where(equal("b", 1)).build()))
        .map(row -> "b = " + row.getField("b") + ", a = " + row.getField("a"))
        .containsExactly("b = 1, a = 2");
  }

  @Test
  void withNoEvidenceLeftOnlyAReusedNameIsAnError() throws IOException {
    add(ints(List.of("a", "b")), 1, 2);
    forgetSchemas();
    table.updateSchema().renameColumn("a", "c").commit();
    expireSnapshots();
    deleteOldMetadata();
    assertThat(rows(table)).containsExactly("Record(1, 2)");

    table.updateSchema().renameColumn("b", "a").commit();
    assertThatThrownBy(() -> rows(table))
        .hasMessageContainingAll("the name 'a'", "'vortex.added-files.schema.1'");
    table.updateProperties().set("vortex.added-files.schema.1", SchemaParser.toJson(FLAT)).commit();
    assertThat(rows(table)).containsExactly("Record(1, 2)");
  }

  @Test
  void namesInsideListsAndMapsAreSwappedToo() throws IOException {
    Types.StructType element = Types.StructType.of(optional(4, "a", INT), optional(5, "b", INT));
    Types.StructType value = Types.StructType.of(optional(8, "a", INT), optional(9, "b", INT));
    Schema schema =
        new Schema(
            optional(1, "a", Types.ListType.ofOptional(3, element)),
            optional(2, "b", Types.MapType.ofOptional(6, 7, INT, value)));
    table = create(schema, 2, "vortex");
    DType pair = ints(List.of("a", "b"));
    add(
        DType.struct(
            DType.field("a", DType.list(pair)), DType.field("b", DType.map(DType.i32(), pair))),
        List.of(List.of(1, 2)),
        Map.of(0, List.of(3, 4)));
    swap("a.element.");
    swap("b.value.");
    swap("");
    assertThat(rows(table)).containsExactly("Record([Record(1, 2)], {0=Record(3, 4)})");
  }

  @Test
  void aMappingOfTheUsersHoldsAndANewColumnFindsValuesThatNoFieldHad() throws IOException {
    String mapping =
        """
        [{"field-id": 1, "names": ["b"]}, {"field-id": 2, "names": ["other"]}]""";
    table.updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    add(ints(List.of("b", "other", "c", "d")), 1, 2, 3, 4);
    table.updateSchema().addColumn("c", INT).renameColumn("a", "d").commit();
    assertThat(rows(table)).containsExactly("Record(1, 2, 3)");
  }

  /** The oracle has the same rows in Parquet files that carry their field ids. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void anyHistoryOfNamesGivesParquetsRows(int seed) throws IOException {
    Random random = new Random(seed);
    Table parquet = create(FLAT, 2, "parquet");
    for (int step = 0; step < 30; step++) {
      List<String> names = table.schema().columns().stream().map(Types.NestedField::name).toList();
      if (step % 4 == 0) {
        Object[] values =
            IntStream.range(0, names.size()).mapToObj(i -> random.nextInt()).toArray();
        add(ints(names), row(values));
        Fixtures.append(parquet, List.of(Fixtures.record(parquet.schema().asStruct(), values)));
      } else {
        Consumer<UpdateSchema> change = randomChange(names, random);
        for (Table each : List.of(table, parquet)) {
          UpdateSchema update = each.updateSchema();
          change.accept(update);
          update.commit();
        }
      }
      if (step % 10 == 9) {
        assertThat(rows(table)).isEqualTo(rows(parquet));
        if (seed % 2 == 0) {
          forgetSchemas();
        }
        expireSnapshots();
        assertThat(rows(table)).isEqualTo(rows(parquet));
      }
    }
  }

  /** So few names that they, and whole schemas, come up again. */
  private static Consumer<UpdateSchema> randomChange(List<String> names, Random random) {
    List<String> all = new ArrayList<>(List.of("a", "b", "c"));
    Collections.shuffle(all, random);
    String free = all.stream().filter(name -> !names.contains(name)).findFirst().orElse(null);
    int kind = random.nextInt(5);
    if (kind == 0 && free != null) {
      return update -> update.addColumn(free, INT);
    } else if (kind == 1 && names.size() > 1) {
      String dropped = names.get(random.nextInt(names.size()));
      return update -> update.deleteColumn(dropped);
    }
    return update ->
        IntStream.range(0, names.size())
            .forEach(i -> update.renameColumn(names.get(i), all.get(i)));
  }
}

package dev.gyre.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.Batch;
import dev.gyre.Dataset;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.ParameterizedTestExtension;
import org.apache.iceberg.Parameters;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TestTables;
import org.apache.iceberg.data.DeleteReadTests;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.StructLikeSet;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Iceberg's suite of position deletes, equality deletes and deletion vectors. It skips {@code
 * testMultiplePosDeleteFiles} in v3, where a data file has one vector at most.
 */
@ExtendWith(ParameterizedTestExtension.class)
class DeletesTest extends DeleteReadTests {
  @Parameters(name = "{0}, v{1}")
  public static Object[][] parameters() {
    return new Object[][] {{Fixtures.VORTEX, 2}, {Fixtures.VORTEX, 3}};
  }

  @Override
  protected Table createTable(String name, Schema schema, PartitionSpec spec) throws IOException {
    Map<String, String> properties = Map.of("write.format.default", format.name());
    return TestTables.create(
        temp.resolve(name).toFile(), name, schema, spec, formatVersion, properties);
  }

  @Override
  protected void dropTable(String name) {
    TestTables.clearTables();
  }

  @Override
  protected StructLikeSet rowSet(String name, Table scanned, String... columns) throws IOException {
    assertThat(dataFile.format()).isEqualTo(Fixtures.VORTEX);
    Schema selected = scanned.schema().select(columns);
    StructLikeSet rows = StructLikeSet.create(selected.asStruct());
    for (Record record : Fixtures.list(IcebergGenerics.read(scanned).select(columns).build())) {
      rows.add(new InternalRecordWrapper(selected.asStruct()).wrap(record));
    }
    assertThat(idsInDataset(scanned))
        .containsExactlyInAnyOrderElementsOf(
            Fixtures.values(IcebergGenerics.read(scanned).build(), "id"));
    return rows;
  }

  private static List<Object> idsInDataset(Table scanned) throws IOException {
    try (Dataset dataset = IcebergDataset.of(scanned).columns("id").open()) {
      Batch all = dataset.take(LongStream.range(0, dataset.rowCount()).toArray());
      return IntStream.range(0, all.rowCount()).mapToObj(all.column(0)::getObject).toList();
    }
  }

  /** The generic reader keeps the columns that it added for equality deletes, in every format. */
  @Override
  protected boolean expectPruned() {
    return false;
  }
}

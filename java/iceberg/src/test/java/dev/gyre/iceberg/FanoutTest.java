package dev.gyre.iceberg;

import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.Gyre;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.FanoutDataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One task with 500 open files of 100 columns, and more values than its budget could hold. */
class FanoutTest {
  private static final int PARTITIONS = 500;
  private static final int COLUMNS = 100;
  private static final Schema SCHEMA =
      new Schema(
          IntStream.range(0, COLUMNS)
              .mapToObj(i -> required(i + 1, "c" + i, Types.LongType.get()))
              .toList());

  @Test
  void keepsWithinTheBudgetOfTheProcess() throws IOException {
    long budget = Gyre.memoryBudget();
    Gyre.setMemoryBudget(96 << 20);
    try {
      // The budget cannot be exceeded: the test is that writers which press on it flush, not fail.
      assertThat(peakOfWriting(400, Map.of())).isGreaterThan(48 << 20);
    } finally {
      Gyre.setMemoryBudget(budget);
    }
  }

  @Test
  @Tag("soak")
  void keepsWithinTheBudgetsOfItsFiles() throws IOException {
    long perFile = 1 << 20;
    long batchInTransit = 512 << 10;
    assertThat(peakOfWriting(3000, Map.of("write.vortex.memory-budget-bytes", "" + perFile)))
        .isLessThan(PARTITIONS * (perFile + batchInTransit));
  }

  /** Writes and checks the rows, and returns the most native memory seen between two of them. */
  private static long peakOfWriting(int rowsPerFile, Map<String, String> properties)
      throws IOException {
    Table table =
        Fixtures.table(SCHEMA, PartitionSpec.builderFor(SCHEMA).identity("c0").build(), properties);
    FanoutDataWriter<Record> writer =
        new FanoutDataWriter<>(
            new GenericFileWriterFactory.Builder(table).build(),
            OutputFileFactory.builderFor(table, 0, 0).build(),
            table.io(),
            Long.MAX_VALUE);
    PartitionKey key = new PartitionKey(table.spec(), SCHEMA);
    Record record = GenericRecord.create(SCHEMA);
    long peak = 0;
    try (writer) {
      for (long row = 0; row < rowsPerFile; row++) {
        for (int column = 1; column < COLUMNS; column++) {
          record.set(column, row * column);
        }
        for (long partition = 0; partition < PARTITIONS; partition++) {
          record.set(0, partition);
          key.partition(record);
          writer.write(record, table.spec(), key);
          peak = Math.max(peak, Gyre.nativeBytes());
        }
      }
      assertThat(Gyre.liveHandles()).isEqualTo(PARTITIONS);
    }
    List<DataFile> files = writer.result().dataFiles();
    assertThat(files).hasSize(PARTITIONS);
    List<Long> last = IntStream.range(0, rowsPerFile).mapToObj(row -> row * 99L).toList();
    for (DataFile file : files) {
      var rows = Fixtures.reader(table.io().newInputFile(file), SCHEMA.select("c99")).build();
      assertThat(Fixtures.values(rows, "c99")).isEqualTo(last);
    }
    return peak;
  }
}

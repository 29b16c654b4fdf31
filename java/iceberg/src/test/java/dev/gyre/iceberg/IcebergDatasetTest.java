package dev.gyre.iceberg;

import static java.util.Comparator.comparingDouble;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.Batch;
import dev.gyre.Dataset;
import dev.gyre.Filter;
import dev.gyre.Literal;
import dev.gyre.Nearest;
import dev.gyre.SampleOptions;
import dev.gyre.Sampler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds datasets against Iceberg's own scan of tables with random histories. */
class IcebergDatasetTest {
  private static final Schema SCHEMA =
      new Schema(
          required(1, "id", Types.LongType.get()),
          optional(2, "part", Types.IntegerType.get()),
          optional(3, "vector", Types.ListType.ofRequired(6, Types.FloatType.get())),
          optional(4, "a", Types.StringType.get()),
          optional(5, "b", Types.StringType.get()));

  /** Changes a table at random. */
  private static final class History {
    final Random random;
    final Table table;
    private final Set<String> haveVectors = new HashSet<>();
    private long nextId;

    History(int seed) {
      random = new Random(seed);
      PartitionSpec spec = PartitionSpec.builderFor(SCHEMA).identity("part").build();
      table = Fixtures.table(SCHEMA, spec, Map.of("format-version", seed % 2 == 0 ? "2" : "3"));
    }

    void change(int step) throws IOException {
      switch (step < 3 ? 0 : step < 7 ? step - 2 : random.nextInt(5)) {
        case 0 -> append();
        case 1 -> deletePositions();
        case 2 -> deleteKeys();
        case 3 -> {
          table.updateSchema().renameColumn("a", "c").commit();
          table.updateSchema().renameColumn("b", "a").commit();
          table.updateSchema().renameColumn("c", "b").commit();
        }
        default -> {
          var fallback = TableUtil.formatVersion(table) == 3 ? Expressions.lit(step) : null;
          table.updateSchema().addColumn("new" + step, Types.IntegerType.get(), fallback).commit();
        }
      }
    }

    private OutputFileFactory files(FileFormat format) {
      return OutputFileFactory.builderFor(table, 0, 0).format(format).build();
    }

    private FileFormat deleteFormat() {
      return random.nextBoolean() ? Fixtures.VORTEX : FileFormat.AVRO;
    }

    private FileScanTask anyFile() {
      List<FileScanTask> tasks = Fixtures.list(table.newScan().planFiles());
      return tasks.get(random.nextInt(tasks.size()));
    }

    private void append() throws IOException {
      List<Record> rows = new ArrayList<>();
      int part = random.nextInt(2);
      for (int left = 1 + random.nextInt(200); left > 0; left--) {
        List<Float> vector = List.of(random.nextFloat(), random.nextFloat());
        String text = "text " + random.nextInt(8);
        rows.add(Fixtures.record(table.schema().asStruct(), nextId++, part, vector, text, "other"));
      }
      PartitionKey key = new PartitionKey(table.spec(), table.schema());
      key.partition(rows.get(0));
      var writers = new GenericFileWriterFactory.Builder(table).build();
      var writer = writers.newDataWriter(files(Fixtures.VORTEX).newOutputFile(), table.spec(), key);
      table.newAppend().appendFile(Fixtures.finish(writer, rows)).commit();
    }

    private void deletePositions() throws IOException {
      DataFile file = anyFile().file();
      long[] positions = random.longs(20, 0, file.recordCount()).sorted().distinct().toArray();
      if (TableUtil.formatVersion(table) == 2) {
        FileFormat format = deleteFormat();
        PositionDeleteWriter<Record> writer =
            new GenericFileWriterFactory.Builder(table)
                .deleteFileFormat(format)
                .build()
                .newPositionDeleteWriter(
                    files(format).newOutputFile(), table.spec(), file.partition());
        try (writer) {
          for (long position : positions) {
            writer.write(PositionDelete.<Record>create().set(file.location(), position));
          }
        }
        commit(writer.toDeleteFile());
      } else if (haveVectors.add(file.location())) {
        DVFileWriter writer = new BaseDVFileWriter(files(FileFormat.PUFFIN), location -> null);
        try (writer) {
          for (long position : positions) {
            writer.delete(file.location(), position, table.spec(), file.partition());
          }
        }
        commit(writer.result().deleteFiles().get(0));
      }
    }

    private void deleteKeys() throws IOException {
      Schema keys = table.schema().select("part", table.schema().findColumnName(4));
      DataFile file = anyFile().file();
      FileFormat format = deleteFormat();
      EqualityDeleteWriter<Record> writer =
          new GenericFileWriterFactory.Builder(table)
              .deleteFileFormat(format)
              .equalityFieldIds(new int[] {2, 4})
              .equalityDeleteRowSchema(keys)
              .build()
              .newEqualityDeleteWriter(
                  files(format).newOutputFile(), table.spec(), file.partition());
      try (writer) {
        Integer part = file.partition().get(0, Integer.class);
        writer.write(Fixtures.record(keys.asStruct(), part, "text " + random.nextInt(8)));
      }
      commit(writer.toDeleteFile());
    }

    private void commit(DeleteFile deletes) {
      table.newRowDelta().addDeletes(deletes).commit();
    }
  }

  /** The rows in the order of their ids, which is that of their commits. */
  private static List<List<Object>> scanned(IcebergGenerics.ScanBuilder scan) {
    return Fixtures.list(scan.build()).stream()
        .sorted(comparingDouble(row -> (Long) row.get(0)))
        .map(row -> Arrays.asList(values(row)))
        .toList();
  }

  /** Iceberg leaves in the positions that it has read for the deletes. */
  private static Object[] values(Record row) {
    int columns = row.size() - (row.struct().field("_pos") == null ? 0 : 1);
    return IntStream.range(0, columns).mapToObj(row::get).toArray();
  }

  private static List<List<Object>> rows(Batch batch) {
    return IntStream.range(0, batch.rowCount()).mapToObj(batch::row).toList();
  }

  private static List<List<Object>> all(Dataset dataset) throws IOException {
    return rows(dataset.take(LongStream.range(0, dataset.rowCount()).toArray()));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void takesEpochsAndSearchesEqualAScan(int seed) throws IOException {
    History history = new History(seed);
    Table table = history.table;
    long earlier = 0;
    for (int step = 0; step < 12; step++) {
      history.change(step);
      earlier = step == 4 ? table.currentSnapshot().snapshotId() : earlier;
    }
    try (Dataset dataset = IcebergDataset.of(table).snapshot(earlier).open()) {
      assertThat(all(dataset)).isEqualTo(scanned(IcebergGenerics.read(table).useSnapshot(earlier)));
    }
    List<List<Object>> expected = scanned(IcebergGenerics.read(table));
    Filter filter = Filter.column(table.schema().findColumnName(4)).lessThan(Literal.of("text 5"));
    List<List<Object>> passing =
        expected.stream().filter(row -> ((String) row.get(3)).compareTo("text 5") < 0).toList();

    try (Dataset dataset = IcebergDataset.of(table).openFiles(2).open()) {
      assertThat(all(dataset)).isEqualTo(expected);
      List<List<Object>> epoch = new ArrayList<>();
      for (int shard = 0; shard < 2; shard++) {
        SampleOptions.Builder options = SampleOptions.builder().seed(seed).shard(shard, 2);
        options.shuffle(seed < 2 ? SampleOptions.Shuffle.ROWS : SampleOptions.Shuffle.BLOCKS);
        options.filter(filter).batchRows(40);
        // Each batch comes from a sampler that resumes where the last one stopped.
        for (boolean isLeft = true; isLeft; ) {
          try (Sampler sampler = dataset.sample(options.blockRows(32).build())) {
            isLeft = sampler.next();
            epoch.addAll(isLeft ? rows(sampler.batch()) : List.of());
            options.position(sampler.position());
          }
        }
      }
      assertThat(epoch).containsExactlyInAnyOrderElementsOf(passing).isNotEqualTo(passing);
    }

    try (Dataset dataset = IcebergDataset.of(table).columns("part", "id").open()) {
      Nearest search = Nearest.of("vector", new float[] {1, 0}, Nearest.Metric.INNER_PRODUCT, 5);
      assertThat(rows(dataset.nearest(search, filter).rows()))
          .isEqualTo(
              passing.stream()
                  .sorted(comparingDouble(row -> -(Float) ((List<?>) row.get(2)).get(0)))
                  .limit(5)
                  .map(row -> List.of(row.get(1), row.get(0)))
                  .toList());
    }
  }

  @Test
  void anEmptyTableHasNoRowsAndOneOfAnotherFormatIsRefused() throws IOException {
    Table table =
        Fixtures.table(
            SCHEMA, PartitionSpec.unpartitioned(), Map.of("write.format.default", "avro"));
    try (Dataset dataset = IcebergDataset.of(table).open();
        Sampler sampler = dataset.sample(SampleOptions.builder().build())) {
      assertThat(dataset.take().columnCount()).isEqualTo(5);
      assertThat(sampler.next()).isFalse();
    }
    assertThatThrownBy(() -> IcebergDataset.of(table).columns("c").open())
        .hasMessageEndingWith("has no column 'c'");
    Fixtures.append(table, List.of(GenericRecord.create(table.schema()).copy("id", 1L)));
    assertThatThrownBy(() -> IcebergDataset.of(table).open())
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("is AVRO", "rewrite_data_files");
  }
}

package dev.gyre.iceberg.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** The ways in which a table can keep deleted rows in its data files. */
enum Deletes {
  POSITIONS(2),
  VECTORS(3),
  EQUALITY(2);

  private final int formatVersion;

  Deletes(int formatVersion) {
    this.formatVersion = formatVersion;
  }

  /** The properties of a table that deletes in this way. */
  String[] properties(String... more) {
    String[] own = Twins.rowLevel(formatVersion, "merge-on-read");
    String[] all = Arrays.copyOf(own, own.length + more.length);
    System.arraycopy(more, 0, all, own.length, more.length);
    return all;
  }

  /** Deletes the rows with these numbers in the column {@code id} from both unpartitioned twins. */
  void apply(Twins twins, List<?> ids) {
    if (this == EQUALITY) {
      twins.update(table -> byKey(table, null, "id", ids));
    } else {
      String list = ids.stream().map(String::valueOf).collect(Collectors.joining(", "));
      twins.run("DELETE FROM $t WHERE id IN (" + list + ")");
    }
  }

  /** Commits an equality delete, in the partition with one value or in an unpartitioned table. */
  static void byKey(Table table, Object partitionValue, String column, List<?> values) {
    Schema keys = table.schema().select(column);
    StructLike partition = null;
    if (partitionValue != null) {
      partition = new PartitionKey(table.spec(), table.schema());
      partition.set(0, partitionValue);
    }
    EqualityDeleteWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .equalityDeleteRowSchema(keys)
            .equalityFieldIds(new int[] {keys.findField(column).fieldId()})
            .build()
            .newEqualityDeleteWriter(
                OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(),
                table.spec(),
                partition);
    try (writer) {
      values.forEach(value -> writer.write(nest(keys.asStruct(), value)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  private static Record nest(Types.StructType single, Object value) {
    Record record = GenericRecord.create(single);
    boolean deeper = single.fields().get(0).type().isStructType();
    record.set(0, deeper ? nest(single.fields().get(0).type().asStructType(), value) : value);
    return record;
  }
}

package dev.gyre.iceberg.spark;

import dev.gyre.Batch;
import dev.gyre.iceberg.internal.read.Decoder;
import dev.gyre.spark.internal.vector.BatchLoader;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.data.vectorized.DeletedColumnVector;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Shows each scanned batch to Iceberg's reader as one reused {@link ColumnarBatch}. */
final class BatchDecoder implements Decoder<ColumnarBatch> {
  private final BatchLoader loader;
  private final ColumnVector[] vectors;
  private final ColumnarBatch batch;

  /** Where {@code _deleted} is, or -1. Iceberg finds it by its class, and replaces its values. */
  private final int deletedAt;

  private final DeletedColumnVector deleted = new DeletedColumnVector(Types.BooleanType.get());

  BatchDecoder(Schema schema, Batch scanned) {
    List<Types.NestedField> columns = schema.columns();
    loader =
        new BatchLoader(
            columns.stream().map(field -> SparkSchemaUtil.convert(field.type())).toList(), scanned);
    deletedAt =
        columns.stream()
            .map(Types.NestedField::fieldId)
            .toList()
            .indexOf(MetadataColumns.IS_DELETED.fieldId());
    vectors = new ColumnVector[columns.size()];
    batch = new ColumnarBatch(vectors);
  }

  @Override
  public int load() {
    ColumnarBatch loaded = loader.load();
    Arrays.setAll(vectors, i -> i == deletedAt ? deleted : loaded.column(i));
    if (deletedAt >= 0) {
      deleted.setValue(new boolean[loaded.numRows()]);
    }
    batch.setNumRows(loaded.numRows());
    return 1;
  }

  @Override
  public ColumnarBatch get(int index) {
    return batch;
  }
}

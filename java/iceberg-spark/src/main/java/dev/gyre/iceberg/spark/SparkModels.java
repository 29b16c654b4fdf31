package dev.gyre.iceberg.spark;

import dev.gyre.Batch;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.model.VortexModel;
import dev.gyre.iceberg.internal.read.Decoder;
import dev.gyre.iceberg.internal.read.Reading;
import dev.gyre.iceberg.internal.write.Encoder;
import dev.gyre.iceberg.spark.internal.scan.SparkReadSchemas;
import dev.gyre.spark.internal.write.RowWriter;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** The models for Spark's batches and rows. */
final class SparkModels {
  private SparkModels() {}

  static void register() {
    new VortexModel<ColumnarBatch, StructType>(
            ColumnarBatch.class,
            StructType.class,
            new Reading<>(
                /* inBatches= */ true,
                /* keepsDictionaries= */ true,
                SparkReadSchemas.FORM,
                (schema, constants, batch, reuse) -> new BatchDecoder(schema, batch)),
            null)
        .register();
    new VortexModel<InternalRow, StructType>(
            InternalRow.class,
            StructType.class,
            new Reading<>(
                /* inBatches= */ false,
                /* keepsDictionaries= */ true,
                SparkReadSchemas.FORM,
                (schema, constants, batch, reuse) -> new RowDecoder(schema, batch, reuse)),
            SparkModels::encoder)
        .register();
  }

  private static Encoder<InternalRow> encoder(
      Schema schema, @Nullable StructType engineSchema, VortexWriter writer) {
    abortWhenTaskEnds(writer);
    RowWriter rows =
        new RowWriter(
            engineSchema != null ? engineSchema : SparkSchemaUtil.convert(schema), writer);
    TaskContext task = TaskContext.get();
    return new Encoder<>() {
      @Override
      public void write(InternalRow row) throws IOException {
        rows.write(row);
      }

      @Override
      public boolean taskHasFailed() {
        return task != null && task.isFailed();
      }
    };
  }

  /**
   * When one file of a fanout write fails to close, Iceberg never closes the others. The reference
   * is weak because a task may finish thousands of files, whose buffers it must not keep.
   */
  private static void abortWhenTaskEnds(VortexWriter writer) {
    TaskContext task = TaskContext.get();
    if (task != null) {
      WeakReference<VortexWriter> open = new WeakReference<>(writer);
      TaskCompletionListener abort =
          unused -> Optional.ofNullable(open.get()).ifPresent(VortexWriter::abort);
      task.addTaskCompletionListener(abort);
    }
  }

  /** Copies rows out of the batches, as Iceberg may change a row or read on while one is in use. */
  private static final class RowDecoder implements Decoder<InternalRow> {
    private final BatchDecoder batches;
    private final ColumnarBatch batch;
    private final UnsafeProjection copier;
    private final boolean reuse;

    RowDecoder(Schema schema, Batch scanned, boolean reuse) {
      this.reuse = reuse;
      batches = new BatchDecoder(schema, scanned);
      batch = batches.get(0);
      copier = UnsafeProjection.create(SparkSchemaUtil.convert(schema));
    }

    @Override
    public int load() {
      batches.load();
      return batch.numRows();
    }

    @Override
    public InternalRow get(int index) {
      UnsafeRow row = copier.apply(batch.getRow(index));
      return reuse ? row : row.copy();
    }
  }
}

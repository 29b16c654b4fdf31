package dev.gyre.spark.internal.write;

import dev.gyre.DType;
import dev.gyre.VortexWriter;
import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** Writes Spark's rows into a {@link VortexWriter}, which stays the caller's to finish or close. */
public final class RowWriter {
  private final VortexWriter writer;
  private final StructWriter columns;

  /**
   * The writer's fields match those of the schema by position, at every depth, except that a struct
   * may leave out all its VOID fields. A field has the type that {@link SparkTypes} gives it, or is
   * an i32 for a narrower integer, or a UUID for a string.
   */
  public RowWriter(StructType schema, VortexWriter writer) {
    this.writer = writer;
    this.columns = StructWriter.of(schema, (DType.Struct) writer.schema(), writer::column);
  }

  /** Appends a row. If this throws, part of the row may be written, so the writer is abandoned. */
  public void write(InternalRow row) throws IOException {
    try {
      columns.write(row);
      writer.endRow();
    } catch (IOException | RuntimeException | Error e) {
      writer.abort();
      throw e;
    }
  }
}

package dev.gyre.iceberg.flink;

import dev.gyre.Batch;
import dev.gyre.iceberg.internal.read.Decoder;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;

/** Makes Flink's rows from a batch. Only the outer row is ever reused. */
final class RowDataDecoder implements Decoder<RowData> {
  private final Batch batch;
  private final boolean reuse;
  private final ColumnValues values = new ColumnValues();
  private final ColumnValues.Getter copies;
  private final BatchRow view;

  RowDataDecoder(Schema schema, Batch batch, boolean reuse) {
    this.batch = batch;
    this.reuse = reuse;
    ColumnValues.Getter[] columns = values.fields(schema.asStruct(), batch.root());
    copies = ColumnValues.struct(batch.root(), columns);
    view = new BatchRow(batch.root(), columns);
  }

  @Override
  public int load() {
    values.load();
    return batch.rowCount();
  }

  @Override
  public RowData get(int row) {
    return reuse ? view.moveTo(row) : (RowData) copies.get(row);
  }
}

package dev.gyre.iceberg.flink;

import dev.gyre.Vector;
import java.util.Arrays;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/** A view of one row of a batch, which makes no object for a number. */
final class BatchRow implements RowData {
  private final Vector[] vectors;
  private final ColumnValues.Getter[] objects;
  private RowKind kind = RowKind.INSERT;
  private int row;

  BatchRow(Vector struct, ColumnValues.Getter[] objects) {
    this.objects = objects;
    vectors = new Vector[objects.length];
    Arrays.setAll(vectors, struct::child);
  }

  BatchRow moveTo(int index) {
    row = index;
    kind = RowKind.INSERT;
    return this;
  }

  @Override
  public int getArity() {
    return vectors.length;
  }

  @Override
  public RowKind getRowKind() {
    return kind;
  }

  @Override
  public void setRowKind(RowKind newKind) {
    kind = newKind;
  }

  @Override
  public boolean isNullAt(int at) {
    return vectors[at].isNull(row);
  }

  @Override
  public boolean getBoolean(int at) {
    return vectors[at].getBoolean(row);
  }

  @Override
  public byte getByte(int at) {
    return (byte) getInt(at);
  }

  @Override
  public short getShort(int at) {
    return (short) getInt(at);
  }

  @Override
  public int getInt(int at) {
    // Of the types that Flink holds in an int, only a time is stored otherwise.
    return objects[at] instanceof ColumnValues.Times times
        ? times.millis(row)
        : vectors[at].getInt(row);
  }

  @Override
  public long getLong(int at) {
    return vectors[at].getLong(row);
  }

  @Override
  public float getFloat(int at) {
    return vectors[at].getFloat(row);
  }

  @Override
  public double getDouble(int at) {
    return vectors[at].getDouble(row);
  }

  @Override
  public StringData getString(int at) {
    return (StringData) objects[at].get(row);
  }

  @Override
  public DecimalData getDecimal(int at, int precision, int scale) {
    return (DecimalData) objects[at].get(row);
  }

  @Override
  public TimestampData getTimestamp(int at, int precision) {
    return (TimestampData) objects[at].get(row);
  }

  @Override
  public <T> RawValueData<T> getRawValue(int at) {
    throw new UnsupportedOperationException("Iceberg has no raw values");
  }

  @Override
  public byte[] getBinary(int at) {
    return (byte[]) objects[at].get(row);
  }

  @Override
  public ArrayData getArray(int at) {
    return (ArrayData) objects[at].get(row);
  }

  @Override
  public MapData getMap(int at) {
    return (MapData) objects[at].get(row);
  }

  @Override
  public RowData getRow(int at, int fieldCount) {
    return (RowData) objects[at].get(row);
  }

  @Override
  public Variant getVariant(int at) {
    return (Variant) objects[at].get(row);
  }
}

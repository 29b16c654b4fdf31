package dev.gyre.iceberg.flink;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/** Shows an array's elements as the fields of a row, since Flink gives the two no common type. */
final class ArrayAsRow implements RowData {
  private ArrayData array = new GenericArrayData(new int[0]);

  void wrap(ArrayData elements) {
    array = elements;
  }

  @Override
  public int getArity() {
    return array.size();
  }

  @Override
  public RowKind getRowKind() {
    return RowKind.INSERT;
  }

  @Override
  public void setRowKind(RowKind kind) {
    throw new UnsupportedOperationException("An array has no kind");
  }

  @Override
  public boolean isNullAt(int at) {
    return array.isNullAt(at);
  }

  @Override
  public boolean getBoolean(int at) {
    return array.getBoolean(at);
  }

  @Override
  public byte getByte(int at) {
    return array.getByte(at);
  }

  @Override
  public short getShort(int at) {
    return array.getShort(at);
  }

  @Override
  public int getInt(int at) {
    return array.getInt(at);
  }

  @Override
  public long getLong(int at) {
    return array.getLong(at);
  }

  @Override
  public float getFloat(int at) {
    return array.getFloat(at);
  }

  @Override
  public double getDouble(int at) {
    return array.getDouble(at);
  }

  @Override
  public StringData getString(int at) {
    return array.getString(at);
  }

  @Override
  public DecimalData getDecimal(int at, int precision, int scale) {
    return array.getDecimal(at, precision, scale);
  }

  @Override
  public TimestampData getTimestamp(int at, int precision) {
    return array.getTimestamp(at, precision);
  }

  @Override
  public <T> RawValueData<T> getRawValue(int at) {
    return array.getRawValue(at);
  }

  @Override
  public byte[] getBinary(int at) {
    return array.getBinary(at);
  }

  @Override
  public ArrayData getArray(int at) {
    return array.getArray(at);
  }

  @Override
  public MapData getMap(int at) {
    return array.getMap(at);
  }

  @Override
  public RowData getRow(int at, int fieldCount) {
    return array.getRow(at, fieldCount);
  }

  @Override
  public Variant getVariant(int at) {
    return array.getVariant(at);
  }
}

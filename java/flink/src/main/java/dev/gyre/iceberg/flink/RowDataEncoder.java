package dev.gyre.iceberg.flink;

import dev.gyre.ColumnBuilder;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import dev.gyre.iceberg.internal.write.Encoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Appends Flink's rows to a writer's columns. Iceberg's type says what to store, and Flink's how a
 * row holds it: a TINYINT is stored as an int, and a timestamp's layout depends on its precision.
 */
final class RowDataEncoder implements Encoder<RowData> {
  private interface Appender {
    void append(RowData row, int position);
  }

  private final VortexWriter writer;
  private final Consumer<RowData> columns;

  RowDataEncoder(Types.StructType schema, RowType rowType, VortexWriter writer) {
    this.writer = writer;
    columns = fields(schema, rowType, writer::column);
  }

  @Override
  public void write(RowData row) throws IOException {
    columns.accept(row);
    writer.endRow();
  }

  private static Consumer<RowData> fields(
      Types.StructType type, RowType held, IntFunction<ColumnBuilder> columns) {
    List<String> names = type.fields().stream().map(Types.NestedField::name).toList();
    if (!names.equals(held.getFieldNames())) {
      throw new IllegalArgumentException(
          "Flink's rows have the fields %s, where the table has %s"
              .formatted(held.getFieldNames(), names));
    }
    List<Appender> stored = new ArrayList<>();
    int[] positions = new int[names.size()];
    for (int i = 0; i < names.size(); i++) {
      Types.NestedField field = type.fields().get(i);
      if (VortexTypes.isStored(field)) {
        positions[stored.size()] = i;
        stored.add(present(field.type(), held.getTypeAt(i), columns.apply(stored.size())));
      }
    }
    Appender[] appenders = stored.toArray(Appender[]::new);
    ColumnBuilder[] builders = new ColumnBuilder[appenders.length];
    Arrays.setAll(builders, columns);
    return row -> {
      for (int i = 0; i < appenders.length; i++) {
        if (row.isNullAt(positions[i])) {
          builders[i].appendNull();
        } else {
          appenders[i].append(row, positions[i]);
        }
      }
    };
  }

  private static Consumer<ArrayData> elements(Type type, LogicalType held, ColumnBuilder column) {
    Appender present = present(type, held, column);
    ArrayAsRow elements = new ArrayAsRow();
    return array -> {
      elements.wrap(array);
      for (int i = 0; i < array.size(); i++) {
        if (array.isNullAt(i)) {
          column.appendNull();
        } else {
          present.append(elements, i);
        }
      }
    };
  }

  private static Appender present(Type type, LogicalType held, ColumnBuilder column) {
    return switch (type.typeId()) {
      case UNKNOWN -> (row, at) -> column.appendNull();
      case BOOLEAN -> (row, at) -> column.appendBoolean(row.getBoolean(at));
      case INTEGER, DATE ->
          switch (held.getTypeRoot()) {
            case TINYINT -> (row, at) -> column.appendInt(row.getByte(at));
            case SMALLINT -> (row, at) -> column.appendInt(row.getShort(at));
            default -> (row, at) -> column.appendInt(row.getInt(at));
          };
      case LONG ->
          switch (held.getTypeRoot()) {
            case TINYINT -> (row, at) -> column.appendLong(row.getByte(at));
            case SMALLINT -> (row, at) -> column.appendLong(row.getShort(at));
            case INTEGER -> (row, at) -> column.appendLong(row.getInt(at));
            default -> (row, at) -> column.appendLong(row.getLong(at));
          };
      case FLOAT -> (row, at) -> column.appendFloat(row.getFloat(at));
      case DOUBLE ->
          held.is(LogicalTypeRoot.FLOAT)
              ? (row, at) -> column.appendDouble(row.getFloat(at))
              : (row, at) -> column.appendDouble(row.getDouble(at));
      case DECIMAL -> decimal((Types.DecimalType) type, (DecimalType) held, column);
      case TIME -> (row, at) -> column.appendLong(row.getInt(at) * 1000L);
      case TIMESTAMP -> {
        int digits = LogicalTypeChecks.getPrecision(held);
        yield (row, at) -> column.appendLong(Timestamps.toMicros(row.getTimestamp(at, digits)));
      }
      case TIMESTAMP_NANO -> {
        int digits = LogicalTypeChecks.getPrecision(held);
        yield (row, at) -> column.appendLong(Timestamps.toNanos(row.getTimestamp(at, digits)));
      }
      case STRING -> (row, at) -> string(row.getString(at), column);
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> (row, at) -> bytes(row.getBinary(at), column);
      case UUID -> (row, at) -> uuid(row.getBinary(at), column);
      case VARIANT -> (row, at) -> variant((BinaryVariant) row.getVariant(at), column);
      case STRUCT -> struct(type.asStructType(), (RowType) held, column);
      case LIST -> list(type.asListType(), held.getChildren().get(0), column);
      case MAP -> map(type.asMapType(), held.getChildren(), column);
    };
  }

  private static Appender decimal(Types.DecimalType type, DecimalType held, ColumnBuilder column) {
    int precision = held.getPrecision();
    int scale = held.getScale();
    return (row, at) -> {
      DecimalData value = row.getDecimal(at, precision, scale);
      if (value.isCompact()
          && value.scale() == type.scale()
          && value.precision() <= type.precision()) {
        column.appendUnscaled(value.toUnscaledLong());
      } else {
        column.appendDecimal(value.toBigDecimal());
      }
    };
  }

  private static void string(StringData value, ColumnBuilder column) {
    BinaryStringData text = (BinaryStringData) value;
    MemorySegment[] segments = text.getSegments();
    if (segments.length == 1 && !segments[0].isOffHeap()) {
      column.appendBytes(segments[0].getArray(), text.getOffset(), text.getSizeInBytes());
    } else {
      bytes(text.toBytes(), column);
    }
  }

  private static void bytes(byte[] value, ColumnBuilder column) {
    column.appendBytes(value, 0, value.length);
  }

  private static void uuid(byte[] value, ColumnBuilder column) {
    column.child(0).appendAll(value, 0, value.length);
    column.endList();
  }

  private static void variant(BinaryVariant value, ColumnBuilder column) {
    bytes(value.getMetadata(), column.child(0));
    bytes(value.getValue(), column.child(1));
    column.endStruct();
  }

  private static Appender struct(Types.StructType type, RowType held, ColumnBuilder column) {
    Consumer<RowData> fields = fields(type, held, column::child);
    int count = held.getFieldCount();
    return (row, at) -> {
      fields.accept(row.getRow(at, count));
      column.endStruct();
    };
  }

  private static Appender list(Types.ListType type, LogicalType held, ColumnBuilder column) {
    Consumer<ArrayData> elements = elements(type.elementType(), held, column.child(0));
    return (row, at) -> {
      elements.accept(row.getArray(at));
      column.endList();
    };
  }

  /** A MULTISET has only the type of its keys, and counts as its values. */
  private static Appender map(Types.MapType type, List<LogicalType> held, ColumnBuilder column) {
    ColumnBuilder entries = column.child(0);
    Consumer<ArrayData> keys = elements(type.keyType(), held.get(0), entries.child(0));
    Consumer<ArrayData> values =
        elements(type.valueType(), held.size() > 1 ? held.get(1) : new IntType(), entries.child(1));
    return (row, at) -> {
      MapData map = row.getMap(at);
      keys.accept(map.keyArray());
      values.accept(map.valueArray());
      column.endList();
    };
  }
}

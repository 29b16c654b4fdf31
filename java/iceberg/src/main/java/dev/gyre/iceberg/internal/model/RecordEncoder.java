package dev.gyre.iceberg.internal.model;

import dev.gyre.ColumnBuilder;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import dev.gyre.iceberg.internal.write.Encoder;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.Variant;

/** Appends generic records to a writer's columns. */
public final class RecordEncoder implements Encoder<Record> {
  private final VortexWriter writer;
  private final Consumer<StructLike> columns;

  public RecordEncoder(Types.StructType schema, VortexWriter writer) {
    this.writer = writer;
    columns = fields(schema, writer::column);
  }

  @Override
  public void write(Record record) throws IOException {
    columns.accept(record);
    writer.endRow();
  }

  private static Consumer<StructLike> fields(
      Types.StructType type, IntFunction<ColumnBuilder> columns) {
    List<Consumer<StructLike>> fields = new ArrayList<>();
    for (int i = 0; i < type.fields().size(); i++) {
      int position = i;
      Types.NestedField field = type.fields().get(i);
      if (VortexTypes.isStored(field)) {
        Consumer<Object> encoder = nullable(field.type(), columns.apply(fields.size()));
        fields.add(struct -> encoder.accept(struct.get(position, Object.class)));
      }
    }
    return struct -> {
      for (int i = 0; i < fields.size(); i++) {
        fields.get(i).accept(struct);
      }
    };
  }

  private static Consumer<Object> nullable(Type type, ColumnBuilder column) {
    Consumer<Object> present = present(type, column);
    return value -> {
      if (value == null) {
        column.appendNull();
        return;
      }
      try {
        present.accept(value);
      } catch (ClassCastException e) {
        throw new IllegalArgumentException(
            column + " cannot hold a " + value.getClass().getName(), e);
      }
    };
  }

  private static Consumer<Object> present(Type type, ColumnBuilder column) {
    return switch (type.typeId()) {
      case UNKNOWN -> value -> column.appendNull();
      case BOOLEAN -> value -> column.appendBoolean((Boolean) value);
      case INTEGER -> value -> column.appendInt((Integer) value);
      case LONG -> value -> column.appendLong((Long) value);
      case FLOAT -> value -> column.appendFloat((Float) value);
      case DOUBLE -> value -> column.appendDouble((Double) value);
      case DECIMAL -> value -> column.appendDecimal((BigDecimal) value);
      case STRING -> value -> column.appendString(((CharSequence) value).toString());
      case BINARY, GEOMETRY, GEOGRAPHY -> value -> column.appendBytes((ByteBuffer) value);
      case UUID -> column::appendObject;
      case DATE -> value -> column.appendInt(DateTimeUtil.daysFromDate((LocalDate) value));
      case TIME -> value -> column.appendLong(DateTimeUtil.microsFromTime((LocalTime) value));
      case TIMESTAMP ->
          VortexTypes.isZoned(type)
              ? value ->
                  column.appendLong(DateTimeUtil.microsFromTimestamptz((OffsetDateTime) value))
              : value -> column.appendLong(DateTimeUtil.microsFromTimestamp((LocalDateTime) value));
      case TIMESTAMP_NANO ->
          VortexTypes.isZoned(type)
              ? value ->
                  column.appendLong(DateTimeUtil.nanosFromTimestamptz((OffsetDateTime) value))
              : value -> column.appendLong(DateTimeUtil.nanosFromTimestamp((LocalDateTime) value));
      case FIXED -> value -> column.appendBytes((byte[]) value, 0, ((byte[]) value).length);
      case VARIANT -> value -> variant((Variant) value, column);
      case STRUCT -> struct(type.asStructType(), column);
      case LIST -> list(type.asListType(), column);
      case MAP -> map(type.asMapType(), column);
    };
  }

  private static void variant(Variant variant, ColumnBuilder column) {
    ByteBuffer metadata = littleEndian(variant.metadata().sizeInBytes());
    variant.metadata().writeTo(metadata, 0);
    column.child(0).appendBytes(metadata.clear());
    ByteBuffer value = littleEndian(variant.value().sizeInBytes());
    variant.value().writeTo(value, 0);
    column.child(1).appendBytes(value.clear());
    column.endStruct();
  }

  private static ByteBuffer littleEndian(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Consumer<Object> struct(Types.StructType type, ColumnBuilder column) {
    Consumer<StructLike> fields = fields(type, column::child);
    return value -> {
      fields.accept((StructLike) value);
      column.endStruct();
    };
  }

  private static Consumer<Object> list(Types.ListType type, ColumnBuilder column) {
    Consumer<Object> elements = nullable(type.elementType(), column.child(0));
    return value -> {
      ((Iterable<?>) value).forEach(elements);
      column.endList();
    };
  }

  private static Consumer<Object> map(Types.MapType type, ColumnBuilder column) {
    Consumer<Object> keys = nullable(type.keyType(), column.child(0).child(0));
    Consumer<Object> values = nullable(type.valueType(), column.child(0).child(1));
    return value -> {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        keys.accept(entry.getKey());
        values.accept(entry.getValue());
      }
      column.endList();
    };
  }
}

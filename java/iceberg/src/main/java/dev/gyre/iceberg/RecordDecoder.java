package dev.gyre.iceberg;

import dev.gyre.Batch;
import dev.gyre.DType;
import dev.gyre.Vector;
import dev.gyre.iceberg.internal.Source;
import dev.gyre.iceberg.internal.VortexModel;
import dev.gyre.iceberg.internal.VortexTypes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/**
 * Makes generic records from a batch. Only the outer record is ever reused: Iceberg's delete loader
 * keeps shallow copies of it.
 */
final class RecordDecoder implements VortexModel.Decoder<Record> {
  private interface Getter {
    @Nullable Object get(int row);
  }

  private final Batch batch;
  private final boolean reuse;
  private final GenericRecord template;
  private final Getter[] columns;

  RecordDecoder(Source.Struct source, Batch batch, boolean reuse) {
    this.batch = batch;
    this.reuse = reuse;
    template = GenericRecord.create(source.type());
    columns = fields(source, batch.root());
    if (batch.schema().nullable()) {
      // Iceberg has no null rows, so in one that is null every stored column must be.
      for (int i = 0; i < columns.length; i++) {
        Getter column = columns[i];
        if (source.members().get(i).child() != Source.NOT_STORED) {
          columns[i] = row -> batch.root().isNull(row) ? null : column.get(row);
        }
      }
    }
  }

  @Override
  public int load() {
    return batch.rowCount();
  }

  @Override
  public Record get(int row) {
    return fill(reuse ? template : template.copy(), columns, row);
  }

  private static Record fill(Record record, Getter[] fields, int row) {
    for (int i = 0; i < fields.length; i++) {
      record.set(i, fields[i].get(row));
    }
    return record;
  }

  private Getter[] fields(Source.Struct struct, Vector vector) {
    return struct.members().stream()
        .map(
            member ->
                member.child() == Source.NOT_STORED
                    ? supplied(member.source())
                    : stored(member.source(), vector.child(member.child())))
        .toArray(Getter[]::new);
  }

  /** Gives what Iceberg supplies where the file has no value, which for most fields is null. */
  private Getter supplied(Source source) {
    if (source instanceof Source.Constant constant) {
      return row -> constant.value();
    } else if (source instanceof Source.Inherited inherited) {
      return row -> inherited.base() + (inherited.addsPosition() ? batch.position(row) : 0);
    }
    return source instanceof Source.Deleted ? row -> false : row -> null;
  }

  private Getter stored(Source source, Vector vector) {
    Getter absent = supplied(source);
    Getter present;
    if (source instanceof Source.Struct struct) {
      present = struct(struct, vector);
    } else if (source instanceof Source.ListOf list) {
      present = list(list, vector);
    } else if (source instanceof Source.MapOf map) {
      present = map(map, vector);
    } else if (source instanceof Source.Constant) {
      present = absent;
    } else {
      present = column(source.type(), vector);
    }
    return row -> vector.isNull(row) ? absent.get(row) : present.get(row);
  }

  private Getter struct(Source.Struct source, Vector vector) {
    GenericRecord empty = GenericRecord.create(source.type());
    Getter[] fields = fields(source, vector);
    return row -> fill(empty.copy(), fields, row);
  }

  private Getter list(Source.ListOf source, Vector vector) {
    Getter elements = stored(source.element(), vector.child(0));
    return row -> {
      List<@Nullable Object> list = new ArrayList<>(vector.end(row) - vector.start(row));
      for (int i = vector.start(row); i < vector.end(row); i++) {
        list.add(elements.get(i));
      }
      return list;
    };
  }

  private Getter map(Source.MapOf source, Vector vector) {
    Getter keys = stored(source.key(), vector.child(0).child(0));
    Getter values = stored(source.value(), vector.child(0).child(1));
    return row -> {
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int i = vector.start(row); i < vector.end(row); i++) {
        map.put(keys.get(i), values.get(i));
      }
      return map;
    };
  }

  private static Getter column(Type type, Vector vector) {
    return switch (type.typeId()) {
      case BOOLEAN -> vector::getBoolean;
      case INTEGER -> integers(vector, value -> (int) value);
      case LONG -> integers(vector, value -> value);
      case FLOAT -> vector::getObject;
      case DOUBLE -> doubles(vector);
      case DECIMAL -> vector::getDecimal;
      case DATE -> integers(vector, days -> GenericDataUtil.internalToGeneric(type, (int) days));
      case TIME, TIMESTAMP, TIMESTAMP_NANO -> temporals(type, vector);
      case STRING -> vector::getString;
      case UUID -> vector::getObject;
      case FIXED -> vector::getBytes;
      case BINARY, GEOMETRY, GEOGRAPHY -> row -> ByteBuffer.wrap(vector.getBytes(row));
      case VARIANT -> row -> variant(vector, row);
      case UNKNOWN, STRUCT, LIST, MAP -> throw new IllegalStateException("Not a column: " + type);
    };
  }

  private static Getter integers(Vector vector, LongFunction<Object> convert) {
    IntToLongFunction widened =
        switch (((DType.Primitive) vector.type().storage()).type()) {
          case I8 -> vector::getByte;
          case I16 -> vector::getShort;
          case I32 -> vector::getInt;
          case U8 -> row -> Byte.toUnsignedLong(vector.getByte(row));
          case U16 -> row -> Short.toUnsignedLong(vector.getShort(row));
          case U32 -> row -> Integer.toUnsignedLong(vector.getInt(row));
          default -> vector::getLong;
        };
    return row -> convert.apply(widened.applyAsLong(row));
  }

  private static Getter doubles(Vector vector) {
    return switch (((DType.Primitive) vector.type()).type()) {
      case F16 -> row -> (double) vector.getHalf(row);
      case F32 -> row -> (double) vector.getFloat(row);
      default -> vector::getDouble;
    };
  }

  private static Getter temporals(Type type, Vector vector) {
    long scale =
        ((DType.Extension) vector.type()).timeUnit().orElseThrow().nanos()
            / VortexTypes.unit(type).nanos();
    return integers(
        vector, count -> GenericDataUtil.internalToGeneric(type, Math.multiplyExact(count, scale)));
  }

  private static Variant variant(Vector vector, int row) {
    VariantMetadata metadata = VariantMetadata.from(littleEndian(vector.child(0), row));
    return Variant.of(metadata, VariantValue.from(metadata, littleEndian(vector.child(1), row)));
  }

  private static ByteBuffer littleEndian(Vector binary, int row) {
    return ByteBuffer.wrap(binary.getBytes(row)).order(ByteOrder.LITTLE_ENDIAN);
  }
}

package dev.gyre.iceberg.internal.model;

import dev.gyre.Batch;
import dev.gyre.Vector;
import dev.gyre.iceberg.internal.read.Decoder;
import dev.gyre.iceberg.internal.schema.SchemaBinder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/**
 * Makes generic records from a batch. Only the outer record is ever reused: Iceberg's delete loader
 * keeps shallow copies of it.
 */
final class RecordDecoder implements Decoder<Record> {
  private interface Getter {
    @Nullable Object get(int row);
  }

  private final Map<Integer, ?> constants;
  private final Batch batch;
  private final boolean reuse;
  private final GenericRecord template;
  private final Getter[] columns;

  RecordDecoder(Schema schema, Map<Integer, ?> constants, Batch batch, boolean reuse) {
    this.constants = constants;
    this.batch = batch;
    this.reuse = reuse;
    template = GenericRecord.create(schema);
    columns = fields(schema.asStruct(), batch.root());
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

  private Getter[] fields(Types.StructType struct, Vector vector) {
    Getter[] fields = new Getter[struct.fields().size()];
    Arrays.setAll(fields, i -> field(struct.fields().get(i), vector.child(i)));
    return fields;
  }

  /** Iceberg's other formats give back the very objects that they were given as constants. */
  private Getter field(Types.NestedField field, Vector vector) {
    Object given = SchemaBinder.isLineage(field.fieldId()) ? null : constants.get(field.fieldId());
    return given != null ? row -> given : nullable(field.type(), vector);
  }

  private Getter nullable(Type type, Vector vector) {
    Getter present = present(type, vector);
    return row -> vector.isNull(row) ? null : present.get(row);
  }

  private Getter present(Type type, Vector vector) {
    return switch (type.typeId()) {
      case UNKNOWN -> row -> null;
      case BOOLEAN -> vector::getBoolean;
      case INTEGER -> vector::getInt;
      case LONG -> vector::getLong;
      case FLOAT -> vector::getFloat;
      case DOUBLE -> vector::getDouble;
      case DECIMAL -> vector::getDecimal;
      case DATE -> row -> GenericDataUtil.internalToGeneric(type, vector.getInt(row));
      case TIME, TIMESTAMP, TIMESTAMP_NANO ->
          row -> GenericDataUtil.internalToGeneric(type, vector.getLong(row));
      case STRING -> vector::getString;
      case UUID -> vector::getObject;
      case FIXED -> vector::getBytes;
      case BINARY, GEOMETRY, GEOGRAPHY -> row -> ByteBuffer.wrap(vector.getBytes(row));
      case VARIANT -> row -> variant(vector, row);
      case STRUCT -> struct(type.asStructType(), vector);
      case LIST -> list(type.asListType(), vector);
      case MAP -> map(type.asMapType(), vector);
    };
  }

  private Getter struct(Types.StructType type, Vector vector) {
    GenericRecord empty = GenericRecord.create(type);
    Getter[] fields = fields(type, vector);
    return row -> fill(empty.copy(), fields, row);
  }

  private Getter list(Types.ListType type, Vector vector) {
    Getter elements = nullable(type.elementType(), vector.child(0));
    return row -> {
      List<@Nullable Object> list = new ArrayList<>(vector.end(row) - vector.start(row));
      for (int i = vector.start(row); i < vector.end(row); i++) {
        list.add(elements.get(i));
      }
      return list;
    };
  }

  private Getter map(Types.MapType type, Vector vector) {
    Getter keys = nullable(type.keyType(), vector.child(0).child(0));
    Getter values = nullable(type.valueType(), vector.child(0).child(1));
    return row -> {
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int i = vector.start(row); i < vector.end(row); i++) {
        map.put(keys.get(i), values.get(i));
      }
      return map;
    };
  }

  private static Variant variant(Vector vector, int row) {
    VariantMetadata metadata = VariantMetadata.from(littleEndian(vector.child(0), row));
    return Variant.of(metadata, VariantValue.from(metadata, littleEndian(vector.child(1), row)));
  }

  private static ByteBuffer littleEndian(Vector binary, int row) {
    return ByteBuffer.wrap(binary.getBytes(row)).order(ByteOrder.LITTLE_ENDIAN);
  }
}

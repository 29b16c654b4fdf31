package dev.gyre.iceberg.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.iceberg.testing.VortexFormatModelSuite;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.data.RowDataUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/**
 * Iceberg's format-model suite, for Flink's rows. Expected rows are made by Iceberg's own Parquet
 * reader.
 */
class RowDataFormatModelTest extends VortexFormatModelSuite<RowData> {
  @Override
  protected Class<RowData> engineType() {
    return RowData.class;
  }

  /** As in Iceberg's own run: the suite's times have microseconds, which Flink's cannot hold. */
  @Override
  protected Set<TypeID> unsupportedTypeIds() {
    return Set.of(TypeID.TIME);
  }

  @Override
  protected Object engineSchema(Schema schema) {
    return FlinkSchemaUtil.convert(schema);
  }

  @Override
  protected RowData convertToEngine(Record record, Schema schema) {
    return throughParquet(List.of(record), schema).get(0);
  }

  @Override
  protected List<RowData> convertToEngineRecords(List<Record> records, Schema schema) {
    return throughParquet(records, schema);
  }

  @Override
  protected void assertEquals(Schema schema, List<RowData> expected, List<RowData> actual) {
    LogicalType type = FlinkSchemaUtil.convert(schema);
    assertThat(actual.stream().map(row -> comparable(type, row)).toList())
        .isEqualTo(expected.stream().map(row -> comparable(type, row)).toList());
  }

  private static @Nullable Object comparable(LogicalType type, @Nullable Object value) {
    List<LogicalType> parts = type.getChildren();
    if (value instanceof RowData row) {
      return IntStream.range(0, parts.size())
          .mapToObj(
              i ->
                  row.isNullAt(i)
                      ? null
                      : comparable(
                          parts.get(i),
                          RowData.createFieldGetter(parts.get(i), i).getFieldOrNull(row)))
          .toList();
    } else if (value instanceof ArrayData array) {
      return elements(parts.get(0), array);
    } else if (value instanceof MapData map) {
      List<Object> keys = elements(parts.get(0), map.keyArray());
      List<Object> values = elements(parts.get(1), map.valueArray());
      Map<Object, Object> entries = new HashMap<>();
      IntStream.range(0, map.size()).forEach(i -> entries.put(keys.get(i), values.get(i)));
      return entries;
    } else if (value instanceof BinaryVariant variant) {
      VariantMetadata names = VariantMetadata.from(littleEndian(variant.getMetadata()));
      return VariantValue.from(names, littleEndian(variant.getValue())).toString();
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static List<Object> elements(LogicalType type, ArrayData array) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    return IntStream.range(0, array.size())
        .mapToObj(i -> comparable(type, getter.getElementOrNull(array, i)))
        .toList();
  }

  @Override
  protected Object convertConstantToEngine(Type type, Object value) {
    if (!(value instanceof StructLike partition)) {
      return RowDataUtil.convertConstant(type, value);
    }
    List<Types.NestedField> fields = type.asStructType().fields();
    GenericRowData row = new GenericRowData(fields.size());
    for (int i = 0; i < Math.min(fields.size(), partition.size()); i++) {
      row.setField(
          i, RowDataUtil.convertConstant(fields.get(i).type(), partition.get(i, Object.class)));
    }
    return row;
  }
}

package dev.gyre.iceberg.flink;

import dev.gyre.Constant;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.model.VortexModel;
import dev.gyre.iceberg.internal.read.Reading;
import dev.gyre.iceberg.internal.schema.ValueForm;
import dev.gyre.iceberg.internal.write.Encoder;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/** The model for Flink's rows. */
final class RowDataModel {
  private RowDataModel() {}

  static void register() {
    new VortexModel<RowData, RowType>(
            RowData.class,
            RowType.class,
            new Reading<>(
                /* inBatches= */ false,
                /* keepsDictionaries= */ true,
                new ValueForm(/* uuidsAsText= */ false, RowDataModel::constant),
                (schema, constants, batch, reuse) -> new RowDataDecoder(schema, batch, reuse)),
            RowDataModel::encoder)
        .register();
  }

  private static Encoder<RowData> encoder(
      Schema schema, @Nullable RowType rowType, VortexWriter writer) {
    TaskWriters.abortWhenTaskEnds(writer);
    return new RowDataEncoder(
        schema.asStruct(), rowType != null ? rowType : FlinkSchemaUtil.convert(schema), writer);
  }

  /** Converts a partition value or a metadata column's from Flink's form. */
  private static Constant constant(Type type, @Nullable Object value) {
    if (value == null) {
      return Constant.NULL;
    } else if (value instanceof RowData row) {
      List<Types.NestedField> fields = type.asStructType().fields();
      return Constant.ofParts(
          IntStream.range(0, fields.size())
              .mapToObj(i -> constant(fields.get(i).type(), field(row, i, fields.get(i).type())))
              .toList());
    }
    Object internal =
        switch (type.typeId()) {
          case STRING -> value.toString();
          case DECIMAL -> ((DecimalData) value).toBigDecimal();
          case TIME -> (Integer) value * 1000L;
          case TIMESTAMP -> Timestamps.toMicros((TimestampData) value);
          case TIMESTAMP_NANO -> Timestamps.toNanos((TimestampData) value);
          case UUID -> UUIDUtil.convert((byte[]) value);
          default -> value;
        };
    return ValueForm.GENERIC.toConstant().apply(type, internal);
  }

  private static @Nullable Object field(RowData row, int position, Type type) {
    return RowData.createFieldGetter(FlinkSchemaUtil.convert(type).copy(true), position)
        .getFieldOrNull(row);
  }
}

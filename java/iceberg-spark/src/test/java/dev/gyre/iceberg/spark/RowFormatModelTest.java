package dev.gyre.iceberg.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.iceberg.testing.VortexFormatModelSuite;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;

/**
 * Iceberg's format-model suite, for Spark's rows. Expected rows are made by Iceberg's own Parquet
 * reader.
 */
class RowFormatModelTest extends VortexFormatModelSuite<InternalRow> {
  @Override
  protected Class<InternalRow> engineType() {
    return InternalRow.class;
  }

  /** Iceberg maps these to no Spark type, so the tests of nothing but them are skipped. */
  @Override
  protected Set<TypeID> unsupportedTypeIds() {
    return Set.of(TypeID.TIME, TypeID.TIMESTAMP_NANO);
  }

  @Override
  protected Object engineSchema(Schema schema) {
    return SparkSchemaUtil.convert(schema);
  }

  @Override
  protected InternalRow convertToEngine(Record record, Schema schema) {
    return convertToEngineRecords(List.of(record), schema).get(0);
  }

  @Override
  protected List<InternalRow> convertToEngineRecords(List<Record> records, Schema schema) {
    return throughParquet(records, schema);
  }

  @Override
  protected void assertEquals(Schema schema, List<InternalRow> expected, List<InternalRow> actual) {
    UnsafeProjection canonical = UnsafeProjection.create(SparkSchemaUtil.convert(schema));
    assertThat(actual.stream().map(row -> canonical.apply(row).copy()).toList())
        .isEqualTo(expected.stream().map(row -> canonical.apply(row).copy()).toList());
  }

  @Override
  protected Object convertConstantToEngine(Type type, Object value) {
    if (!(value instanceof StructLike partition)) {
      return SparkUtil.internalToSpark(type, value);
    }
    List<Types.NestedField> fields = type.asStructType().fields();
    InternalRow row = new GenericInternalRow(fields.size());
    for (int i = 0; i < Math.min(fields.size(), partition.size()); i++) {
      row.update(
          i, SparkUtil.internalToSpark(fields.get(i).type(), partition.get(i, Object.class)));
    }
    return row;
  }
}

package dev.gyre.iceberg;

import dev.gyre.iceberg.testing.VortexFormatModelSuite;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.DataTestHelpers;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;

/** Iceberg's format-model suite, for generic records. */
class RecordFormatModelTest extends VortexFormatModelSuite<Record> {
  @Override
  protected Class<Record> engineType() {
    return Record.class;
  }

  @Override
  protected Object engineSchema(Schema schema) {
    return null;
  }

  @Override
  protected Record convertToEngine(Record record, Schema schema) {
    return record;
  }

  @Override
  protected void assertEquals(Schema schema, List<Record> expected, List<Record> actual) {
    DataTestHelpers.assertEquals(schema.asStruct(), expected, actual);
  }

  @Override
  protected Object convertConstantToEngine(Type type, Object value) {
    if (!(value instanceof StructLike partition)) {
      return value;
    }
    Record record = GenericRecord.create(type.asStructType());
    for (int i = 0; i < Math.min(record.size(), partition.size()); i++) {
      record.set(i, partition.get(i, Object.class));
    }
    return record;
  }
}

package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.reader;
import static dev.gyre.iceberg.Fixtures.write;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.DataTestBase;
import org.apache.iceberg.data.DataTestHelpers;
import org.apache.iceberg.data.RandomGenericData;
import org.apache.iceberg.data.Record;

/** Iceberg's suite of types and defaults, with every optional feature on. */
class DataTypesTest extends DataTestBase {
  @Override
  protected void writeAndValidate(Schema schema) {
    writeAndValidate(schema, schema);
  }

  @Override
  protected void writeAndValidate(Schema written, Schema expected) {
    validate(written, expected, RandomGenericData.generate(written, 100, 1));
  }

  @Override
  protected void writeAndValidate(Schema schema, List<Record> records) {
    validate(schema, schema, records);
  }

  private static void validate(Schema written, Schema expected, List<Record> records) {
    List<Record> read =
        list(
            reader(write(written, records).input(), expected).idToConstant(ID_TO_CONSTANT).build());
    assertThat(read).hasSameSizeAs(records);
    for (int i = 0; i < read.size(); i++) {
      DataTestHelpers.assertEquals(
          expected.asStruct(), records.get(i), read.get(i), ID_TO_CONSTANT, i);
    }
  }

  @Override
  protected boolean supportsDefaultValues() {
    return true;
  }

  @Override
  protected boolean supportsUnknown() {
    return true;
  }

  @Override
  protected boolean supportsTimestampNanos() {
    return true;
  }

  @Override
  protected boolean supportsVariant() {
    return true;
  }

  @Override
  protected boolean supportsGeospatial() {
    return true;
  }

  @Override
  protected boolean supportsRowLineage() {
    return true;
  }
}

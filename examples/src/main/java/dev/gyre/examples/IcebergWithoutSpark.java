package dev.gyre.examples;

import static org.apache.iceberg.types.Types.NestedField.required;

import dev.gyre.iceberg.GyreIceberg;
import java.io.IOException;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** Writes and queries an Iceberg table of Vortex files with Iceberg's own Java API. */
public final class IcebergWithoutSpark {
  private IcebergWithoutSpark() {}

  public static void main(String[] args) throws IOException {
    GyreIceberg.install(); // Before anything else uses Iceberg.

    Schema schema =
        new Schema(
            required(1, "id", Types.LongType.get()), required(2, "city", Types.StringType.get()));
    try (InMemoryCatalog catalog = new InMemoryCatalog()) {
      catalog.initialize("example", Map.of());
      catalog.createNamespace(Namespace.of("db"));
      Table table =
          catalog.createTable(
              TableIdentifier.of("db", "cities"),
              schema,
              PartitionSpec.unpartitioned(),
              Map.of("write.format.default", "vortex"));

      FileFormat vortex = FileFormat.fromString("vortex");
      OutputFileFactory files = OutputFileFactory.builderFor(table, 0, 0).format(vortex).build();
      DataWriter<Record> writer =
          new GenericFileWriterFactory.Builder(table)
              .build()
              .newDataWriter(files.newOutputFile(), table.spec(), null);
      try (writer) {
        writer.write(GenericRecord.create(schema).copy("id", 1L, "city", "Lisbon"));
        writer.write(GenericRecord.create(schema).copy("id", 2L, "city", "Osaka"));
      }
      table.newAppend().appendFile(writer.toDataFile()).commit();

      try (CloseableIterable<Record> rows =
          IcebergGenerics.read(table).where(Expressions.equal("id", 2L)).build()) {
        for (Record row : rows) {
          System.out.println(
              row.getField("city") + " from a " + writer.toDataFile().format() + " file");
        }
      }
    }
  }
}

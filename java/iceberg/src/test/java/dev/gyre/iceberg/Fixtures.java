package dev.gyre.iceberg;

import dev.gyre.DType;
import dev.gyre.VortexWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.formats.FileWriterBuilder;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** Short ways to make files and tables in memory, and to read them. */
final class Fixtures {
  static final FileFormat VORTEX = FileFormat.fromString("vortex");
  static final TableIdentifier TABLE = TableIdentifier.of("db", "t");

  private Fixtures() {}

  /** A file and its manifest entry. */
  record Written(InputFile input, DataFile entry) {}

  static Record record(Types.StructType type, Object... values) {
    Record record = GenericRecord.create(type);
    for (int i = 0; i < values.length; i++) {
      record.set(i, values[i]);
    }
    return record;
  }

  /** Returns a record of one column for each value. */
  static List<Record> column(Schema schema, Object... values) {
    return Arrays.stream(values).map(value -> record(schema.asStruct(), value)).toList();
  }

  static FileWriterBuilder<DataWriter<Record>, Object> writer(
      FileFormat format, OutputFile file, Schema schema) {
    return FormatModelRegistry.<Record, Object>dataWriteBuilder(
            format, Record.class, EncryptedFiles.plainAsEncryptedOutput(file))
        .schema(schema)
        .spec(PartitionSpec.unpartitioned());
  }

  static Written write(Schema schema, Iterable<Record> records) {
    return write(VORTEX, schema, records, builder -> builder);
  }

  static Written write(
      FileFormat format,
      Schema schema,
      Iterable<Record> records,
      UnaryOperator<FileWriterBuilder<DataWriter<Record>, Object>> options) {
    OutputFile file = new InMemoryOutputFile();
    try {
      DataFile entry = finish(options.apply(writer(format, file, schema)).build(), records);
      return new Written(file.toInputFile(), entry);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static DataFile finish(DataWriter<Record> writer, Iterable<Record> records) throws IOException {
    try (writer) {
      writer.write(records);
    }
    return writer.toDataFile();
  }

  /** Writes a file that knows nothing of Iceberg. */
  static InputFile writePlain(OutputFile file, DType type, Object[]... rows) throws IOException {
    try (OutputStream stream = file.create();
        VortexWriter writer = VortexWriter.create(stream, type)) {
      for (Object[] row : rows) {
        writer.writeRow(row);
      }
      writer.finish();
    }
    return file.toInputFile();
  }

  static Object[] row(Object... values) {
    return values;
  }

  static ReadBuilder<Record, Object> reader(InputFile file, Schema projection) {
    return FormatModelRegistry.<Record, Object>readBuilder(VORTEX, Record.class, file)
        .project(projection);
  }

  static <T> List<T> list(CloseableIterable<T> items) {
    try (items) {
      List<T> list = new ArrayList<>();
      items.forEach(list::add);
      return list;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<Object> values(CloseableIterable<Record> records, String column) {
    return list(CloseableIterable.transform(records, record -> record.getField(column)));
  }

  static InMemoryCatalog catalog() {
    InMemoryCatalog catalog = new InMemoryCatalog();
    catalog.initialize("memory", Map.of("warehouse", "/" + UUID.randomUUID()));
    catalog.createNamespace(Namespace.of("db"));
    return catalog;
  }

  static Table table(Schema schema, PartitionSpec spec, Map<String, String> properties) {
    Map<String, String> all = new HashMap<>(Map.of("write.format.default", "vortex"));
    all.putAll(properties);
    return catalog().createTable(TABLE, schema, spec, all);
  }

  /** Commits one file of records to an unpartitioned table, in its default format. */
  static DataFile append(Table table, Iterable<Record> records) throws IOException {
    DataWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .build()
            .newDataWriter(
                OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(),
                table.spec(),
                null);
    DataFile file = finish(writer, records);
    table.newAppend().appendFile(file).commit();
    return file;
  }
}

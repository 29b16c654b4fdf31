package dev.gyre.iceberg.internal.model;

import dev.gyre.ColumnBuilder;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.read.Reading;
import dev.gyre.iceberg.internal.schema.ValueForm;
import dev.gyre.iceberg.internal.write.Encoder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;

/** The models that need no engine. */
public final class GenericModels {
  private GenericModels() {}

  public static VortexModel<Record, Void> records() {
    return new VortexModel<>(
        Record.class,
        Void.class,
        new Reading<>(
            /* inBatches= */ false,
            /* keepsDictionaries= */ false,
            ValueForm.GENERIC,
            RecordDecoder::new),
        (schema, unused, writer) -> new RecordEncoder(schema.asStruct(), writer));
  }

  public static void register() {
    records().register();
    new VortexModel<PositionDelete<Object>, Void>(
            PositionDelete.deleteClass(),
            Void.class,
            null,
            (schema, unused, writer) -> new PositionDeleteEncoder(writer))
        .register();
  }

  /** Deletes come sorted by path, so each path is encoded once. */
  private static final class PositionDeleteEncoder implements Encoder<PositionDelete<Object>> {
    private final VortexWriter writer;
    private final ColumnBuilder paths;
    private final ColumnBuilder positions;
    private String path = "";
    private byte[] utf8 = {};

    PositionDeleteEncoder(VortexWriter writer) {
      this.writer = writer;
      paths = writer.column(0);
      positions = writer.column(1);
    }

    @Override
    public void write(PositionDelete<Object> delete) throws IOException {
      if (!path.contentEquals(delete.path())) {
        path = delete.path().toString();
        utf8 = path.getBytes(StandardCharsets.UTF_8);
      }
      paths.appendBytes(utf8, 0, utf8.length);
      positions.appendLong(delete.pos());
      writer.endRow();
    }
  }
}

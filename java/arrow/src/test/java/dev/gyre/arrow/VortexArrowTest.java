package dev.gyre.arrow;

import static dev.gyre.DType.field;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.Batch;
import dev.gyre.ClosedException;
import dev.gyre.DType;
import dev.gyre.Gyre;
import dev.gyre.ScanOptions;
import dev.gyre.TimeUnit;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.util.Text;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class VortexArrowTest {
  private static final int ROWS = 5000;
  private static final DType SCHEMA =
      DType.struct(
          field("id", DType.i64()),
          field("name", DType.utf8().asNullable()),
          field("price", DType.decimal(9, 2)),
          field("at", DType.timestamp(TimeUnit.MICROSECONDS, "UTC")),
          field("tags", DType.list(DType.i32())),
          field("attributes", DType.map(DType.utf8(), DType.bool())));

  private final BufferAllocator allocator = new RootAllocator();
  private final VortexFile file = VortexFile.open(sample());

  @AfterEach
  void closeAndCheckArrowForLeaks() {
    file.close();
    allocator.close();
  }

  private static List<Object> row(int id) {
    String name = id % 5 == 0 ? null : "n" + id % 3;
    return asList(
        (long) id,
        name,
        BigDecimal.valueOf(id, 2),
        Instant.ofEpochSecond(id),
        List.of(id, 7),
        Map.of("even", id % 2 == 0));
  }

  private static byte[] sample() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(bytes, SCHEMA)) {
      for (int id = 0; id < ROWS; id++) {
        writer.writeRow(row(id).toArray());
      }
      writer.finish();
    } catch (IOException e) {
      throw new AssertionError(e);
    }
    return bytes.toByteArray();
  }

  private ArrowReader reader() {
    return VortexArrow.reader(
        file.scan(ScanOptions.builder().batchRows(999).keepDictionaries(true).build()), allocator);
  }

  @Test
  void arrowSeesTheValues() throws IOException {
    int id = 0;
    try (ArrowReader reader = reader()) {
      VectorSchemaRoot root = reader.getVectorSchemaRoot();
      while (reader.loadNextBatch()) {
        for (int i = 0; i < root.getRowCount(); i++, id++) {
          Object name = row(id).get(1);
          assertThat(root.getVector("id").getObject(i)).isEqualTo((long) id);
          assertThat(root.getVector("name").getObject(i))
              .isEqualTo(name == null ? null : new Text((String) name));
          assertThat(root.getVector("price").getObject(i)).isEqualTo(row(id).get(2));
          assertThat(root.getVector("at").getObject(i)).isEqualTo(id * 1_000_000L);
          assertThat(root.getVector("tags").getObject(i)).isEqualTo(List.of(id, 7));
        }
      }
    }
    assertThat(id).isEqualTo(ROWS);
  }

  @Test
  void aBatchKeepsItsNativeBuffersAliveAfterEverythingIsClosed() throws IOException {
    try (BigIntVector kept = new BigIntVector("id", allocator)) {
      ArrowReader reader = reader();
      reader.loadNextBatch();
      reader.getVectorSchemaRoot().getVector("id").makeTransferPair(kept).transfer();
      reader.close();
      file.close();
      assertThat(Gyre.liveHandles()).isZero();
      assertThat(Gyre.nativeBytes()).isPositive();
      assertThat(kept.get(998)).isEqualTo(998);
      assertThatThrownBy(reader::loadNextBatch).isInstanceOf(ClosedException.class);
    }
    assertThat(Gyre.nativeBytes()).isZero();
  }

  @Test
  void batchesThatArrowOwnsAreWritten() throws IOException {
    ByteArrayOutputStream ipc = new ByteArrayOutputStream();
    try (ArrowReader reader = reader();
        ArrowStreamWriter stream = new ArrowStreamWriter(reader.getVectorSchemaRoot(), null, ipc)) {
      while (reader.loadNextBatch()) {
        stream.writeBatch();
      }
    }
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    try (ArrowReader source =
            new ArrowStreamReader(new ByteArrayInputStream(ipc.toByteArray()), allocator);
        VortexWriter writer = VortexWriter.create(copy, VortexArrow.schema(source, allocator))) {
      assertThat(VortexArrow.write(source, writer, allocator).rowCount()).isEqualTo(ROWS);
    }
    try (VortexFile copied = VortexFile.open(copy.toByteArray())) {
      assertThat(copied.schema()).isEqualTo(SCHEMA);
      Batch batch = copied.take(LongStream.range(0, ROWS).toArray());
      for (int id = 0; id < ROWS; id++) {
        assertThat(batch.row(id)).isEqualTo(row(id));
      }
    }
  }

  @Test
  void aFailedWriteReleasesArrowsBuffers() throws IOException {
    DType other = DType.struct(field("id", DType.utf8()));
    try (ArrowReader source = reader();
        VortexWriter writer = VortexWriter.create(OutputStream.nullOutputStream(), other)) {
      assertThatThrownBy(() -> VortexArrow.write(source, writer, allocator))
          .isInstanceOf(IllegalArgumentException.class);
      assertThatThrownBy(() -> VortexArrow.write(source, writer, allocator))
          .isInstanceOf(ClosedException.class);
    }
    assertThat(allocator.getAllocatedMemory()).isZero();
  }
}

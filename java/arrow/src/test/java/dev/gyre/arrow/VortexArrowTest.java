package dev.gyre.arrow;

import static dev.gyre.DType.field;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.Batch;
import dev.gyre.ClosedException;
import dev.gyre.Constant;
import dev.gyre.DType;
import dev.gyre.Dataset;
import dev.gyre.Gyre;
import dev.gyre.Literal;
import dev.gyre.ReadField;
import dev.gyre.ReadSchema;
import dev.gyre.SampleOptions;
import dev.gyre.Sampler;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.TimeUnit;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.LargeVarCharVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.Text;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
  void aDatasetGivesItsTakesAndEpochsToArrow() throws IOException {
    byte[] content = sample();
    try (Dataset dataset = Dataset.builder().add(() -> VortexFile.open(content)).open()) {
      try (ArrowReader reader = VortexArrow.reader(dataset.scan(7, 3, 7), allocator)) {
        assertThat(reader.loadNextBatch()).isTrue();
        assertThat(reader.getVectorSchemaRoot().getVector("id")).hasToString("[7, 3, 7]");
        assertThat(reader.loadNextBatch()).isFalse();
      }
      Sampler sampler = dataset.sample(SampleOptions.builder().batchRows(3).build());
      try (ArrowReader reader = VortexArrow.reader(sampler.asScan(), allocator)) {
        for (int batch = 1; batch <= 2; batch++) {
          assertThat(reader.loadNextBatch()).isTrue();
          assertThat(reader.getVectorSchemaRoot().getVector("id"))
              .hasToString(Arrays.toString(sampler.indices()));
          assertThat(sampler.position()).isEqualTo(3L * batch);
        }
      }
    }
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
  void arrowSeesTheRequestedSchema() throws IOException {
    ReadSchema schema =
        ReadSchema.of(
            ReadField.stored("at", DType.timestamp(TimeUnit.SECONDS, "UTC")),
            ReadField.constant("city", DType.utf8(), Constant.of(Literal.of("Oslo"))),
            ReadField.position("row"));
    ScanOptions options =
        ScanOptions.builder().schema(schema).batchRows(999).keepDictionaries(true).build();
    long id = 0;
    try (ArrowReader reader = VortexArrow.reader(file.scan(options), allocator)) {
      VectorSchemaRoot root = reader.getVectorSchemaRoot();
      while (reader.loadNextBatch()) {
        for (int i = 0; i < root.getRowCount(); i++, id++) {
          assertThat(root.getVector("at").getObject(i)).isEqualTo(id);
          assertThat(root.getVector("city").getObject(i)).isEqualTo(new Text("Oslo"));
          assertThat(root.getVector("row").getObject(i)).isEqualTo(id);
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

  @Test
  void rowsWrittenBeforeArrowsComeFirst() throws IOException {
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    try (ArrowReader source = reader();
        VortexWriter writer = VortexWriter.create(copy, SCHEMA)) {
      writer.writeRow(row(-1).toArray());
      VortexArrow.write(source, writer, allocator);
    }
    try (VortexFile copied = VortexFile.open(copy.toByteArray())) {
      assertThat(copied.take(0, 1, ROWS).column("id").longs()).startsWith(-1, 0, ROWS - 1);
    }
  }

  @Test
  void aScanWithPositionsIsRefusedAndClosed() {
    Scan scan = file.scan(ScanOptions.builder().positions(true).build());
    assertThatThrownBy(() -> VortexArrow.reader(scan, allocator))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("positions(true)", "Batch.position");
    assertThatThrownBy(scan::next).isInstanceOf(ClosedException.class);
  }

  /** Returns a reader of one batch, which {@code fill} puts into a vector of this field. */
  private ArrowReader readerOf(Field field, BiConsumer<FieldVector, DictionaryProvider> fill) {
    return new ArrowReader(allocator) {
      private boolean done;

      @Override
      public boolean loadNextBatch() throws IOException {
        if (done) {
          return false;
        }
        VectorSchemaRoot root = getVectorSchemaRoot();
        root.allocateNew();
        root.setRowCount(1);
        fill.accept(root.getVector(0), this);
        done = true;
        return true;
      }

      @Override
      public long bytesRead() {
        return 0;
      }

      @Override
      protected void closeReadSource() {}

      @Override
      protected Schema readSchema() {
        return new Schema(List.of(field));
      }
    };
  }

  private long write(Field field, BiConsumer<FieldVector, DictionaryProvider> fill)
      throws IOException {
    try (ArrowReader source = readerOf(field, fill);
        VortexWriter writer =
            VortexWriter.create(
                OutputStream.nullOutputStream(),
                VortexArrow.schema(source, allocator),
                WriteOptions.builder().editions(List.of("none")).build())) {
      return VortexArrow.write(source, writer, allocator).rowCount();
    }
  }

  private static void endAt(FieldVector strings, int offset) {
    VariableWidthFieldVector vector = (VariableWidthFieldVector) strings;
    vector.setSafe(0, new byte[] {'a'});
    vector.setValueCount(1);
    int width = vector instanceof LargeVarCharVector ? Long.BYTES : Integer.BYTES;
    vector.getOffsetBuffer().setInt(width, offset);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 1 << 30, -1})
  void anOffsetBeyondItsBufferIsRefusedWhereverTheStringsAre(int offset) throws IOException {
    Field text = Field.nullable("text", new ArrowType.Utf8());
    FieldType coded =
        new FieldType(true, text.getType(), new DictionaryEncoding(7, false, null), null);
    Map<Field, BiConsumer<FieldVector, DictionaryProvider>> cases =
        Map.of(
            text,
            (vector, unused) -> endAt(vector, offset),
            Field.nullable("large", new ArrowType.LargeUtf8()),
            (vector, unused) -> endAt(vector, offset),
            new Field("struct", FieldType.nullable(new ArrowType.Struct()), List.of(text)),
            (vector, unused) -> endAt(vector.getChildrenFromFields().get(0), offset),
            new Field("coded", coded, null),
            (unused, dictionaries) -> endAt(dictionaries.lookup(7).getVector(), offset));
    for (var each : cases.entrySet()) {
      if (offset == 1) {
        assertThat(write(each.getKey(), each.getValue())).isEqualTo(1);
      } else {
        assertThatThrownBy(() -> write(each.getKey(), each.getValue()))
            .isInstanceOf(IllegalArgumentException.class)
            .hasMessageContaining("claims");
      }
    }
  }

  @Test
  void theBoundsOfEachLayoutAreKnown() throws IOException {
    List<Field> item = List.of(Field.nullable("item", new ArrowType.Int(32, true)));
    for (ArrowType type :
        List.of(
            new ArrowType.Null(),
            new ArrowType.Bool(),
            new ArrowType.Utf8View(),
            new ArrowType.FixedSizeBinary(3),
            new ArrowType.Decimal(50, 0, 256),
            new ArrowType.LargeList(),
            new ArrowType.ListView(),
            new ArrowType.FixedSizeList(2))) {
      Field field = new Field("v", FieldType.nullable(type), type.isComplex() ? item : null);
      assertThat(write(field, (vector, unused) -> {})).as("%s", type).isEqualTo(1);
    }
    BiConsumer<FieldVector, DictionaryProvider> tooMany =
        (vector, unused) ->
            vector.loadFieldBuffers(
                new ArrowFieldNode(1 << 24, 0),
                List.of(allocator.getEmpty(), allocator.getEmpty()));
    assertThatThrownBy(() -> write(item.get(0), tooMany))
        .hasMessage("The vector 'item' claims 67108864 bytes of a DATA buffer that has 0");
  }

  @Test
  void theViewOfANullMayHoldAnything() throws IOException {
    Field field = Field.nullable("v", new ArrowType.Utf8View());
    assertThat(write(field, (vector, unused) -> vector.getDataBuffer().setOne(0L, 16L)))
        .isEqualTo(1);
  }

  /** Arrow Java imports 64 levels beneath the root, of which a map takes two. */
  @ParameterizedTest
  @ValueSource(strings = {"struct", "list", "map"})
  void theDeepestTypesThatArrowTakesCrossBothWays(String kind) throws Exception {
    DType type = DType.i32();
    Object value = 7;
    for (int depth = 1; depth < 64 - (kind.equals("map") ? 32 : 0); depth++) {
      value = kind.equals("list") ? List.of(value) : Map.of("f", value);
      type =
          switch (kind) {
            case "struct" -> DType.struct(field("f", type));
            case "list" -> DType.list(type);
            default -> DType.map(DType.utf8(), type);
          };
    }
    DType schema = DType.struct(field("v", type));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(bytes, schema)) {
      writer.writeRow(value);
      writer.finish();
    }
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    FutureTask<?> task =
        new FutureTask<>(
            () -> {
              try (VortexFile deep = VortexFile.open(bytes.toByteArray());
                  ArrowReader source = VortexArrow.reader(deep.scan(), allocator);
                  VortexWriter writer =
                      VortexWriter.create(copy, VortexArrow.schema(source, allocator))) {
                return VortexArrow.write(source, writer, allocator);
              }
            });
    // The core's tests bound the stack. Here Arrow's crates may be built unoptimised.
    new Thread(null, task, "large stack", 16 << 20).start();
    task.get();
    try (VortexFile copied = VortexFile.open(copy.toByteArray())) {
      assertThat(copied.take(0).row(0)).containsExactly(value);
    }
  }
}

package dev.gyre;

import static dev.gyre.DType.field;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Java side of a dataset. The core's tests hold its rows against scans of random tables. */
class DatasetTest {
  private static final int FILES = 4;
  private static final int FILE_ROWS = 20_000;
  private static final DType SCHEMA =
      DType.struct(
          field("id", DType.i64()),
          field("noise", DType.i64()),
          field("point", DType.fixedSizeList(DType.f32(), 2)));
  private static final List<byte[]> CONTENTS = new ArrayList<>();

  private final Queue<BytesReader> readers = new ConcurrentLinkedQueue<>();
  private volatile BytesReader.Hook afterOpening = request -> {};

  @BeforeAll
  static void write() throws IOException {
    for (long first = 0; first < FILES * FILE_ROWS; first += FILE_ROWS) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      try (VortexWriter writer = VortexWriter.create(bytes, SCHEMA)) {
        for (long id = first; id < first + FILE_ROWS; id++) {
          writer.writeRow(id, Samples.noise(id), List.of((float) id, 0f));
        }
        writer.finish();
      }
      CONTENTS.add(bytes.toByteArray());
    }
  }

  private Dataset.Builder remoteFiles() {
    Dataset.Builder builder = Dataset.builder();
    for (byte[] content : CONTENTS) {
      builder.add(
          () -> {
            BytesReader reader = new BytesReader(content, 8);
            readers.add(reader);
            VortexFile file = VortexFile.open(reader);
            reader.hook = request -> afterOpening.before(request);
            return file;
          });
    }
    return builder;
  }

  private static long[] ids(Batch batch) {
    long[] ids = Arrays.copyOf(batch.column("id").longs(), batch.rowCount());
    assertThat(Arrays.copyOf(batch.column("noise").longs(), ids.length))
        .isEqualTo(LongStream.of(ids).map(Samples::noise).toArray());
    return ids;
  }

  private static void await(CountDownLatch latch) throws IOException {
    try {
      assertThat(latch.await(30, TimeUnit.SECONDS)).isTrue();
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }

  @Test
  void threadsShareABoundedCacheAndReuseTheirBatches() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(3);
    try (Dataset dataset = remoteFiles().openFiles(2).open()) {
      assertThat(dataset.schema()).isEqualTo(SCHEMA);
      Callable<Void> takes =
          () -> {
            Batch batch = dataset.take();
            for (int seed = 0; seed < 10; seed++) {
              long[] indices = new Random(seed).longs(seed, 0, dataset.rowCount()).toArray();
              assertThat(dataset.take(batch, indices)).isSameAs(batch);
              assertThat(ids(batch)).isEqualTo(indices);
            }
            return null;
          };
      for (Future<Void> done : threads.invokeAll(List.of(takes, takes, takes))) {
        done.get();
      }
      assertThat(readers).filteredOn(reader -> reader.closes.get() == 0).hasSize(2);
    } finally {
      threads.shutdown();
    }
    assertThat(readers).allMatch(reader -> reader.closes.get() == 1);
  }

  @Test
  void readsOfDifferentFilesOverlap() throws IOException {
    CountDownLatch allAreReading = new CountDownLatch(FILES);
    afterOpening =
        request -> {
          allAreReading.countDown();
          await(allAreReading);
        };
    long[] indices = LongStream.range(0, FILES).map(file -> file * FILE_ROWS).toArray();
    try (Dataset dataset = remoteFiles().open()) {
      assertThat(ids(dataset.take(indices))).isEqualTo(indices);
    }
    assertThat(allAreReading.getCount()).isZero();
  }

  @Test
  void aSamplerFetchesAheadAndResumes() throws IOException {
    CountDownLatch laterFilesAreRead = new CountDownLatch(3);
    afterOpening = request -> laterFilesAreRead.countDown();
    SampleOptions.Builder options =
        SampleOptions.builder().shuffle(SampleOptions.Shuffle.NONE).batchRows(10);
    try (Dataset dataset = remoteFiles().columns("id", "noise").open()) {
      try (Sampler sampler = dataset.sample(options.build())) {
        assertThat(sampler.next()).isTrue();
        await(laterFilesAreRead);
        assertThat(sampler.asScan().counters().requests()).isOne();
        options.position(sampler.position());
      }
      try (Sampler sampler = dataset.sample(options.build())) {
        assertThat(sampler.next()).isTrue();
        assertThat(ids(sampler.batch()))
            .isEqualTo(sampler.indices())
            .isEqualTo(LongStream.range(10, 20).toArray());
      }
    }
  }

  @Test
  void closingASamplerEndsTheWaitForItsReads() throws Exception {
    CountDownLatch isReading = new CountDownLatch(1);
    CountDownLatch isClosed = new CountDownLatch(1);
    afterOpening =
        request -> {
          isReading.countDown();
          await(isClosed);
        };
    try (Dataset dataset = remoteFiles().open()) {
      Sampler sampler = dataset.sample(SampleOptions.builder().build());
      FutureTask<Boolean> next = new FutureTask<>(sampler::next);
      new Thread(next).start();
      await(isReading);
      sampler.close();
      isClosed.countDown();
      assertThatThrownBy(next::get).hasCauseInstanceOf(ClosedException.class);
      assertThat(ids(dataset.take(7))).containsExactly(7);
    }
  }

  @Test
  void aDatasetAndAScanFindTheNearestRowsThatPass() throws IOException {
    Nearest search = Nearest.of("point", new float[] {FILE_ROWS - 0.75f, 0}, Nearest.Metric.L2, 3);
    Filter filter = Filter.column("id").compare(Filter.Op.NE, Literal.of(FILE_ROWS - 2L));
    try (Dataset dataset = remoteFiles().columns("id", "noise").open()) {
      Neighbours found = dataset.nearest(search, filter);
      assertThat(ids(found.rows()))
          .isEqualTo(found.indices())
          .containsExactly(FILE_ROWS - 1, FILE_ROWS, FILE_ROWS + 1);
      assertThat(found.scores()).containsExactly(0.25f, 0.75f, 1.75f);
      assertThatThrownBy(
              () -> dataset.nearest(Nearest.of("point", new float[3], Nearest.Metric.L2, 1)))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("has 2 numbers, but the query vector has 3");
    }
    try (VortexFile file = VortexFile.open(new BytesReader(CONTENTS.get(0), 8));
        Scan scan = file.scan(ScanOptions.builder().filter(filter).nearest(search).build())) {
      assertThat(scan.next()).isTrue();
      assertThat(ids(scan.batch())).containsExactly(FILE_ROWS - 4, FILE_ROWS - 3, FILE_ROWS - 1);
      assertThat(scan.next()).isFalse();
    }
  }

  @Test
  void failuresNameTheirCauseAndLeaveTheDatasetUsable(@TempDir Path folder) throws IOException {
    Path first = Files.write(folder.resolve("first"), CONTENTS.get(0));
    Path second = Files.write(folder.resolve("second"), CONTENTS.get(1));
    Path other = Files.write(folder.resolve("other"), Samples.file());
    assertThatThrownBy(() -> Dataset.open(List.of(first, other))).hasMessageContaining("\"point\"");
    assertThatThrownBy(() -> Dataset.open(List.of())).hasMessageContaining("needs a schema");

    Dataset dataset = Dataset.open(List.of(first, second));
    try (dataset) {
      Files.delete(second);
      assertThatThrownBy(() -> dataset.take(0, FILE_ROWS))
          .isInstanceOf(FileNotFoundException.class)
          .hasMessageContaining("second");
      Files.move(other, second);
      assertThatThrownBy(() -> dataset.take(FILE_ROWS)).hasMessageContaining("but had 20000 when");
      assertThatThrownBy(() -> dataset.take(2 * FILE_ROWS)).hasMessageContaining("no row 40000");
      assertThatThrownBy(() -> dataset.take(-1)).hasMessageContaining("must not be negative");
      assertThat(ids(dataset.take(5, 5))).containsExactly(5, 5);
    }
    assertThatThrownBy(() -> dataset.take(0)).isInstanceOf(ClosedException.class);
  }
}

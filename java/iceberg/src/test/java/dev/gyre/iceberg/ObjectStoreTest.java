package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.VORTEX;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.RangeReader;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.iceberg.internal.io.InputFiles;
import dev.gyre.iceberg.testing.Store;
import dev.gyre.iceberg.testing.StoreServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.encryption.EncryptingFileIO;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.encryption.EncryptionTestHelpers;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a scan asks of an object store, through each store's own client. */
@Timeout(300)
class ObjectStoreTest {
  private static final int COLUMNS = 8;
  private static final Schema SCHEMA =
      new Schema(
          IntStream.range(0, COLUMNS)
              .mapToObj(i -> required(i + 1, "c" + i, Types.LongType.get()))
              .toList());
  private static final List<Integer> TWO = List.of(1, 5);
  private static final List<Integer> ALL = IntStream.range(0, COLUMNS).boxed().toList();
  private static final EncryptionManager KEYS = EncryptionTestHelpers.createEncryptionManager();

  private static final Map<Store, FileIO> clients = new EnumMap<>(Store.class);
  private static final long[] sums = new long[COLUMNS];
  private static int rowCount;
  private static StoreServer server;
  private static ByteBuffer secretKey;

  /** Spark 3.5's Hadoop runs these tests too, with only its S3A. */
  static Stream<Store> stores() {
    return Boolean.getBoolean("gyre.test.onlyS3a")
        ? Stream.of(Store.S3A)
        : Stream.of(Store.values());
  }

  static Stream<Arguments> plainAndEncrypted() {
    return stores()
        .flatMap(store -> Stream.of(Arguments.of(store, false), Arguments.of(store, true)));
  }

  @BeforeAll
  static void start(TestInfo test) throws IOException {
    rowCount = test.getTags().contains("soak") ? 1_800_000 : 300_000;
    Arrays.fill(sums, 0);
    server = new StoreServer();
    stores().forEach(store -> clients.put(store, connect(store)));
    store("plain.vortex", VORTEX, false);
    store("plain.parquet", FileFormat.PARQUET, false);
    secretKey = store("secret.vortex", VORTEX, true);
    Random random = new Random(1);
    LongStream.range(0, (long) rowCount * COLUMNS)
        .forEach(i -> sums[(int) (i % COLUMNS)] += random.nextLong());
  }

  /** Both S3 clients get a pool of eight connections. The others have no setting for one. */
  private static FileIO connect(Store store) {
    Map<String, String> settings = new HashMap<>(store.settings(server));
    settings.put("http-client.apache.max-connections", "8");
    settings.put("fs.s3a.connection.maximum", "8");
    settings.put("fs.defaultFS", "s3a://bucket");
    Configuration hadoop = new Configuration();
    settings.forEach(hadoop::set);
    return CatalogUtil.loadFileIO(store.fileIo(), settings, hadoop);
  }

  /** Stores random numbers, which take eight bytes each in any format. Returns the key metadata. */
  private static ByteBuffer store(String name, FileFormat format, boolean encrypted)
      throws IOException {
    InMemoryOutputFile file = new InMemoryOutputFile(name);
    EncryptedOutputFile output =
        encrypted ? KEYS.encrypt(file) : EncryptedFiles.plainAsEncryptedOutput(file);
    Random random = new Random(1);
    Record row = GenericRecord.create(SCHEMA);
    var writer =
        FormatModelRegistry.<Record, Object>dataWriteBuilder(format, Record.class, output)
            .schema(SCHEMA)
            .spec(PartitionSpec.unpartitioned())
            .keyMetadata(output.keyMetadata())
            .set("write.parquet.compression-codec", "uncompressed")
            .build();
    try (writer) {
      for (int i = 0; i < rowCount; i++) {
        ALL.forEach(column -> row.set(column, random.nextLong()));
        writer.write(row);
      }
    }
    server.objects.put(name, file.toByteArray());
    return writer.toDataFile().keyMetadata();
  }

  @AfterAll
  static void stop() throws IOException {
    clients.values().forEach(FileIO::close);
    FileSystem.closeAll();
    server.close();
    server = null;
  }

  private static InputFile input(Store store, String name) {
    return clients.get(store).newInputFile(store.location(name), server.objects.get(name).length);
  }

  private static InputFile vortex(Store store, boolean encrypted) {
    return encrypted ? decrypting(store, "secret.vortex") : input(store, "plain.vortex");
  }

  private static InputFile decrypting(Store store, String name) {
    return EncryptingFileIO.combine(clients.get(store), KEYS)
        .newDecryptingInputFile(store.location(name), server.objects.get(name).length, secretKey);
  }

  private static String[] names(List<Integer> columns) {
    return columns.stream().map(column -> "c" + column).toArray(String[]::new);
  }

  private static void scan(InputFile input, List<Integer> columns) throws Exception {
    scan(input, columns, () -> null);
  }

  private static void scan(InputFile input, List<Integer> columns, Callable<?> afterFirstBatch)
      throws Exception {
    long[] seen = new long[columns.size()];
    try (VortexFile file = InputFiles.open(input);
        Scan scan = file.scan(ScanOptions.builder().columns(names(columns)).build())) {
      for (int batch = 0; scan.next(); batch++) {
        for (int column = 0; column < seen.length; column++) {
          var values = scan.batch().column(column);
          for (int row = 0; row < values.length(); row++) {
            seen[column] += values.getLong(row);
          }
        }
        if (batch == 0) {
          afterFirstBatch.call();
        }
      }
    }
    assertThat(seen).containsExactly(columns.stream().mapToLong(column -> sums[column]).toArray());
  }

  private static int requestsOfParquet(Store store, List<Integer> columns) throws IOException {
    InputFile input = input(store, "plain.parquet");
    server.resetCounts();
    try (var rows =
        FormatModelRegistry.<Record, Object>readBuilder(FileFormat.PARQUET, Record.class, input)
            .project(SCHEMA.select(names(columns)))
            .reuseContainers()
            .build()) {
      long sum = 0;
      for (Record row : rows) {
        sum += (Long) row.get(0);
      }
      assertThat(sum).isEqualTo(sums[columns.get(0)]);
    }
    return server.requestCount();
  }

  @ParameterizedTest
  @MethodSource("stores")
  void aScanTakesFewRequestsAndLittleMoreThanItsBytes(Store store) throws Exception {
    for (List<Integer> columns : List.of(TWO, ALL)) {
      int parquet = requestsOfParquet(store, columns);
      long needed = 8L * rowCount * columns.size();
      server.resetCounts();
      scan(vortex(store, false), columns);
      assertThat(server.requestCount()).isLessThanOrEqualTo(2 * parquet);
      assertThat(server.bytes.get()).isBetween(needed, needed * 6 / 5);

      int plain = server.requestCount();
      server.resetCounts();
      scan(vortex(store, true), columns);
      assertThat(server.requestCount()).isLessThanOrEqualTo(plain);
      long blocksAtBothEnds = server.requestCount() * (2L << 20);
      assertThat(server.bytes.get()).isBetween(needed, needed + blocksAtBothEnds);
    }
  }

  @ParameterizedTest
  @MethodSource("plainAndEncrypted")
  void sixteenScansShareEightConnections(Store store, boolean encrypted) throws Exception {
    CyclicBarrier allHaveRead = new CyclicBarrier(16);
    Callable<Void> scan =
        () -> {
          scan(vortex(store, encrypted), List.of(3), () -> allHaveRead.await(120, SECONDS));
          return null;
        };
    ExecutorService tasks = Executors.newCachedThreadPool();
    server.setLatency(20);
    try {
      for (Future<Void> task : tasks.invokeAll(Collections.nCopies(16, scan))) {
        task.get();
      }
    } finally {
      server.setLatency(0);
      tasks.shutdownNow();
    }
  }

  @ParameterizedTest
  @MethodSource("plainAndEncrypted")
  void aResetInMidBodyIsSurvived(Store store, boolean encrypted) throws Exception {
    server.getsUntilReset.set(2);
    scan(vortex(store, encrypted), TWO);
    assertThat(server.getsUntilReset.get()).as("GETs after the reset").isNegative();
  }

  @Test
  void aPathWithNoSchemeIsAsRemoteAsTheDefaultFileSystem() throws Exception {
    InputFile input = clients.get(Store.S3A).newInputFile("/plain.vortex");
    try (RangeReader reader = new InputFileRangeReader(input)) {
      assertThat(reader.concurrency()).isGreaterThan(1);
    }
    scan(input, TWO);
  }

  @ParameterizedTest
  @MethodSource("stores")
  void aMissingFileIsNotAskedForAgain(Store store) {
    InputFile missing = clients.get(store).newInputFile(store.location("missing"), 1000);
    server.resetCounts();
    assertThatThrownBy(() -> InputFiles.open(missing))
        .satisfiesAnyOf(
            thrown -> assertThat(thrown).isInstanceOf(NotFoundException.class),
            thrown -> assertThat(thrown).hasMessageContaining("Status Code: 404"));
    assertThat(server.requestCount()).isBetween(1, 2);
  }

  @Test
  void decryptedRangesAreThoseOfIcebergsOwnStream() throws IOException {
    InputFile input = vortex(Store.S3A, true);
    byte[] expected;
    try (InputStream stream = input.newStream()) {
      expected = stream.readAllBytes();
    }
    int block = 1 << 20;
    int[] edges = {1, block - 1, block, 2 * block + 1};
    try (RangeReader reader = new InputFileRangeReader(input)) {
      for (int start : edges) {
        for (int length : edges) {
          for (int from : new int[] {start, expected.length - length}) {
            byte[] read = new byte[length + 3];
            reader.readFully(from, read, 3, length);
            assertThat(Arrays.mismatch(read, 3, read.length, expected, from, from + length))
                .isEqualTo(-1);
          }
        }
      }
    }
  }

  @Test
  void anEncryptedFileThatWasAlteredOrCutIsRefused() {
    byte[] stored = server.objects.get("secret.vortex");
    int block = (1 << 20) + 28;
    byte[] swapped = stored.clone();
    System.arraycopy(stored, 8 + block, swapped, 8, block);
    server.objects.put("bad.vortex", swapped);
    assertThatThrownBy(() -> scan(decrypting(Store.S3A, "bad.vortex"), ALL))
        .hasMessageContaining("GCM tag check failed");
    server.objects.put("bad.vortex", Arrays.copyOf(stored, stored.length - 1));
    assertThatThrownBy(() -> scan(decrypting(Store.S3A, "bad.vortex"), ALL))
        .isInstanceOf(IOException.class);
    server.objects.remove("bad.vortex");
  }
}

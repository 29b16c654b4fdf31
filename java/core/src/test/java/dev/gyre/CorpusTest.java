package dev.gyre;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Files that the reference wrote, read through Java batches and compared with their inputs. */
class CorpusTest {
  private static final Path FOLDER =
      Path.of(System.getProperty("gyre.test.root"))
          .resolve(Objects.requireNonNullElse(System.getenv("GYRE_CORPUS"), "fixtures/corpus"));
  private static final OpenOptions ANY_TYPE = OpenOptions.builder().allowUnknown(true).build();
  private static final String METADATA = "corpus.metadata.";

  record Entry(String file, String expected, long rows) {}

  static Stream<Entry> all() throws IOException {
    return Files.readAllLines(FOLDER.resolve("MANIFEST.tsv")).stream()
        .skip(1)
        .map(line -> line.split("\t", -1))
        .map(cells -> new Entry(cells[0], cells[1], Long.parseLong(cells[3])));
  }

  static Stream<Entry> small() throws IOException {
    return all().filter(entry -> entry.rows() <= 20_000);
  }

  @ParameterizedTest
  @MethodSource("all")
  void readsFromAPath(Entry entry) throws IOException {
    try (VortexFile file = VortexFile.open(FOLDER.resolve(entry.file()), ANY_TYPE)) {
      assertReads(file, ScanOptions.ALL, entry);
    }
  }

  @ParameterizedTest
  @MethodSource("all")
  @Tag("soak")
  void allReadThroughARangeReader(Entry entry) throws IOException {
    readsThroughARangeReaderInOddBatchesWithDictionaries(entry);
  }

  @ParameterizedTest
  @MethodSource("small")
  void readsThroughARangeReaderInOddBatchesWithDictionaries(Entry entry) throws IOException {
    RangeReader reader = new BytesReader(Files.readAllBytes(FOLDER.resolve(entry.file())), 3);
    try (VortexFile file = VortexFile.open(reader, ANY_TYPE)) {
      assertReads(file, ScanOptions.builder().keepDictionaries(true).batchRows(777).build(), entry);
    }
  }

  @ParameterizedTest
  @MethodSource("small")
  void survivesACopyThroughJavaBatches(Entry entry) throws IOException {
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    try (VortexFile file = VortexFile.open(FOLDER.resolve(entry.file()), ANY_TYPE);
        Scan scan = file.scan(ScanOptions.builder().keepDictionaries(true).build())) {
      WriteOptions.Builder options = WriteOptions.builder().editions(List.of("none"));
      file.metadataKeys().forEach(key -> options.metadata(key, file.metadata(key).orElseThrow()));
      try (VortexWriter writer = VortexWriter.create(copy, file.schema(), options.build())) {
        while (scan.next()) {
          writer.write(scan.batch());
        }
        writer.finish();
      }
    }
    try (VortexFile file = VortexFile.open(copy.toByteArray(), ANY_TYPE)) {
      assertReads(file, ScanOptions.ALL, entry);
    }
  }

  private static void assertReads(VortexFile file, ScanOptions options, Entry entry)
      throws IOException {
    try (ExpectedTable expected = new ExpectedTable(FOLDER.resolve(entry.expected()));
        Scan scan = file.scan(options)) {
      assertThat(file.rowCount()).isEqualTo(entry.rows());
      assertThat(file.schema()).isEqualTo(expected.schema()).isEqualTo(scan.schema());
      Map<String, String> metadata = new TreeMap<>();
      for (String key : file.metadataKeys()) {
        metadata.put(METADATA + key, HexFormat.of().formatHex(file.metadata(key).orElseThrow()));
      }
      Map<String, String> wanted = new TreeMap<>(expected.metadata());
      wanted.keySet().removeIf(key -> !key.startsWith(METADATA));
      assertThat(metadata).isEqualTo(wanted);
      while (scan.next()) {
        expected.expect(scan.batch());
      }
      assertThat(expected.isAtEnd()).as("no row is missing").isTrue();
    }
  }
}

package dev.gyre.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExamplesTest {
  private interface Program {
    void start(String[] args) throws IOException;
  }

  private static final Path ROOT = Path.of(System.getProperty("gyre.test.root"));

  @TempDir Path folder;

  private List<String> run(Program program, String... files) throws IOException {
    PrintStream original = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      program.start(
          Stream.of(files).map(file -> folder.resolve(file).toString()).toArray(String[]::new));
    } finally {
      System.setOut(original);
    }
    return printed.toString(UTF_8).lines().toList();
  }

  @Test
  void flightsAreWrittenCopiedAndRead() throws IOException {
    run(WriteFlights::main, "flights.vortex");
    assertThat(run(CopyThroughArrow::main, "flights.vortex", "copy.vortex"))
        .containsExactly("3 rows");
    assertThat(run(ReadAndFilter::main, "copy.vortex"))
        .containsExactly(
            "[2013-01-01, JFK, 75]",
            "[2013-01-01, EWR, null]",
            "[2013-01-02, JFK, -3]",
            "72 minutes late from JFK");
    assertThat(run(ReadAsSchema::main, "copy.vortex")).containsExactly("[75, ?, 0]", "[-3, ?, 2]");
    assertThat(run(TotalDelays::main, "copy.vortex"))
        .containsExactly("[JFK, 2, 4320]", "[EWR, 1, null]");
  }

  @Test
  void samplesAreTheRowsThatWereAskedFor() throws IOException {
    assertThat(run(SampleEmbeddings::main, "embeddings.vortex"))
        .hasSize(3)
        .allMatch(line -> line.matches("row (\\d+): embedding \\1\\.0, image \\1"));
  }

  @Test
  void icebergWorksWithoutSpark() throws IOException {
    assertThat(run(IcebergWithoutSpark::main)).containsExactly("Osaka from a VORTEX file");
  }

  @Test
  void twoEpochsOfAnIcebergTableFindTheWeight() throws IOException {
    assertThat(run(IcebergEpochs::main)).containsExactly("weight 3 after 600 rows");
  }

  /** NumPy gives the same lines and scores. */
  @Test
  void aSearchOfRealEmbeddingsAnswersTheQuestion() throws IOException {
    String zen = ROOT.resolve("fixtures/embeddings/zen.vortex").toString();
    assertThat(run(SearchEmbeddings::main, zen))
        .containsExactly(
            "Should a program hide its failures?",
            "50%: Errors should never pass silently.",
            "36%: If the implementation is hard to explain, it's a bad idea.");
  }

  @ParameterizedTest
  @ValueSource(strings = {"docs/java.md", "docs/datasets.md"})
  void theDocsQuoteTheseExamples(String page) throws IOException {
    StringBuilder sources = new StringBuilder();
    try (Stream<Path> files =
        Files.list(ROOT.resolve("examples/src/main/java/dev/gyre/examples"))) {
      for (Path file : files.toList()) {
        sources.append(Files.readString(file).replaceAll("\\s", ""));
      }
    }
    Pattern block = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
    assertThat(
            block
                .matcher(Files.readString(ROOT.resolve(page)))
                .results()
                .map(match -> match.group(1)))
        .isNotEmpty()
        .allMatch(code -> sources.indexOf(code.replaceAll("\\s", "")) >= 0);
  }
}

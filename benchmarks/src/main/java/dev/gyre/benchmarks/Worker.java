package dev.gyre.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.Gyre;
import dev.gyre.SampleOptions.Shuffle;
import dev.gyre.WriteOptions.LayoutPreset;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The JVM's side of the benchmarks, which Python times. It takes one tab-separated command a line,
 * and answers each with a line.
 */
public final class Worker {
  private final Takes takes = new Takes();
  private final Datasets datasets = new Datasets();
  private final HeldRows held = new HeldRows();

  private Worker() {}

  public static void main(String[] args) throws Exception {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Worker worker = new Worker();
    for (String line; (line = commands.readLine()) != null; ) {
      System.out.println(worker.run(line.split("\t", -1)));
    }
  }

  private static long[] numbers(String[] words) {
    return Arrays.stream(words).skip(1).mapToLong(Long::parseLong).toArray();
  }

  private Object run(String[] words) throws Exception {
    Path path = Path.of(words.length > 1 ? words[1] : "");
    return switch (words[0]) {
      case "library" -> Gyre.nativeLibrary();
      case "scan" -> Scans.intoBatches(path, words[2], words[3].equals("totals"));
      case "scan-to-arrow" -> ArrowScans.gyre(path, words[2].equals("totals"));
      case "scan-with-vortex-jni" -> ArrowScans.vortexJni(path, words[2].equals("totals"));
      case "scan-on-threads" -> Scans.onThreads(path, Integer.parseInt(words[2]));
      case "count-even-parts" -> Scans.countEvenParts(path, Integer.parseInt(words[2]));
      case "scan-peak" -> Scans.peakNativeBytes(path);
      case "scan-garbage" -> Scans.heapBytesPerRow(path);
      case "open" -> takes.open(path, words[2]);
      case "take" -> takes.take(numbers(words));
      case "taken" -> takes.totals();
      case "dataset-open" -> datasets.open(path, words[2], Integer.parseInt(words[3]));
      case "dataset-take" -> datasets.take(numbers(words));
      case "dataset-taken" -> datasets.totals();
      case "epoch" -> datasets.epoch(Shuffle.valueOf(words[1]));
      case "search" -> datasets.search(Arrays.asList(words).subList(1, words.length));
      case "import" -> ArrowFiles.convert(path, Path.of(words[2]), LayoutPreset.valueOf(words[3]));
      case "hold" -> held.load(path);
      case "copy" -> held.copy();
      case "write" -> held.write(path, words[2].equals("compact"), Long.parseLong(words[3]));
      case "write-peak" -> held.peakNativeBytesOfWrite(path, Long.parseLong(words[2]));
      default -> throw new IllegalArgumentException("Unknown command " + words[0]);
    };
  }
}

package dev.gyre.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.gyre.Batch;
import dev.gyre.DType;
import dev.gyre.Dataset;
import dev.gyre.DatasetFile;
import dev.gyre.Nearest;
import dev.gyre.ReadField;
import dev.gyre.ReadSchema;
import dev.gyre.RowSet;
import dev.gyre.SampleOptions;
import dev.gyre.Sampler;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes, epochs and searches of the files in a folder. */
final class Datasets {
  private @Nullable Dataset dataset;
  private @Nullable Batch taken;

  /**
   * Deletes the rows of each file whose positions are multiples of {@code step}, unless it is 0.
   */
  long open(Path folder, String access, int step) throws IOException {
    if (dataset != null) {
      dataset.close();
    }
    Dataset.Builder builder = Dataset.builder();
    try (Stream<Path> paths = Files.list(folder)) {
      for (Path path : paths.sorted().toList()) {
        builder.add(describe(path, access, step));
      }
    }
    dataset = builder.open();
    taken = dataset.take();
    return dataset.rowCount();
  }

  private static DatasetFile describe(Path path, String access, int step) throws IOException {
    try (VortexFile file = VortexFile.open(path)) {
      long rows = file.rowCount();
      long[] deleted =
          LongStream.iterate(0, row -> step > 0 && row < rows, row -> row + step).toArray();
      List<DType.Field> fields = ((DType.Struct) file.schema()).fields();
      ReadSchema schema =
          ReadSchema.of(fields.stream().map(f -> ReadField.stored(f.name(), f.type())).toList());
      return new DatasetFile(
          rows,
          Files.size(path),
          RowSet.of(deleted),
          () -> Takes.openAs(path, access),
          any -> schema);
    }
  }

  int take(long[] indices) throws IOException {
    return requireNonNull(dataset).take(requireNonNull(taken), indices).rowCount();
  }

  /** Of the last take. */
  Totals totals() {
    return Totals.of(requireNonNull(taken));
  }

  /** Returns the sum of the ids, and the bytes that were read. */
  String epoch(SampleOptions.Shuffle shuffle) throws IOException {
    SampleOptions options = SampleOptions.builder().shuffle(shuffle).build();
    try (Sampler sampler = requireNonNull(dataset).sample(options)) {
      long ids = 0;
      while (sampler.next()) {
        ids += LongStream.of(ids(sampler.batch())).sum();
      }
      return ids + " " + sampler.asScan().counters().bytesRead();
    }
  }

  /** Returns the ids of the ten nearest rows. */
  String search(List<String> numbers) throws IOException {
    float[] query = new float[numbers.size()];
    for (int i = 0; i < query.length; i++) {
      query[i] = Float.parseFloat(numbers.get(i));
    }
    Nearest search = Nearest.of("embedding", query, Nearest.Metric.L2, 10);
    return Arrays.toString(ids(requireNonNull(dataset).nearest(search).rows()));
  }

  private static long[] ids(Batch batch) {
    return Arrays.copyOf(batch.column("id").longs(), batch.rowCount());
  }
}

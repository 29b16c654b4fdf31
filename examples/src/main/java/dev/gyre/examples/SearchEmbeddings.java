package dev.gyre.examples;

import dev.gyre.Batch;
import dev.gyre.Dataset;
import dev.gyre.Filter;
import dev.gyre.Literal;
import dev.gyre.Nearest;
import dev.gyre.Neighbours;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Answers the question in the first row of {@code fixtures/embeddings/zen.vortex}. */
public final class SearchEmbeddings {
  private SearchEmbeddings() {}

  public static void main(String[] args) throws IOException {
    Path path = Path.of(args[0]);
    try (Dataset dataset = Dataset.open(List.of(path))) {
      Batch question = dataset.take(0);
      float[] query = new float[384];
      question.column("embedding").copyFloats(0, query, 0);

      Nearest search = Nearest.of("embedding", query, Nearest.Metric.COSINE, 2);
      Neighbours found = dataset.nearest(search, Filter.column("kind").equalTo(Literal.of("line")));

      System.out.println(question.column("text").getString(0));
      float[] scores = found.scores();
      for (int row = 0; row < scores.length; row++) {
        String text = found.rows().column("text").getString(row);
        System.out.println(Math.round(100 * scores[row]) + "%: " + text);
      }
    }
  }
}

package dev.gyre;

import java.util.List;
import java.util.Optional;

/**
 * What a finished file holds.
 *
 * @param rowCount the rows written
 * @param fileBytes the size of the file
 * @param leaves the columns that are not structs, lists or maps, depth first in the schema's order
 * @param schema the type that the file states: the writer's, but for {@link
 *     WriteOptions.Builder#binaryFallback}
 */
public record WriteSummary(long rowCount, long fileBytes, List<Leaf> leaves, DType schema) {
  public WriteSummary {
    leaves = List.copyOf(leaves);
  }

  /**
   * Exact figures for one leaf column. Bounds are untruncated, ignore nulls and NaNs, and order
   * -0.0 below 0.0. Those of text that fell back to binary are bytes.
   *
   * @param path field names from the root, with {@code element} for a list's elements and {@code
   *     key} and {@code value} for a map's
   * @param bytes the column's share of the file
   * @param valueCount the number of values, nulls and NaNs included
   * @param nullCount the number of nulls, those under a null struct included
   * @param nanCount the number of NaNs
   * @param min the least value, if there is one
   * @param max the greatest value, if there is one
   */
  public record Leaf(
      List<String> path,
      long bytes,
      long valueCount,
      long nullCount,
      long nanCount,
      Optional<Literal> min,
      Optional<Literal> max) {
    public Leaf {
      path = List.copyOf(path);
    }
  }
}

package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;

/**
 * One file of a {@link Dataset}, as a table format knows it without opening it.
 *
 * @param rows its rows, deleted ones included
 * @param bytes its length
 * @param deleted the positions of the rows that are not part of the dataset
 * @param opener opens it, each time that it is needed and not in the dataset's cache
 * @param schema says how the open file is read as the dataset's columns
 */
public record DatasetFile(
    long rows,
    long bytes,
    RowSet deleted,
    PendingFile.Opener opener,
    Function<VortexFile, ReadSchema> schema) {
  /** Checks the parts. */
  public DatasetFile {
    Checks.notNegative(rows, "The rows of a file");
    Checks.notNegative(bytes, "The length of a file");
    requireNonNull(deleted, "deleted");
    requireNonNull(opener, "opener");
    requireNonNull(schema, "schema");
  }
}

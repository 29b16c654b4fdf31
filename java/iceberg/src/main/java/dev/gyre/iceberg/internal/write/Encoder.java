package dev.gyre.iceberg.internal.write;

import java.io.IOException;

/** Writes an engine's rows to one writer. */
public interface Encoder<D> {
  /** Writes a row. After a failure, part of it may have been written. */
  void write(D row) throws IOException;

  /** Whether the engine's task has failed, so that nothing that it wrote can be committed. */
  default boolean taskHasFailed() {
    return false;
  }
}

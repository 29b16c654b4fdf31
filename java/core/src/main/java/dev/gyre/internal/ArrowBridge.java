package dev.gyre.internal;

import dev.gyre.DType;
import dev.gyre.Scan;
import dev.gyre.VortexWriter;
import java.io.IOException;

/**
 * What gyre-arrow and the feed for Comet need from gyre-core. Not API: a schema or an array is the
 * address of a struct of the Arrow C Data Interface, and a wrong one crashes the JVM.
 */
public interface ArrowBridge {
  /** Returns the implementation, which lives beside the classes whose insides it needs. */
  static ArrowBridge load() {
    try {
      var constructor = Class.forName("dev.gyre.NativeArrowBridge").getDeclaredConstructor();
      constructor.setAccessible(true);
      return (ArrowBridge) constructor.newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("gyre-core is incomplete", e);
    }
  }

  /** Returns whether the scan gives row positions beside its columns. */
  boolean hasPositions(Scan scan);

  /** Fills an empty {@code ArrowSchema}. */
  void exportSchema(Scan scan, long schema);

  /** Moves the next batch into an empty {@code ArrowArray}, or returns false at the end. */
  boolean exportNext(Scan scan, long array) throws IOException;

  /** Makes the scan's budget this many bytes more than it and its exported batches now use. */
  void renewBudget(Scan scan, long bytes);

  /** Returns the type that an {@code ArrowSchema} is written as. */
  DType importSchema(long schema);

  /** Writes an {@code ArrowArray} and releases it. The {@code ArrowSchema} stays the caller's. */
  void write(VortexWriter writer, long schema, long array) throws IOException;
}

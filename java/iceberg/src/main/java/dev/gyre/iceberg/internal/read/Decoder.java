package dev.gyre.iceberg.internal.read;

import dev.gyre.Batch;
import java.util.Map;
import org.apache.iceberg.Schema;

/** Makes an engine's objects from the batch that a scan keeps refilling. */
public interface Decoder<D> {
  /** Takes in the batch's new rows, and returns how many objects they make. */
  int load();

  /** Returns one of those objects. */
  D get(int index);

  /** Makes the decoder for one scan. */
  interface Factory<D> {
    /**
     * The batch has the fields of the schema, as {@code SchemaBinder} requests them. With {@code
     * reuse}, every call of {@link #get} may return the same object.
     */
    Decoder<D> create(Schema schema, Map<Integer, ?> constants, Batch batch, boolean reuse);
  }
}

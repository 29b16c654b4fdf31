package dev.gyre.iceberg.internal.write;

import dev.gyre.VortexWriter;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/** How an engine's rows go into a file. */
public interface Writing<D, S> {
  /** Makes the encoder for one file. */
  Encoder<D> encoder(Schema schema, @Nullable S engineSchema, VortexWriter writer);
}

package dev.gyre.iceberg.internal.model;

import dev.gyre.iceberg.internal.read.Reading;
import dev.gyre.iceberg.internal.read.VortexReadBuilder;
import dev.gyre.iceberg.internal.write.VortexWriteBuilder;
import dev.gyre.iceberg.internal.write.Writing;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.formats.FormatModel;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ModelWriteBuilder;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/**
 * Vortex for one of Iceberg's object models.
 *
 * @param type the class of a row or a batch
 * @param schemaType the class of the engine's schema
 * @param reading null if the model only writes
 * @param writing null if the model only reads
 */
public record VortexModel<D, S>(
    Class<? extends D> type,
    Class<S> schemaType,
    @Nullable Reading<D> reading,
    @Nullable Writing<D, S> writing)
    implements FormatModel<D, S> {

  /** Registers this model, unless Iceberg or another copy of Gyre already has one for the type. */
  public void register() {
    try {
      FormatModelRegistry.register(this);
    } catch (IllegalArgumentException e) {
      if (!String.valueOf(e.getMessage()).contains("is registered for format")) {
        throw e;
      }
    }
  }

  @Override
  public FileFormat format() {
    return FileFormat.fromString("vortex");
  }

  @Override
  public ModelWriteBuilder<D, S> writeBuilder(EncryptedOutputFile outputFile) {
    if (writing == null) {
      throw new UnsupportedOperationException("Cannot write Vortex files from " + type.getName());
    }
    return new VortexWriteBuilder<>(outputFile, writing);
  }

  @Override
  public ReadBuilder<D, S> readBuilder(InputFile inputFile) {
    if (reading == null) {
      throw new UnsupportedOperationException("Cannot read Vortex files as " + type.getName());
    }
    return new VortexReadBuilder<>(inputFile, reading);
  }
}

package dev.gyre.iceberg.internal;

import dev.gyre.Batch;
import dev.gyre.VortexWriter;
import java.io.IOException;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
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

  /**
   * How an engine's objects come out of a scan.
   *
   * @param inBatches whether an object is a batch of rows
   * @param keepsDictionaries whether the decoder gains from strings that are dictionary codes
   */
  public record Reading<D>(
      boolean inBatches,
      boolean keepsDictionaries,
      ValueForm form,
      Decoder.Factory<D> decoders) {}

  /** Makes an engine's objects from the batch that a scan keeps refilling. */
  public interface Decoder<D> {
    /** Takes in the batch's new rows, and returns how many objects they make. */
    int load();

    /** Returns one of those objects. */
    D get(int index);

    /** Makes the decoder for one scan. */
    interface Factory<D> {
      /**
       * The batch has the fields of the schema, as {@link SchemaBinder} requests them. With {@code
       * reuse}, every call of {@link #get} may return the same object.
       */
      Decoder<D> create(Schema schema, Map<Integer, ?> constants, Batch batch, boolean reuse);
    }
  }

  /** How an engine's rows go into a file. */
  public interface Writing<D, S> {
    /** Makes the encoder for one file. */
    Encoder<D> encoder(Schema schema, @Nullable S engineSchema, VortexWriter writer);
  }

  /** Writes an engine's rows to one writer. */
  public interface Encoder<D> {
    /** Writes a row. After a failure, part of it may have been written. */
    void write(D row) throws IOException;

    /** Whether the engine's task has failed, so that nothing that it wrote can be committed. */
    default boolean taskHasFailed() {
      return false;
    }
  }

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

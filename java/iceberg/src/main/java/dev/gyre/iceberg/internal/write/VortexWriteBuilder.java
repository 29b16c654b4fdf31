package dev.gyre.iceberg.internal.write;

import dev.gyre.VortexWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.encryption.AesGcmOutputFile;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.encryption.NativeEncryptionOutputFile;
import org.apache.iceberg.formats.ModelWriteBuilder;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Collects what Iceberg asks of a new data or delete file, and starts it. */
public final class VortexWriteBuilder<D, S> implements ModelWriteBuilder<D, S> {
  private final EncryptedOutputFile output;
  private final Writing<D, S> writing;
  private final WriteProperties properties = new WriteProperties();
  private @Nullable Schema schema;
  private @Nullable S engineSchema;
  private FileContent content = FileContent.DATA;
  private @Nullable MetricsConfig metrics;
  private boolean overwrite;
  private @Nullable ByteBuffer key;
  private @Nullable ByteBuffer aadPrefix;

  public VortexWriteBuilder(EncryptedOutputFile output, Writing<D, S> writing) {
    this.output = output;
    this.writing = writing;
  }

  @Override
  public ModelWriteBuilder<D, S> schema(Schema newSchema) {
    schema = newSchema;
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> engineSchema(S newSchema) {
    engineSchema = newSchema;
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> set(String property, String value) {
    properties.set(property, value);
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> meta(String property, String value) {
    properties.meta(property, value);
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> content(FileContent newContent) {
    content = newContent;
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> metricsConfig(MetricsConfig config) {
    metrics = config;
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> overwrite() {
    overwrite = true;
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> withFileEncryptionKey(ByteBuffer encryptionKey) {
    key = encryptionKey;
    return this;
  }

  @Override
  public ModelWriteBuilder<D, S> withAADPrefix(ByteBuffer prefix) {
    aadPrefix = prefix;
    return this;
  }

  @Override
  public FileAppender<D> build() throws IOException {
    boolean positionDeletes = content == FileContent.POSITION_DELETES;
    if (positionDeletes && schema != null) {
      throw new IllegalArgumentException("Position deletes in Vortex cannot carry rows");
    }
    Schema fileSchema =
        positionDeletes
            ? DeleteSchemaUtil.pathPosSchema()
            : Objects.requireNonNull(schema, "Invalid schema: null");
    // Untruncated bounds on the path are how Iceberg ties a delete file to its one data file.
    MetricsConfig config =
        Objects.requireNonNullElse(
            metrics,
            positionDeletes ? MetricsConfig.forPositionDelete() : MetricsConfig.getDefault());

    PositionOutputStream stream = overwrite ? target().createOrOverwrite() : target().create();
    VortexWriter writer = null;
    try {
      writer = properties.createWriter(stream, fileSchema);
      FixedLengths.require(fileSchema.asStruct(), writer::column);
      return new VortexAppender<>(
          target().location(),
          stream,
          writer,
          writing.encoder(fileSchema, engineSchema, writer),
          summary -> FileMetrics.of(fileSchema, config, summary),
          properties.splitSize());
    } catch (RuntimeException | Error e) {
      try (stream;
          VortexWriter unused = writer) {
        throw e;
      }
    }
  }

  /** Vortex has no encryption of its own, so a key for one is used for Iceberg's stream cipher. */
  private OutputFile target() {
    if (key == null) {
      return output.encryptingOutputFile();
    }
    return new AesGcmOutputFile(
        output instanceof NativeEncryptionOutputFile file
            ? file.plainOutputFile()
            : output.encryptingOutputFile(),
        ByteBuffers.toByteArray(key),
        ByteBuffers.toByteArray(
            Objects.requireNonNull(aadPrefix, "An encryption key needs an AAD prefix")));
  }
}

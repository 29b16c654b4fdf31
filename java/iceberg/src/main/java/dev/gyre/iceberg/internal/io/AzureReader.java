package dev.gyre.iceberg.internal.io;

import com.azure.core.exception.HttpResponseException;
import com.azure.core.util.Context;
import com.azure.storage.file.datalake.DataLakeFileClient;
import com.azure.storage.file.datalake.models.FileRange;
import dev.gyre.RangeReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;
import java.net.HttpURLConnection;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;

/**
 * Reads a file of {@code ADLSFileIO} through its own Azure client. Iceberg's stream downloads the
 * first 4 MiB as it opens, and then whole multiples of that for each range.
 */
final class AzureReader extends InputFileReader {
  private final DataLakeFileClient client;

  private AzureReader(InputFile file, DataLakeFileClient client) {
    super(file);
    this.client = client;
  }

  /** Empty if this build of Iceberg keeps its client in another way. */
  static Optional<RangeReader> of(InputFile file) {
    try {
      Method getter = file.getClass().getSuperclass().getDeclaredMethod("fileClient");
      getter.setAccessible(true);
      return Optional.of(new AzureReader(file, (DataLakeFileClient) getter.invoke(file)));
    } catch (ReflectiveOperationException | RuntimeException e) {
      return Optional.empty();
    }
  }

  @Override
  void read(long position, byte[] buffer, int offset, int length) throws IOException {
    ByteBuffer rest = ByteBuffer.wrap(buffer, offset, length);
    OutputStream target =
        new OutputStream() {
          @Override
          public void write(int value) {
            rest.put((byte) value);
          }

          @Override
          public void write(byte[] bytes, int from, int count) {
            rest.put(bytes, from, count);
          }
        };
    try {
      FileRange range = new FileRange(position, (long) length);
      client.readWithResponse(target, range, null, null, false, null, Context.NONE);
    } catch (HttpResponseException e) {
      if (e.getResponse().getStatusCode() == HttpURLConnection.HTTP_NOT_FOUND) {
        throw new NotFoundException(e, "File does not exist: %s", name());
      }
      throw e;
    }
    if (rest.hasRemaining()) {
      throw new EOFException(name() + " ends before byte " + (position + length));
    }
  }
}

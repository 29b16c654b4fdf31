package dev.gyre.iceberg.internal.io;

import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * Reads each range from a stream of its own, since an idle one may hold a connection. Those of S3
 * and GCS cost no request to open, and ask for just the range.
 */
final class StreamReader extends InputFileReader {
  StreamReader(InputFile file) {
    super(file);
  }

  @Override
  void read(long position, byte[] buffer, int offset, int length) throws IOException {
    try (SeekableInputStream stream = file.newStream()) {
      if (stream instanceof RangeReadable ranges) {
        ranges.readFully(position, buffer, offset, length);
      } else {
        stream.seek(position);
        IOUtil.readFully(stream, buffer, offset, length);
      }
    } catch (NotFoundException e) {
      // GCS gives a plain IOException as the cause, for which the read would be repeated.
      Throwable lasting = new FileNotFoundException(name()).initCause(e);
      throw new NotFoundException(lasting, "%s", e.getMessage());
    }
  }
}

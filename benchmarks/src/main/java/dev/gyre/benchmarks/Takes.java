package dev.gyre.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.gyre.Batch;
import dev.gyre.OpenOptions;
import dev.gyre.RangeReader;
import dev.gyre.VortexFile;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Point reads of all columns from one open file. */
final class Takes {
  private static final int LATENCY_MILLISECONDS = 20;

  private @Nullable VortexFile file;
  private @Nullable Batch taken;

  long open(Path path, String access) throws IOException {
    if (file != null) {
      file.close();
    }
    file = openAs(path, access);
    return file.rowCount();
  }

  static VortexFile openAs(Path path, String access) throws IOException {
    return access.equals("distant")
        ? VortexFile.open(new DistantFile(path.toString(), FileChannel.open(path)))
        : VortexFile.open(path, OpenOptions.builder().memoryMap(access.equals("mapped")).build());
  }

  int take(long[] rows) throws IOException {
    taken = requireNonNull(file).take(rows);
    return taken.rowCount();
  }

  /** Of the last take. */
  Totals totals() {
    return Totals.of(requireNonNull(taken));
  }

  /** A local file that answers each request as late as an object store would. */
  private record DistantFile(String name, FileChannel channel) implements RangeReader {
    @Override
    public long length() throws IOException {
      return channel.size();
    }

    @Override
    public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
      try {
        Thread.sleep(LATENCY_MILLISECONDS);
      } catch (InterruptedException e) {
        throw new InterruptedIOException();
      }
      for (ByteBuffer rest = ByteBuffer.wrap(buffer, offset, length); rest.hasRemaining(); ) {
        if (channel.read(rest, position + rest.position() - offset) < 0) {
          throw new EOFException(name);
        }
      }
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }
}

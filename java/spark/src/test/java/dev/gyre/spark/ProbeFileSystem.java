package dev.gyre.spark;

import java.io.BufferedOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** Local files under the scheme {@code probe}, which asks for a token and counts what is read. */
public final class ProbeFileSystem extends RawLocalFileSystem {
  /** Runs before each read and write. */
  interface Hook {
    void run() throws IOException, InterruptedException;
  }

  static final Map<String, String> WITHOUT_TOKEN =
      Map.of(
          "fs.probe.impl", ProbeFileSystem.class.getName(), "fs.probe.impl.disable.cache", "true");
  static final String TOKEN_KEY = "fs.probe.accessToken";

  static final AtomicInteger reads = new AtomicInteger();
  static final AtomicLong bytesRead = new AtomicLong();
  static final AtomicInteger opens = new AtomicInteger();

  /** Requests for the status of one file, other than those that this class makes of itself. */
  static final AtomicInteger lookUps = new AtomicInteger();

  static final AtomicInteger openStreams = new AtomicInteger();
  static volatile Hook beforeTransfer = () -> {};

  static void reset() {
    reads.set(0);
    opens.set(0);
    lookUps.set(0);
    bytesRead.set(0);
    beforeTransfer = () -> {};
  }

  private static void transfer() throws IOException {
    try {
      beforeTransfer.run();
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }

  @Override
  public URI getUri() {
    return URI.create("probe:///");
  }

  @Override
  public void initialize(URI uri, Configuration conf) throws IOException {
    if (conf.get(TOKEN_KEY) == null) {
      throw new IOException("No token");
    }
    super.initialize(uri, conf);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    Class<?> caller =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass();
    if (caller != RawLocalFileSystem.class && path.getName().endsWith(".vortex")) {
      lookUps.incrementAndGet();
    }
    return super.getFileStatus(path);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    FSDataInputStream file = super.open(path, bufferSize);
    opens.incrementAndGet();
    openStreams.incrementAndGet();
    return new FSDataInputStream(file) {
      @Override
      public void readFully(long position, byte[] buffer, int offset, int length)
          throws IOException {
        transfer();
        reads.incrementAndGet();
        bytesRead.addAndGet(length);
        file.readFully(position, buffer, offset, length);
      }

      @Override
      public void close() throws IOException {
        openStreams.decrementAndGet();
        file.close();
      }
    };
  }

  @Override
  protected OutputStream createOutputStreamWithMode(Path path, boolean append, FsPermission mode)
      throws IOException {
    return new BufferedOutputStream(
        new FilterOutputStream(super.createOutputStreamWithMode(path, append, mode)) {
          @Override
          public void write(byte[] buffer, int offset, int length) throws IOException {
            transfer();
            out.write(buffer, offset, length);
          }
        });
  }

  /** Without Hadoop's native library, this would start a process for each file. */
  @Override
  public void setPermission(Path path, FsPermission permission) {}
}

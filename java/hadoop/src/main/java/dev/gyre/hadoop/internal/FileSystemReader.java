package dev.gyre.hadoop.internal;

import dev.gyre.RangeReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FutureDataInputStreamBuilder;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.util.VersionUtil;
import org.apache.hadoop.util.functional.FutureIO;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file with one request for each range, and holds no connection between reads.
 *
 * <p>Hadoop's vectored reads are no help here. Spark 3.5's Hadoop has none, and S3A's would join
 * the ranges again and read them on threads and buffers of its own, outside Gyre's limits.
 */
public final class FileSystemReader implements RangeReader {
  private static final int MOST_IDLE_STREAMS = 8;

  /** One stream of these serves positional reads side by side, and each is a request of its own. */
  private static final Set<String> SHARE_A_STREAM = Set.of("hdfs", "abfs", "abfss");

  private static final boolean OPENS_BY_LENGTH =
      VersionUtil.compareVersions(VersionInfo.getVersion(), "3.3.5") >= 0;

  private final FileSystem fileSystem;
  private final Path path;
  private final long length;
  private final String scheme;

  // Guarded by this.
  private final Deque<FSDataInputStream> idle = new ArrayDeque<>();
  private @Nullable FSDataInputStream shared;
  private @Nullable FileStatus status;
  private boolean closed;

  /** Opens nothing until the first read. */
  public FileSystemReader(FileSystem fileSystem, Path path, long length) {
    this.fileSystem = fileSystem;
    this.path = path;
    this.length = length;
    this.scheme = String.valueOf(fileSystem.getUri().getScheme());
  }

  @Override
  public String name() {
    return path.toString();
  }

  @Override
  public long length() {
    return length;
  }

  /** A local disk has no latency to hide, so handing reads to other threads would only cost. */
  @Override
  public int concurrency() {
    return scheme.equals("file") ? 1 : RangeReader.super.concurrency();
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int count) throws IOException {
    if (SHARE_A_STREAM.contains(scheme)) {
      sharedStream().readFully(position, buffer, offset, count);
      return;
    }
    FSDataInputStream stream = borrow();
    boolean kept = false;
    try {
      stream.readFully(position, buffer, offset, count);
      if (stream.hasCapability(StreamCapabilities.UNBUFFER)) {
        stream.unbuffer(); // Gives back the connection, which otherwise only closing does.
        kept = giveBack(stream);
      }
    } finally {
      if (!kept) {
        IOUtils.closeStream(stream);
      }
    }
  }

  private synchronized FSDataInputStream sharedStream() throws IOException {
    checkOpen();
    if (shared == null) {
      shared = open();
    }
    return shared;
  }

  private FSDataInputStream borrow() throws IOException {
    synchronized (this) {
      checkOpen();
      if (!idle.isEmpty()) {
        return idle.pop();
      }
    }
    return open();
  }

  private synchronized boolean giveBack(FSDataInputStream stream) {
    return !closed && idle.size() < MOST_IDLE_STREAMS && idle.offerFirst(stream);
  }

  /** A file system ignores the options that it does not know. */
  private FSDataInputStream open() throws IOException {
    FutureDataInputStreamBuilder builder =
        fileSystem
            .openFile(path)
            .opt("fs.option.openfile.read.policy", "random")
            .opt("fs.option.openfile.length", Long.toString(length))
            .opt("fs.s3a.experimental.input.fadvise", "random")
            .opt("fs.s3a.readahead.range", "0")
            .opt("fs.azure.buffered.pread.disable", "true");
    // These look the file up for each stream, unless they are given the answer.
    if (scheme.equals("gs") || (scheme.startsWith("s3") && !OPENS_BY_LENGTH)) {
      builder.withFileStatus(status());
    }
    return FutureIO.awaitFuture(builder.build());
  }

  private synchronized FileStatus status() throws IOException {
    if (status == null) {
      status = fileSystem.getFileStatus(path);
    }
    return status;
  }

  private void checkOpen() throws IOException {
    if (closed) {
      throw new IOException("The reader of " + path + " is closed");
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    IOUtils.closeStream(shared);
    idle.forEach(IOUtils::closeStream);
    idle.clear();
  }
}

package dev.gyre.spark;

import dev.gyre.RangeReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.util.functional.FutureIO;

/**
 * A file in any Hadoop {@link FileSystem}, for {@link dev.gyre.VortexFile}. Reads from several
 * threads run at the same time.
 */
public final class HadoopRangeReader implements RangeReader {
  /** An idle stream may hold on to a connection of the client's pool. */
  private static final int MOST_IDLE_STREAMS = 8;

  private final FileSystem fileSystem;
  private final Path path;
  private final long length;

  // The streams of object stores serve one read at a time, so each read under way has its own.
  private final Deque<FSDataInputStream> idle = new ArrayDeque<>();
  private boolean closed;

  private HadoopRangeReader(FileSystem fileSystem, Path path, long length) {
    this.fileSystem = fileSystem;
    this.path = path;
    this.length = length;
  }

  /** Reads the file at this path, after asking its file system for the length. */
  public static HadoopRangeReader of(Path path, Configuration conf) throws IOException {
    FileSystem fileSystem = path.getFileSystem(conf);
    return of(fileSystem, path, fileSystem.getFileStatus(path).getLen());
  }

  /** Reads a file whose length is known, as from a listing, which saves a request. */
  public static HadoopRangeReader of(FileSystem fileSystem, Path path, long length) {
    return new HadoopRangeReader(fileSystem, path, length);
  }

  @Override
  public String name() {
    return path.toString();
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int count) throws IOException {
    FSDataInputStream stream = borrow();
    boolean reusable = false;
    try {
      stream.readFully(position, buffer, offset, count);
      reusable = true;
    } finally {
      if (!reusable || !giveBack(stream)) {
        IOUtils.closeStream(stream);
      }
    }
  }

  private FSDataInputStream borrow() throws IOException {
    synchronized (this) {
      if (closed) {
        throw new IOException("The reader of " + path + " is closed");
      }
      if (!idle.isEmpty()) {
        return idle.pop();
      }
    }
    return FutureIO.awaitFuture(
        fileSystem
            .openFile(path)
            .opt("fs.option.openfile.read.policy", "random")
            .opt("fs.option.openfile.length", Long.toString(length))
            .build());
  }

  private synchronized boolean giveBack(FSDataInputStream stream) {
    return !closed && idle.size() < MOST_IDLE_STREAMS && idle.offerFirst(stream);
  }

  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(IOUtils::closeStream);
    idle.clear();
  }
}

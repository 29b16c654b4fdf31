package dev.gyre.spark;

import dev.gyre.RangeReader;
import dev.gyre.hadoop.internal.FileSystemReader;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * A file in any Hadoop {@link FileSystem}, for {@link dev.gyre.VortexFile}. Reads from several
 * threads run at the same time.
 */
public final class HadoopRangeReader implements RangeReader {
  private final FileSystemReader reader;

  private HadoopRangeReader(FileSystem fileSystem, Path path, long length) {
    reader = new FileSystemReader(fileSystem, path, length);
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
    return reader.name();
  }

  @Override
  public long length() {
    return reader.length();
  }

  @Override
  public int concurrency() {
    return reader.concurrency();
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
    reader.readFully(position, buffer, offset, length);
  }

  @Override
  public void close() {
    reader.close();
  }
}

package dev.gyre.iceberg.internal.io;

import dev.gyre.OpenOptions;
import dev.gyre.VortexFile;
import dev.gyre.hadoop.internal.FileSystemReader;
import dev.gyre.hadoop.internal.LocalFiles;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopInputFile;

/**
 * Goes to the file system itself, because Iceberg's stream would read on to the end of the file. No
 * other class here needs Hadoop on the class path.
 */
final class HadoopReader extends InputFileReader {
  private final FileSystemReader ranges;

  HadoopReader(HadoopInputFile file) {
    super(file);
    ranges = new FileSystemReader(file.getFileSystem(), file.getPath(), file.getLength());
  }

  static Optional<VortexFile> openIfLocal(HadoopInputFile file, OpenOptions options)
      throws IOException {
    try {
      return LocalFiles.open(file.getFileSystem(), file.getPath(), options);
    } catch (FileNotFoundException e) {
      throw new NotFoundException(e, "File does not exist: %s", file.location());
    }
  }

  @Override
  public int concurrency() {
    return ranges.concurrency();
  }

  @Override
  void read(long position, byte[] buffer, int offset, int length) throws IOException {
    try {
      ranges.readFully(position, buffer, offset, length);
    } catch (FileNotFoundException e) {
      throw new NotFoundException(e, "File does not exist: %s", name());
    }
  }

  @Override
  public void close() throws IOException {
    super.close();
    ranges.close();
  }
}

package dev.gyre.iceberg;

import dev.gyre.RangeReader;
import dev.gyre.iceberg.internal.io.InputFiles;
import java.io.IOException;
import java.util.Objects;
import org.apache.iceberg.io.InputFile;

/**
 * Reads a file through Iceberg's {@code FileIO}, with its credentials and encryption. For example,
 * {@code VortexFile.open(new InputFileRangeReader(table.io().newInputFile(dataFile)))}.
 */
public final class InputFileRangeReader implements RangeReader {
  private final InputFile file;
  private final RangeReader reader;

  /** Makes a reader, which opens no stream until the first read. */
  public InputFileRangeReader(InputFile file) {
    this.file = Objects.requireNonNull(file, "file");
    this.reader = InputFiles.reader(file);
  }

  @Override
  public String name() {
    return reader.name();
  }

  @Override
  public long length() {
    return file.getLength();
  }

  @Override
  public int concurrency() {
    return reader.concurrency();
  }

  @Override
  public int blockSize() {
    return reader.blockSize();
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
    reader.readFully(position, buffer, offset, length);
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}

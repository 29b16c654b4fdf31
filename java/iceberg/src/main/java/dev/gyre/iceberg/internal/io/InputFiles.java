package dev.gyre.iceberg.internal.io;

import dev.gyre.OpenOptions;
import dev.gyre.RangeReader;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.iceberg.Files;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.InputFile;

/**
 * Chooses how to read a file. One of a class that is not known here is read through its streams.
 */
public final class InputFiles {
  private static final String AZURE_FILE = "org.apache.iceberg.azure.adlsv2.ADLSInputFile";

  private InputFiles() {}

  /** Opens a file of any {@code FileIO}. The native library reads a plain local one itself. */
  public static VortexFile open(InputFile file) throws IOException {
    Optional<VortexFile> local = openIfLocal(file, OpenOptions.DEFAULT);
    if (local.isPresent()) {
      return local.get();
    }
    RangeReader reader = reader(file);
    boolean isRemote = reader.concurrency() > 1;
    return VortexFile.open(reader, OpenOptions.builder().splitAtBands(isRemote).build());
  }

  /** Makes a reader, which opens no stream until the first read. */
  public static RangeReader reader(InputFile file) {
    if (file instanceof HadoopInputFile hadoop) {
      return new HadoopReader(hadoop);
    }
    Optional<RangeReader> special =
        file.getClass().getName().equals(AZURE_FILE)
            ? azureReader(file)
            : DecryptingReader.of(file, InputFiles::reader);
    return special.orElseGet(() -> new StreamReader(file));
  }

  private static Optional<RangeReader> azureReader(InputFile file) {
    try {
      return AzureReader.of(file);
    } catch (LinkageError e) {
      return Optional.empty(); // A vendor's Iceberg may have renamed Azure's classes.
    }
  }

  private static Optional<VortexFile> openIfLocal(InputFile file, OpenOptions options)
      throws IOException {
    if (file instanceof HadoopInputFile hadoop) {
      return HadoopReader.openIfLocal(hadoop, options);
    } else if (file.getClass().getEnclosingClass() != Files.class) {
      return Optional.empty();
    } else if (!file.exists()) {
      throw new NotFoundException("File does not exist: %s", file.location());
    }
    return Optional.of(VortexFile.open(Path.of(file.location()), options));
  }
}

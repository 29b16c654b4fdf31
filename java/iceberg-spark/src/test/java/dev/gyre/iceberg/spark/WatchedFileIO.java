package dev.gyre.iceberg.spark;

import dev.gyre.iceberg.testing.Watcher;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Local files, of which a test watches those in Vortex. */
public final class WatchedFileIO extends HadoopFileIO {
  static volatile Watcher watcher = new Watcher();

  @Override
  public InputFile newInputFile(String path, long length) {
    InputFile file = super.newInputFile(path, length);
    return path.endsWith(".vortex") ? watcher.watch(file) : file;
  }

  @Override
  public OutputFile newOutputFile(String path) {
    OutputFile file = super.newOutputFile(path);
    return path.endsWith(".vortex") ? watcher.watch(file) : file;
  }
}

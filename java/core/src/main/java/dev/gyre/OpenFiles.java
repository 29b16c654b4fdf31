package dev.gyre;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Java side of each file in a dataset's cache. The native side chooses which to drop. */
final class OpenFiles implements AutoCloseable {
  private final Handle dataset;
  private final List<DatasetFile> files;

  /** One for each file, so that tasks which need the same one open it once. */
  private final List<Object> locks;

  // Guarded by this, as is each change to the native cache.
  private final Map<Integer, VortexFile> open = new HashMap<>();
  private boolean closed;

  /** Until a file shows otherwise, they are taken to be far away. */
  private volatile boolean areRemote = true;

  OpenFiles(Handle dataset, List<DatasetFile> files) {
    this.dataset = dataset;
    this.files = files;
    locks = Stream.generate(Object::new).limit(files.size()).toList();
  }

  /** How many of one step's tasks are worth running beside their caller. */
  int helpers() {
    int processors = Runtime.getRuntime().availableProcessors();
    return areRemote ? Jobs.MOST_HELPERS : Math.max(1, processors - 1);
  }

  /** Starts a task of some reads, which is a scan of the file with this number. */
  Scan begin(Handle reads, int task, int number) throws IOException {
    synchronized (locks.get(number)) {
      Scan scan = beginIfOpen(reads, task, number);
      if (scan != null) {
        return scan;
      }
      VortexFile file = files.get(number).opener().open();
      VortexFile unwanted = file;
      try {
        areRemote = file.reader != null && file.reader.reader.concurrency() > 1;
        byte[] schema = files.get(number).schema().apply(file).encode(new Wire.Out()).toBytes();
        synchronized (this) {
          int dropped =
              dataset.call(to -> file.handle.call(from -> Native.admit(to, number, from, schema)));
          open.put(number, file);
          unwanted = open.remove(dropped);
          return begin(reads, task, file);
        }
      } finally {
        if (unwanted != null) {
          unwanted.close();
        }
      }
    }
  }

  private synchronized @Nullable Scan beginIfOpen(Handle reads, int task, int number) {
    if (closed) {
      throw new ClosedException("The dataset is closed");
    }
    VortexFile file = open.get(number);
    return file == null ? null : begin(reads, task, file);
  }

  private static Scan begin(Handle reads, int task, VortexFile file) {
    return new Scan(() -> reads.call(handle -> Native.beginTask(handle, task)), file, false);
  }

  @Override
  public void close() {
    List<VortexFile> left;
    synchronized (this) {
      closed = true;
      dataset.close();
      left = List.copyOf(open.values());
      open.clear();
    }
    left.forEach(VortexFile::close);
  }
}

package dev.gyre;

import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An open Vortex file. Any number of threads may use it at once. Its scans keep what they need, so
 * it may be closed before them.
 */
public final class VortexFile implements AutoCloseable {
  /** A split moves by at most the rows of this many bytes, to end with a band. */
  private static final long FARTHEST_BAND_BYTES = 32 << 20;

  final Handle handle;
  final @Nullable SharedReader reader;
  final Map<String, ExtensionType<?>> extensions;
  final boolean readsAhead;
  private final boolean splitAtBands;
  private volatile @Nullable DType schema;

  /** Whether native code reads the file, unseen by Java. */
  final boolean isLocal;

  /** The bytes read to open it, and the id of the thread that they were reported to. */
  final long openingBytes;

  final long openedOn = Thread.currentThread().getId();

  /** The takes under way, which nobody else could close. */
  private final Set<Scan> takes = ConcurrentHashMap.newKeySet();

  private volatile boolean closed;

  private VortexFile(
      long handle, @Nullable SharedReader reader, boolean isLocal, OpenOptions options) {
    this.extensions = options.extensions;
    this.handle = reader == null ? new Handle(handle) : new Handle(handle, reader::release);
    this.reader = reader;
    this.isLocal = isLocal;
    readsAhead = options.readsAhead();
    splitAtBands = options.splitAtBands;
    openingBytes = isLocal || reader != null ? this.handle.call(Native::openingBytes) : 0;
    ReadScheduler.shared().hooks.recordBytes(openingBytes);
  }

  /** Opens a local file. */
  public static VortexFile open(Path path) throws IOException {
    return open(path, OpenOptions.DEFAULT);
  }

  /** Opens a local file. */
  public static VortexFile open(Path path, OpenOptions options) throws IOException {
    NativeLoader.load();
    return new VortexFile(
        Native.openPath(options.encode(path.toFile().getPath())), null, true, options);
  }

  /** Opens a copy of a file in memory. */
  public static VortexFile open(byte[] content) {
    return open(content, OpenOptions.DEFAULT);
  }

  /** Opens a copy of a file in memory. */
  public static VortexFile open(byte[] content, OpenOptions options) {
    NativeLoader.load();
    return new VortexFile(
        Native.openBytes(options.encode("<bytes>"), content), null, false, options);
  }

  /** Opens a file through the caller's reader, and takes over closing it. */
  public static VortexFile open(RangeReader reader) throws IOException {
    return open(reader, OpenOptions.DEFAULT);
  }

  /** Opens a file through the caller's reader, and takes over closing it. */
  public static VortexFile open(RangeReader reader, OpenOptions options) throws IOException {
    SharedReader shared = new SharedReader(reader);
    try (Fetcher fetcher = new Fetcher(shared, /* isScan= */ false)) {
      shared.release(); // If opening fails, the fetcher is the last user.
      NativeLoader.load();
      long length = Checks.notNegative(reader.length(), "The length of a file");
      byte[] request = options.encode(reader.name());
      long largest = ReadScheduler.shared().limits().largestRequest();
      boolean concurrent = reader.concurrency() > 1;
      try (Handle opener =
          new Handle(
              Native.beginOpening(request, length, concurrent, largest, reader.blockSize()))) {
        long file;
        while ((file = opener.call(Native::finishOpen)) == 0) {
          fetcher.serve(opener);
        }
        shared.retain();
        return new VortexFile(file, shared, false, options);
      }
    }
  }

  /**
   * Returns the type of the rows: a {@link DType.Struct} of the columns, in all but unusual files.
   */
  public DType schema() {
    DType known = schema;
    if (known == null) {
      known = new Wire.In(handle.call(Native::schema)).type();
      schema = known;
    }
    return known;
  }

  /** Returns the number of rows. */
  public long rowCount() {
    return handle.call(Native::rowCount);
  }

  /** Returns the statistics of each top-level column, or of the root if that is not a struct. */
  public List<ColumnStatistics> statistics() {
    return readStatistics(new Wire.In(handle.call(Native::statistics)));
  }

  /** Returns the statistics of each field that a schema hands over, in the field's own type. */
  public List<ColumnStatistics> statistics(ReadSchema wanted) {
    byte[] request = wanted.encode(new Wire.Out()).toBytes();
    return readStatistics(new Wire.In(handle.call(file -> Native.statisticsAs(file, request))));
  }

  private static List<ColumnStatistics> readStatistics(Wire.In in) {
    return in.list(
        () ->
            new ColumnStatistics(
                in.bound(),
                in.flag(),
                in.bound(),
                in.flag(),
                in.optionalNumber(),
                in.optionalNumber()));
  }

  /**
   * Returns the stored type of each field, at any depth, that a schema reads from this file. A key
   * holds the names that lead to the field in the schema.
   *
   * @throws IllegalArgumentException as a scan would, if the file does not fit the schema
   */
  public Map<List<String>, DType> storedTypes(ReadSchema wanted) {
    byte[] request = wanted.encode(new Wire.Out()).toBytes();
    Wire.In in = new Wire.In(handle.call(file -> Native.storedTypes(file, request)));
    Map<List<String>, DType> types = new LinkedHashMap<>();
    for (long left = in.number(); left > 0; left--) {
      types.put(in.list(in::text), in.type());
    }
    return Collections.unmodifiableMap(types);
  }

  /** Whether the file carries checksums, as those that Gyre wrote do. */
  public boolean hasChecksums() {
    return handle.call(Native::hasChecksums);
  }

  /** Returns the keys of the user metadata. */
  public Set<String> metadataKeys() {
    return Collections.unmodifiableSet(readMetadata().keySet());
  }

  /** Returns the user metadata under a key. */
  public Optional<byte[]> metadata(String key) {
    return Optional.ofNullable(readMetadata().get(key));
  }

  private Map<String, byte[]> readMetadata() {
    Wire.In in = new Wire.In(handle.call(Native::metadata));
    Map<String, byte[]> entries = new LinkedHashMap<>();
    for (long left = in.number(); left > 0; left--) {
      entries.put(in.text(), in.bytes());
    }
    return entries;
  }

  /** Returns the layout tree. */
  public Layout layout() {
    return readLayout(new Wire.In(handle.call(Native::layout)));
  }

  private static Layout readLayout(Wire.In in) {
    return new Layout(
        in.text(), in.text(), in.number(), in.number(), in.list(() -> readLayout(in)));
  }

  /** Cuts the rows into ranges that each hold about this many bytes of the file. */
  public List<RowRange> splits(long targetBytes) {
    Checks.positive(targetBytes, "The size of a split");
    long[] bounds = handle.call(file -> Native.splits(file, targetBytes));
    List<RowRange> splits = new ArrayList<>();
    for (int i = 0; i < bounds.length; i += 2) {
      splits.add(new RowRange(bounds[i], bounds[i + 1]));
    }
    return List.copyOf(splits);
  }

  /**
   * Maps a byte offset to a row: 0 to 0, the file's length or more to the row count, and never a
   * greater offset to a lesser row. Applied to both ends of byte ranges that tile the file, it
   * gives row ranges that tile the rows.
   */
  public long rowAtOffset(long byteOffset) {
    Checks.notNegative(byteOffset, "A byte offset");
    long row = handle.call(file -> Native.rowAtOffset(file, byteOffset));
    return splitAtBands ? nearestBandEnd(row) : row;
  }

  /** Leaves the row if no band ends near it, so that a small file still splits evenly. */
  private long nearestBandEnd(long row) {
    long nearest = 0;
    for (long end : handle.call(Native::bandEnds)) {
      nearest = Math.abs(end - row) < Math.abs(nearest - row) ? end : nearest;
    }
    long reach = handle.call(file -> Native.rowAtOffset(file, FARTHEST_BAND_BYTES));
    boolean isInside = nearest > 0 && nearest < rowCount();
    return isInside && Math.abs(nearest - row) <= reach ? nearest : row;
  }

  /** Starts a scan of everything. */
  public Scan scan() {
    return scan(ScanOptions.ALL);
  }

  /** Starts a scan. */
  public Scan scan(ScanOptions options) {
    byte[] request = options.encode();
    try {
      return new Scan(
          () -> handle.call(file -> Native.beginScan(file, request)), this, options.positions);
    } finally {
      Reference.reachabilityFence(options); // The request names its key sets by their handles.
    }
  }

  /** Reads the rows at these positions, in this order and with any repeats, into a new batch. */
  public Batch take(long... rows) throws IOException {
    return take(Projection.ALL, rows);
  }

  /** Reads some fields of the rows at these positions, as {@link #take(long...)} does. */
  public Batch take(Projection projection, long... rows) throws IOException {
    byte[] request = new Wire.Out().projection(projection).toBytes();
    try (Scan scan =
        new Scan(() -> handle.call(file -> Native.beginTake(file, request, rows)), this, false)) {
      takes.add(scan);
      try {
        if (closed) { // Closing may have looked at the takes just before this one joined them.
          scan.close();
        }
        scan.next();
        return scan.batch();
      } finally {
        takes.remove(scan);
      }
    }
  }

  /**
   * Closes the file, and ends any {@link #take(long...)} under way. Closing again does nothing, and
   * any other call then throws.
   */
  @Override
  public void close() {
    closed = true;
    schema = null;
    takes.forEach(Scan::close);
    handle.close();
  }
}

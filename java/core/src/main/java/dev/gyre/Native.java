package dev.gyre;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The entry points of {@code native/jni}. Byte arrays without a comment are {@link Wire} messages.
 */
final class Native {
  /** What {@link #next} returns. */
  static final int BATCH = 0;

  static final int END = 1;
  static final int NEEDS_BYTES = 2;
  static final int STARTS_READS = 3;
  static final int NEEDS_READS = 4;

  /** What {@link #version} must return. It changes with the version in {@code Cargo.toml}. */
  static final String VERSION = "gyre-jni 0.1.0";

  private Native() {}

  /** The one entry point that is the same in every version. */
  static native String version();

  static native long liveHandles();

  static native long nativeBytes();

  static native long memoryBudget();

  static native void setMemoryBudget(long bytes);

  static native long memoryTarget();

  static native void setMemoryTarget(long bytes);

  /** Frees idle blocks if need be, and returns the bytes that are still above the target. */
  static native long memoryExcess();

  /** Frees an object of any kind. Does nothing for a handle that is not live. */
  static native void close(long handle);

  static native long openPath(byte[] options) throws IOException;

  static native long openBytes(byte[] options, byte[] content);

  /** Starts to open a file whose bytes Java supplies. */
  static native long beginOpening(
      byte[] options, long length, boolean concurrent, long largestRequest, int blockSize);

  /** Returns the file, or 0 if the opener needs bytes. */
  static native long finishOpen(long opener);

  /** Returns an offset, a length and how it is wanted, for each range that is needed. */
  static native long[] wantedRanges(long openerOrScan);

  static native void supplyRange(
      long openerOrScan, long offset, byte[] content, int start, int length);

  static native void setReadAhead(long scan, long bytes);

  static native long[] bandEnds(long file);

  static native long openingBytes(long file);

  static native long rowCount(long file);

  static native long fileSize(long file);

  static native boolean hasChecksums(long file);

  static native byte[] schema(long file);

  static native byte[] scanSchema(long scan);

  static native byte[] statistics(long file);

  static native byte[] statisticsAs(long file, byte[] readSchema);

  static native byte[] storedTypes(long file, byte[] readSchema);

  static native byte[] layout(long file);

  static native byte[] metadata(long file);

  static native long[] splits(long file, long targetBytes);

  static native long rowAtOffset(long file, long offset);

  static native long keysOfIntegers(byte[] type, long[] values);

  static native long keysOfBytes(byte[] values);

  static native long keysOfLiterals(byte[] values);

  static native long beginScan(long file, byte[] options);

  /** Starts a scan whose one batch holds these rows in this order. */
  static native long beginTake(long file, byte[] projection, long[] rows);

  static native int next(long scan, @Nullable Object[] arrays, int[] header) throws IOException;

  static native long[] counters(long scan);

  static native long createDataset(byte[] description);

  static native byte[] describeDataset(long dataset);

  /** Puts a file in a dataset's cache. Returns the number of the file that has made room, or -1. */
  static native int admit(long dataset, int number, long file, byte[] readSchema);

  // These three give a cursor: a scan whose steps also include STARTS_READS and NEEDS_READS.

  static native long beginDatasetTake(long dataset, long[] indices);

  static native long beginSample(long dataset, byte[] options);

  static native long beginSearch(long dataset, byte[] nearestAndFilter);

  static native long startedReads(long cursor);

  static native long[] filesOfTasks(long reads);

  /** Starts a scan with no batches, of a file that is in the cache. */
  static native long beginTask(long reads, int task);

  static native long[] cursorState(long cursor);

  static native long beginAggregator(byte[] rowsAndAggregation);

  static native byte[] totalsSchema(long aggregator);

  /** As {@link #next}, but the arrays are filled only with a batch that the aggregator refuses. */
  static native int aggregateNext(
      long aggregator, long scan, @Nullable Object[] arrays, int[] header) throws IOException;

  static native void flushTotals(long aggregator);

  static native int nextTotals(long aggregator, @Nullable Object[] arrays, int[] header);

  static native long beginWrite(byte[] schemaAndOptions);

  static native void write(long writer, @Nullable Object[] arrays, int[] header);

  /** Returns about the memory that a flush would free, or 0 if that is too little. */
  static native long flushableBytes(long writer);

  static native void flushWriter(long writer);

  /** Moves finished bytes of the file into the buffer, and returns how many. */
  static native int drain(long writer, byte[] buffer);

  static native long estimatedSize(long writer);

  static native byte[] finishWrite(long writer);

  static native void renewBudget(long scan, long bytes);

  // The last numbers of these are addresses of structs of the Arrow C Data Interface.

  static native void exportArrowSchema(long scan, long schema);

  static native int nextArrow(long scan, long array) throws IOException;

  static native byte[] importArrowSchema(long schema);

  static native void writeArrow(long writer, long schema, long array);
}

package dev.gyre;

import static dev.gyre.Checks.argument;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes one Vortex file. The file exists only once {@link #finish()} has returned: closing without
 * it, or any failure to write, abandons the file. One thread at a time may write, and any thread
 * may abort.
 *
 * <p>When native memory is short, a call on one writer may flush others that the same thread used
 * last. If that fails, the other writer throws at its next call.
 *
 * <p>Give it rows through {@link #writeRow}, or without allocating: append a value to each {@link
 * #column(int)} and call {@link #endRow()}.
 */
public final class VortexWriter implements AutoCloseable {
  // Rows wait on the heap only until a crossing is worth its cost, since a task may hold hundreds
  // of writers. The native side collects them into chunks.
  private static final int MIN_PENDING_ROWS = 64;
  private static final int MAX_PENDING_ROWS = 4096;
  private static final int PENDING_BYTES = 256 << 10;

  private final DType schema;
  private final WriterOutput output;
  private final VariableBytes variableBytes = new VariableBytes();
  private final ColumnBuilder root;
  private final boolean isTable;
  private final Transfer transfer;
  private final long maxPendingRows;
  private int pendingRows;

  private VortexWriter(Sink sink, DType schema, WriteOptions options) {
    this.schema = schema;
    try {
      NativeLoader.load();
      DType built = options.asBuilt(schema);
      root = new ColumnBuilder("", built, Transfer.ROOT_NODE, variableBytes, options.extensions);
      transfer = new Transfer(built);
      output = new WriterOutput(Native.beginWrite(options.encode(schema)), sink);
    } catch (RuntimeException | Error e) {
      sink.discard();
      throw e;
    }
    isTable = schema instanceof DType.Struct;
    maxPendingRows =
        Math.max(MIN_PENDING_ROWS, Math.min(MAX_PENDING_ROWS, PENDING_BYTES / root.width));
  }

  /** Starts a local file, which appears or is replaced in one step when it is finished. */
  public static VortexWriter create(Path path, DType schema) throws IOException {
    return create(path, schema, WriteOptions.DEFAULT);
  }

  /** Starts a local file, which appears or is replaced in one step when it is finished. */
  public static VortexWriter create(Path path, DType schema, WriteOptions options)
      throws IOException {
    return new VortexWriter(new Sink.Staged(path), schema, options);
  }

  /** Starts a file on a stream, which the writer flushes but never closes. */
  public static VortexWriter create(OutputStream stream, DType schema) {
    return create(stream, schema, WriteOptions.DEFAULT);
  }

  /** Starts a file on a stream, which the writer flushes but never closes. */
  public static VortexWriter create(OutputStream stream, DType schema, WriteOptions options) {
    return new VortexWriter(
        new Sink.Borrowed(Objects.requireNonNull(stream, "stream")), schema, options);
  }

  /** Returns the type of the rows. */
  public DType schema() {
    return schema;
  }

  /**
   * Returns the builder of a column, which stays the same for the whole file. A root that is not a
   * struct is the only column.
   */
  public ColumnBuilder column(int index) {
    if (isTable) {
      return root.child(index);
    }
    Objects.checkIndex(index, 1);
    return root;
  }

  /** Ends a row, after one value was appended to each column. */
  public void endRow() throws IOException {
    endRows(1);
  }

  /** Ends several rows, after that many values were appended to each column. */
  public void endRows(int count) throws IOException {
    output.checkOpen();
    if (count < 0) {
      throw new IllegalArgumentException("Cannot end " + count + " rows");
    }
    if (isTable) {
      root.endStructs(count);
    }
    pendingRows += count;
    if (pendingRows >= maxPendingRows || variableBytes.count >= PENDING_BYTES) {
      flush();
    }
  }

  /**
   * Writes a row of objects, one for each column, as {@link ColumnBuilder#appendObject} takes them.
   * A row with a value that does not fit is refused whole, and the writer stays usable.
   */
  public void writeRow(@Nullable Object... values) throws IOException {
    output.checkOpen();
    if (isTable) {
      root.appendObject(Arrays.asList(values));
    } else {
      argument(values.length == 1, "The row needs 1 value, not %s", values.length);
      root.appendObject(values[0]);
    }
    pendingRows++;
    endRows(0);
  }

  /** Writes the rows of a batch that has this writer's schema. */
  public void write(Batch batch) throws IOException {
    argument(
        batch.schema().equals(root.type()),
        "The batch holds %s, not %s",
        batch.schema(),
        root.type());
    flush();
    send(batch.transfer);
  }

  /** Returns about how large the file would be if it were finished now. Call it between rows. */
  public long estimatedSize() throws IOException {
    flush();
    output.checkOpen();
    return output.handle.call(Native::estimatedSize);
  }

  /** Completes the file and frees the writer. */
  public WriteSummary finish() throws IOException {
    try {
      root.publish(transfer); // Even with no rows pending, so that a stray value is noticed.
      send(transfer);
      Wire.In in = new Wire.In(output.finish());
      return new WriteSummary(in.number(), in.number(), in.list(() -> readLeaf(in)), in.type());
    } finally {
      close();
    }
  }

  private static WriteSummary.Leaf readLeaf(Wire.In in) {
    return new WriteSummary.Leaf(
        in.list(in::text),
        in.number(),
        in.number(),
        in.number(),
        in.number(),
        in.bound(),
        in.bound());
  }

  /** Abandons the file, unless it is finished. A stream is left with bytes that do not open. */
  public void abort() {
    output.close();
  }

  /** Does what {@link #abort()} does. */
  @Override
  public void close() {
    abort();
  }

  private void flush() throws IOException {
    if (pendingRows > 0) {
      root.publish(transfer);
      send(transfer);
      root.truncate(0);
      pendingRows = 0;
      variableBytes.count = 0;
    }
  }

  private void send(Transfer rows) throws IOException {
    output.send(writer -> Native.write(writer, rows.arrays, rows.header));
  }

  /** Makes a native call that adds rows after those that wait in the builders. */
  void append(Handle.Action<IOException> write) throws IOException {
    flush();
    output.send(write);
  }
}

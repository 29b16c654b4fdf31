package dev.gyre;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some rows of a file, column by column, on the Java heap. It needs no closing. */
public final class Batch {
  final Transfer transfer;
  final boolean hasPositions;
  private final Vector root;
  private long[] positions = {};

  Batch(DType schema, boolean hasPositions, Map<String, ExtensionType<?>> extensions) {
    this.transfer = new Transfer(schema);
    this.root = new Vector(schema, Transfer.ROOT_NODE, extensions);
    this.hasPositions = hasPositions;
  }

  void load() {
    root.load(transfer);
    positions = transfer.array(Transfer.POSITIONS_NODE, Transfer.VALUES, positions);
  }

  /** Returns the type of the rows. */
  public DType schema() {
    return root.type();
  }

  /** Returns the number of rows. */
  public int rowCount() {
    return root.length();
  }

  /** Returns the rows as one vector: a struct of the columns, in all but unusual files. */
  public Vector root() {
    return root;
  }

  /** Returns the number of columns. A root that is not a struct is the only column. */
  public int columnCount() {
    return isTable() ? root.childCount() : 1;
  }

  /** Returns a column by its position in the projection. */
  public Vector column(int index) {
    Objects.checkIndex(index, columnCount());
    return isTable() ? root.child(index) : root;
  }

  /** Returns a column by its name. */
  public Vector column(String name) {
    return root.child(name);
  }

  /** Returns a row's position in the file. The scan must have asked for positions. */
  public long position(int row) {
    return positions()[row];
  }

  /** Returns the backing array of {@link #position(int)}, which may be longer than the batch. */
  public long[] positions() {
    if (!hasPositions) {
      throw new IllegalStateException("The scan did not ask for row positions");
    }
    return positions;
  }

  /** Returns a row's values, each as {@link Vector#getObject(int)} gives it. */
  public List<@Nullable Object> row(int row) {
    Object[] values = new Object[columnCount()];
    if (!root.isNull(row)) {
      Arrays.setAll(values, index -> column(index).getObject(row));
    }
    return Arrays.asList(values);
  }

  private boolean isTable() {
    return root.type() instanceof DType.Struct;
  }
}

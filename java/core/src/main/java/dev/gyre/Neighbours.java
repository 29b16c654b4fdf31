package dev.gyre;

/** The rows that a search of a dataset has found, the best first. */
public final class Neighbours {
  private final Batch rows;
  private final CursorState state;

  Neighbours(Batch rows, CursorState state) {
    this.rows = rows;
    this.state = state;
  }

  /** Returns the dataset's columns of the rows. */
  public Batch rows() {
    return rows;
  }

  /** Returns each row's index in the dataset. */
  public long[] indices() {
    return state.indices();
  }

  /** Returns each row's distance, similarity or inner product. */
  public float[] scores() {
    return state.scores();
  }
}

package dev.gyre.spark.internal.vector;

import dev.gyre.Batch;
import dev.gyre.RowSet;

/** Collects the rows of a range that did not pass some tests, or that the scan never gave. */
public final class RejectedRows {
  private final RowSet.Builder rejected = RowSet.builder();
  private long undecided;
  private long tested;

  public RejectedRows(long start) {
    undecided = start;
  }

  /** Applies the tests in order to each row of a batch that has positions. */
  public void test(Batch batch, RowTest[] tests) {
    for (RowTest test : tests) {
      test.startBatch();
    }
    long[] positions = batch.positions();
    int rowCount = batch.rowCount();
    for (int row = 0; row < rowCount; row++) {
      tested = positions[row];
      if (passes(tests, row)) {
        if (undecided < tested) {
          rejected.addRange(undecided, tested);
        }
        undecided = tested + 1;
      }
    }
  }

  private static boolean passes(RowTest[] tests, int row) {
    for (RowTest test : tests) {
      if (!test.passes(row)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the position of the row that was tested last, such as one whose test threw. */
  public long lastTested() {
    return tested;
  }

  /** Returns the rejected rows before {@code end}. */
  public RowSet before(long end) {
    return rejected.addRange(undecided, end).build();
  }
}

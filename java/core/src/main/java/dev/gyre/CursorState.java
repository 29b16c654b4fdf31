package dev.gyre;

import java.util.Arrays;

/** What a scan of a dataset knows of its current batch, beside the values. */
final class CursorState {
  private static final int FIRST_INDEX = 2;

  /** The position, the number of rows, their indices, and the bits of any scores. */
  private final long[] numbers;

  CursorState(Scan cursor) {
    numbers = cursor.handle.call(Native::cursorState);
  }

  long position() {
    return numbers[0];
  }

  long[] indices() {
    return Arrays.copyOfRange(numbers, FIRST_INDEX, firstScore());
  }

  float[] scores() {
    float[] scores = new float[numbers.length - firstScore()];
    for (int row = 0; row < scores.length; row++) {
      scores[row] = Float.intBitsToFloat((int) numbers[firstScore() + row]);
    }
    return scores;
  }

  private int firstScore() {
    return FIRST_INDEX + (int) numbers[1];
  }
}

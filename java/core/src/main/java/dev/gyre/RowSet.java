package dev.gyre;

import java.util.Arrays;

/**
 * A set of row positions, such as the deleted rows of a file. Immutable, and on the heap.
 *
 * <p>It is a bitmap without its empty words, so it takes at most 16 bytes for each position and two
 * bits for each row of the file.
 */
public final class RowSet {
  /** The set of no rows. */
  public static final RowSet EMPTY = builder().build();

  /** Each word's first position over 64, ascending. */
  private final long[] indices;

  private final long[] words;
  private final long size;

  private RowSet(long[] indices, long[] words) {
    this.indices = indices;
    this.words = words;
    this.size = Arrays.stream(words).map(Long::bitCount).sum();
  }

  /** Returns the set of these positions, which come in any order and may repeat. */
  public static RowSet of(long... positions) {
    Builder builder = builder();
    for (long position : positions) {
      builder.add(position);
    }
    return builder.build();
  }

  /** Starts from the empty set. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the number of positions. */
  public long size() {
    return size;
  }

  /** Returns whether there are no positions. */
  public boolean isEmpty() {
    return size == 0;
  }

  /** Returns whether the set has this position. */
  public boolean contains(long position) {
    int word = Arrays.binarySearch(indices, Math.floorDiv(position, Long.SIZE));
    return word >= 0 && (words[word] & bit(position)) != 0;
  }

  /** Writes the words that stand for any row from {@code start} up to {@code end}. */
  void encode(Wire.Out out, long start, long end) {
    int from = wordsBefore(start / Long.SIZE);
    int to = wordsBefore(end / Long.SIZE + 1);
    out.numbers(indices, from, to).numbers(words, from, to);
  }

  private int wordsBefore(long index) {
    int found = Arrays.binarySearch(indices, index);
    return found >= 0 ? found : -found - 1;
  }

  private static long bit(long position) {
    return 1L << (position % Long.SIZE);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof RowSet that
        && Arrays.equals(indices, that.indices)
        && Arrays.equals(words, that.words);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(indices) + Arrays.hashCode(words);
  }

  @Override
  public String toString() {
    return "RowSet(" + size + " rows)";
  }

  /** Collects positions in any order and with repeats. Ascending ones cost least. */
  public static final class Builder {
    private static final int FIRST_CAPACITY = 16;

    private long[] indices = new long[FIRST_CAPACITY];
    private long[] words = new long[FIRST_CAPACITY];
    private int count;
    private boolean ascends = true;

    private Builder() {}

    /** Adds a position. */
    public Builder add(long position) {
      if (position < 0) {
        throw new IllegalArgumentException("A row's position must not be negative: " + position);
      }
      return addWord(position / Long.SIZE, bit(position));
    }

    /** Adds the positions from {@code start} up to {@code end}. */
    public Builder addRange(long start, long end) {
      Checks.notNegative(start, "A row's position");
      for (long from = start; from < end; ) {
        int bits = (int) Math.min(end - from, Long.SIZE - from % Long.SIZE);
        addWord(from / Long.SIZE, (-1L >>> (Long.SIZE - bits)) << (from % Long.SIZE));
        from += bits;
      }
      return this;
    }

    private Builder addWord(long index, long bits) {
      if (count > 0 && indices[count - 1] == index) {
        words[count - 1] |= bits;
        return this;
      }
      if (count == indices.length) {
        sort();
        indices = Arrays.copyOf(indices, Math.max(indices.length, 2 * count));
        words = Arrays.copyOf(words, indices.length);
      }
      ascends &= count == 0 || indices[count - 1] < index;
      indices[count] = index;
      words[count++] = bits;
      return this;
    }

    /** Returns the set. The builder may go on collecting. */
    public RowSet build() {
      sort();
      return new RowSet(Arrays.copyOf(indices, count), Arrays.copyOf(words, count));
    }

    /** Puts the words in order, and merges those that have one index. */
    private void sort() {
      if (ascends) {
        return;
      }
      long[] sorted = indices.clone();
      Arrays.sort(sorted, 0, count);
      int distinct = 1;
      for (int i = 1; i < count; i++) {
        if (sorted[i] != sorted[distinct - 1]) {
          sorted[distinct++] = sorted[i];
        }
      }
      long[] merged = new long[words.length];
      for (int i = 0; i < count; i++) {
        merged[Arrays.binarySearch(sorted, 0, distinct, indices[i])] |= words[i];
      }
      indices = sorted;
      words = merged;
      count = distinct;
      ascends = true;
    }
  }
}

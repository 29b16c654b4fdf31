package dev.gyre;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Counts the heap that reads hold, and keeps large arrays, which are costly to collect. */
final class ReadBuffers {
  private static final int SMALLEST_KEPT = 256 << 10;
  private static final int LARGEST_KEPT = 1 << 30;

  /** Oldest first. */
  private final Deque<byte[]> spare = new ArrayDeque<>();

  private long spareBytes;
  private long heldBytes;

  /** The length of the array for a read. Large ones come in eight sizes for each doubling. */
  static int capacity(int length) {
    if (length < SMALLEST_KEPT || length > LARGEST_KEPT) {
      return length;
    }
    int step = Integer.highestOneBit(length) / 8;
    return (length + step - 1) / step * step;
  }

  synchronized long held() {
    return heldBytes;
  }

  synchronized long heldAndSpare() {
    return heldBytes + spareBytes;
  }

  synchronized void hold(long bytes) {
    heldBytes += bytes;
  }

  /** An array for a read whose bytes are held. Spare ones give way to it, down to the limit. */
  byte[] borrow(int length, long limit) {
    int capacity = capacity(length);
    synchronized (this) {
      for (Iterator<byte[]> arrays = spare.descendingIterator(); arrays.hasNext(); ) {
        byte[] array = arrays.next();
        if (array.length == capacity) {
          arrays.remove();
          spareBytes -= capacity;
          return array;
        }
      }
      trim(limit);
    }
    return new byte[capacity];
  }

  synchronized void release(long bytes, byte @Nullable [] array, long limit) {
    heldBytes -= bytes;
    if (array != null && array.length >= SMALLEST_KEPT) {
      spare.add(array);
      spareBytes += array.length;
      trim(limit);
    }
  }

  /** Drops spare arrays until all that is counted fits the limit, or none is left. */
  synchronized void trim(long limit) {
    while (heldBytes + spareBytes > limit && !spare.isEmpty()) {
      spareBytes -= spare.remove().length;
    }
  }
}

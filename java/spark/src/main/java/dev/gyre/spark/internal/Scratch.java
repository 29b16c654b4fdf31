package dev.gyre.spark.internal;

/** Arrays that are filled anew for each batch, and replaced only when they are too short. */
final class Scratch {
  private Scratch() {}

  static byte[] fit(byte[] array, int length) {
    return array.length >= length ? array : new byte[length];
  }

  static int[] fit(int[] array, int length) {
    return array.length >= length ? array : new int[length];
  }

  static long[] fit(long[] array, int length) {
    return array.length >= length ? array : new long[length];
  }
}

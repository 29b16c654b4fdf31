package dev.gyre.spark.internal.vector;

/** Arrays that are filled anew for each batch, and replaced only when they are too short. */
public final class Scratch {
  private Scratch() {}

  public static byte[] fit(byte[] array, int length) {
    return array.length >= length ? array : new byte[length];
  }

  public static int[] fit(int[] array, int length) {
    return array.length >= length ? array : new int[length];
  }

  public static long[] fit(long[] array, int length) {
    return array.length >= length ? array : new long[length];
  }
}

package dev.gyre.spark.internal;

/** Arrays that are filled anew for each batch, and replaced only when they are too short. */
final class Scratch {
  private Scratch() {}

  static int words(int bits) {
    return (bits + Long.SIZE - 1) / Long.SIZE;
  }

  static byte[] fit(byte[] array, int length) {
    return array.length >= length ? array : new byte[length];
  }

  static short[] fit(short[] array, int length) {
    return array.length >= length ? array : new short[length];
  }

  static int[] fit(int[] array, int length) {
    return array.length >= length ? array : new int[length];
  }

  static long[] fit(long[] array, int length) {
    return array.length >= length ? array : new long[length];
  }

  static float[] fit(float[] array, int length) {
    return array.length >= length ? array : new float[length];
  }

  static double[] fit(double[] array, int length) {
    return array.length >= length ? array : new double[length];
  }
}

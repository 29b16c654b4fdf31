package dev.gyre;

import java.util.Collection;

/**
 * The values for {@link Filter.Column#in(KeySet)}, such as the keys of a join, prepared once in
 * native memory. Any number of scans and threads may use one set at once.
 *
 * <p>Each value is compared with a column by exact value, as its {@link Literal} would be. Values
 * come in any order and may repeat.
 */
public final class KeySet implements AutoCloseable {
  final Handle handle;
  private final int count;

  private KeySet(long handle, int count) {
    this.handle = new Handle(handle);
    this.count = count;
  }

  /**
   * Returns the set of integers, of the counts of a date, time or timestamp type, or of the
   * unscaled values of a decimal type. For {@code u64} the values are its bits.
   */
  public static KeySet of(DType type, long[] values) {
    NativeLoader.load();
    byte[] request = new Wire.Out().type(type).toBytes();
    return new KeySet(Native.keysOfIntegers(request, values), values.length);
  }

  /** Returns the set of any literals. With a null among them, IN is never false. */
  public static KeySet of(Collection<Literal> values) {
    NativeLoader.load();
    Wire.Out out = new Wire.Out();
    return new KeySet(
        Native.keysOfLiterals(out.list(values, out::literal).toBytes()), values.size());
  }

  /** Returns the set of strings. */
  public static KeySet ofStrings(Collection<String> values) {
    return ofBytes(values.stream().map(Wire::utf8).toList());
  }

  /** Returns the set of byte strings: binary values, text in UTF-8, or UUIDs of 16 bytes. */
  public static KeySet ofBytes(Collection<byte[]> values) {
    NativeLoader.load();
    Wire.Out out = new Wire.Out();
    return new KeySet(Native.keysOfBytes(out.list(values, out::bytes).toBytes()), values.size());
  }

  /** Frees the set once the scans that have started with it end. Starting another then throws. */
  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return count + " keys";
  }
}

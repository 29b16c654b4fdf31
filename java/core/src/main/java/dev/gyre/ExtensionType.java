package dev.gyre;

/**
 * Maps an extension type to a class of the caller's, for {@link Vector#getObject(int)} and {@link
 * ColumnBuilder#appendObject(Object)}. Register it in {@link OpenOptions} and {@link WriteOptions}.
 * It never sees a null.
 *
 * @param <T> the caller's class
 */
public interface ExtensionType<T> {
  /** Returns the id of the extension, such as {@code com.example.money}. */
  String id();

  /** Returns the caller's class. */
  Class<T> valueClass();

  /** Makes a value from the object that its storage type gives. */
  T decode(DType.Extension type, Object stored);

  /** Returns the object to write for a value, as its storage type takes it. */
  Object encode(DType.Extension type, T value);
}

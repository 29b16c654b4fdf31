package dev.gyre;

import org.jspecify.annotations.Nullable;

/**
 * A whole batch as it crosses to or from the native library in one call. Its twin is {@code
 * native/jni/src/transfer}.
 *
 * <p>Nodes are numbered depth first. Node 0 holds the row positions and node 1 is the root. A
 * string node is followed by a node for its dictionary. When reading, the native side replaces an
 * array that is too short.
 */
final class Transfer {
  static final int POSITIONS_NODE = 0;
  static final int ROOT_NODE = 1;

  /** The bitmap of values that are not null. */
  static final int VALIDITY = 0;

  /** Fixed-width values, bits, offsets, dictionary codes or type ids. */
  static final int VALUES = 1;

  /** The bytes of strings. */
  static final int DATA = 2;

  static final int HAS_NULLS = 1;
  static final int HAS_DICTIONARY = 2;
  static final int NEW_DICTIONARY = 4;

  private static final int ARRAYS_PER_NODE = 3;

  final @Nullable Object[] arrays;

  /** The length and the flags of each node. */
  final int[] header;

  Transfer(DType root) {
    int nodes = ROOT_NODE + nodes(root);
    arrays = new Object[nodes * ARRAYS_PER_NODE];
    header = new int[nodes * 2];
  }

  /** Returns how many nodes a type takes, with all that is below it. */
  static int nodes(DType type) {
    int count = ArrayForm.of(type) == ArrayForm.STRINGS ? 2 : 1;
    for (DType.Field child : ArrayForm.children(type)) {
      count += nodes(child.type());
    }
    return count;
  }

  int length(int node) {
    return header[2 * node];
  }

  boolean has(int node, int flag) {
    return (header[2 * node + 1] & flag) != 0;
  }

  void describe(int node, int length, int flags) {
    header[2 * node] = length;
    header[2 * node + 1] = flags;
  }

  @SuppressWarnings("unchecked")
  <A> A array(int node, int slot, A ifAbsent) {
    Object array = arrays[node * ARRAYS_PER_NODE + slot];
    return array == null ? ifAbsent : (A) array;
  }

  void put(int node, int slot, Object array) {
    arrays[node * ARRAYS_PER_NODE + slot] = array;
  }
}

package dev.gyre.arrow;

import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BufferLayout;
import org.apache.arrow.vector.BufferLayout.BufferType;
import org.apache.arrow.vector.ExtensionTypeVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;

/**
 * Checks that a vector's buffers are as long as its count of values and its last offset say. The C
 * Data Interface carries no lengths, so the native side must take those on trust, and checks the
 * rest. Arrow's own validator does not know every type.
 */
final class BufferBounds {
  private BufferBounds() {}

  static void check(FieldVector vector, DictionaryProvider dictionaries) {
    if (vector instanceof ExtensionTypeVector<?> extension) {
      check((FieldVector) extension.getUnderlyingVector(), dictionaries);
      return;
    }
    if (vector.getValueCount() != 0) {
      checkOwnBuffers(vector);
    }
    for (FieldVector child : vector.getChildrenFromFields()) {
      check(child, dictionaries);
    }
    DictionaryEncoding encoding = vector.getField().getDictionary();
    Dictionary dictionary = encoding == null ? null : dictionaries.lookup(encoding.getId());
    if (dictionary != null && dictionary.getVector() != vector) {
      check(dictionary.getVector(), dictionaries);
    }
  }

  private static void checkOwnBuffers(FieldVector vector) {
    ArrowType type = vector.getField().getType();
    List<BufferLayout> layouts = TypeLayout.getTypeLayout(type).getBufferLayouts();
    List<ArrowBuf> buffers = buffersOf(vector);
    // Unions and list views have an offset for each value, and the others one more.
    boolean hasEndOffset =
        !(type instanceof ArrowType.Union
            || type instanceof ArrowType.ListView
            || type instanceof ArrowType.LargeListView);
    long values = vector.getValueCount();
    for (int i = 0; i < layouts.size(); i++) {
      BufferType role = layouts.get(i).getType();
      int bits = role == BufferType.TYPE ? Byte.SIZE : layouts.get(i).getTypeBitWidth();
      long needed;
      if (role == BufferType.DATA && i > 0 && layouts.get(i - 1).getType() == BufferType.OFFSET) {
        ArrowBuf offsets = buffers.get(i - 1);
        needed =
            layouts.get(i - 1).getTypeBitWidth() == Long.SIZE
                ? offsets.getLong(values * Long.BYTES)
                : offsets.getInt(values * Integer.BYTES);
      } else {
        long count = role == BufferType.OFFSET && hasEndOffset ? values + 1 : values;
        needed = Math.floorDiv(count * bits + Byte.SIZE - 1, Byte.SIZE);
      }
      long capacity = buffers.get(i).capacity();
      if (values < 0 || needed < 0 || needed > capacity) {
        throw new IllegalArgumentException(
            "The vector '%s' claims %s bytes of a %s buffer that has %s"
                .formatted(vector.getName(), needed, role, capacity));
      }
    }
  }

  private static List<ArrowBuf> buffersOf(FieldVector vector) {
    try {
      return vector.getFieldBuffers();
    } catch (IndexOutOfBoundsException e) {
      throw new IllegalArgumentException(
          "The vector '" + vector.getName() + "' claims more bytes than its buffers have", e);
    }
  }
}

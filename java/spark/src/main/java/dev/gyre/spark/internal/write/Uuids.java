package dev.gyre.spark.internal.write;

import dev.gyre.ColumnBuilder;
import java.util.HexFormat;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Spark has no UUID type, so it writes their text: 8-4-4-4-12 hexadecimal digits. */
final class Uuids {
  private static final int BYTES = 16;
  private static final int CHARACTERS = 36;

  private Uuids() {}

  private static boolean followsHyphen(int index) {
    return index == 4 || index == 6 || index == 8 || index == 10;
  }

  static void append(UTF8String text, ColumnBuilder uuids) {
    boolean valid = text.numBytes() == CHARACTERS;
    int next = 0;
    for (int i = 0; i < BYTES && valid; i++) {
      valid = !followsHyphen(i) || byteAt(text, next++) == '-';
      int high = byteAt(text, next++);
      int low = byteAt(text, next++);
      valid = valid && HexFormat.isHexDigit(high) && HexFormat.isHexDigit(low);
      if (valid) {
        uuids
            .child(0)
            .appendByte((byte) (HexFormat.fromHexDigit(high) << 4 | HexFormat.fromHexDigit(low)));
      }
    }
    if (!valid) {
      throw new IllegalArgumentException(uuids + " cannot hold '" + text + "', which is no UUID");
    }
    uuids.endList();
  }

  /** Spark 3.5 keeps the string's own accessor private. */
  private static byte byteAt(UTF8String text, int index) {
    return Platform.getByte(text.getBaseObject(), text.getBaseOffset() + index);
  }
}

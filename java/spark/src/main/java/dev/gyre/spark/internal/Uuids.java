package dev.gyre.spark.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.gyre.ColumnBuilder;
import dev.gyre.Vector;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Spark has no UUID type, so it sees their text: 8-4-4-4-12 hexadecimal digits. */
final class Uuids {
  private static final int BYTES = 16;
  private static final int CHARACTERS = 36;
  private static final byte[] DIGITS = "0123456789abcdef".getBytes(US_ASCII);

  private Uuids() {}

  private static boolean followsHyphen(int index) {
    return index == 4 || index == 6 || index == 8 || index == 10;
  }

  static void loadBytes(Vector source, VortexColumnVector target) {
    target.bytes = source.child(0).bytes();
    evenOffsets(target, BYTES);
  }

  static void loadText(Vector source, VortexColumnVector target) {
    byte[] uuids = source.child(0).bytes();
    byte[] text = Scratch.fit(target.bytes, Math.multiplyExact(target.length, CHARACTERS));
    int next = 0;
    for (int i = 0; i < target.length * BYTES; i++) {
      if (followsHyphen(i % BYTES)) {
        text[next++] = '-';
      }
      text[next++] = DIGITS[(uuids[i] >> 4) & 0xf];
      text[next++] = DIGITS[uuids[i] & 0xf];
    }
    target.bytes = text;
    evenOffsets(target, CHARACTERS);
  }

  private static void evenOffsets(VortexColumnVector target, int size) {
    if (target.offsets.length <= target.length) {
      target.offsets = new int[target.length + 1];
      Arrays.setAll(target.offsets, row -> row * size);
    }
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

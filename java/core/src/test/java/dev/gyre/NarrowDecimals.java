package dev.gyre;

import com.google.flatbuffers.Table;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Type;

/**
 * Arrow Java refuses a schema with 32-bit or 64-bit decimals. This relabels them as 128-bit in the
 * footer of an IPC file, so that their buffers load and can be read at their true width.
 */
final class NarrowDecimals extends Table {
  private static final int BIT_WIDTH_SLOT = 8;
  private static final int TRAILER_BYTES = 10;

  private final Map<String, Integer> bitWidths = new HashMap<>();

  /** Changes the file, and returns the true width of each relabelled field by its name. */
  static Map<String, Integer> relabel(byte[] file) {
    ByteBuffer buffer = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
    int end = file.length - TRAILER_BYTES;
    NarrowDecimals decimals = new NarrowDecimals();
    decimals.visit(
        Footer.getRootAsFooter(buffer.position(end - buffer.getInt(end))).schema().fieldsVector());
    return decimals.bitWidths;
  }

  private void visit(Field.Vector fields) {
    for (int i = 0; i < fields.length(); i++) {
      Field field = fields.get(i);
      if (field.typeType() == Type.Decimal) {
        field.type(this);
        int offset = __offset(BIT_WIDTH_SLOT);
        if (offset != 0 && bb.getInt(bb_pos + offset) < 128) {
          bitWidths.put(field.name(), bb.getInt(bb_pos + offset));
          bb.putInt(bb_pos + offset, 128);
        }
      }
      if (field.childrenLength() > 0) {
        visit(field.childrenVector());
      }
    }
  }
}

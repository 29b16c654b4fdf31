package dev.gyre.spark.internal.write;

import dev.gyre.ColumnBuilder;
import dev.gyre.DType;
import dev.gyre.spark.internal.write.FieldWriter.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructType;

/**
 * Appends the fields of a row or a struct to their builders. Those of an unsafe row are taken type
 * by type, since choosing the type costs more than copying the value.
 */
final class StructWriter {
  static final StructWriter NO_FIELDS = new StructWriter(List.of());

  private final FieldWriter[] all;
  private final FieldWriter[] ints;
  private final FieldWriter[] longs;
  private final FieldWriter[] doubles;
  private final FieldWriter[] bytes;
  private final FieldWriter[] others;

  private StructWriter(List<FieldWriter> fields) {
    all = fields.toArray(FieldWriter[]::new);
    ints = inSlot(fields, Slot.INT);
    longs = inSlot(fields, Slot.LONG);
    doubles = inSlot(fields, Slot.DOUBLE);
    bytes = inSlot(fields, Slot.BYTES);
    others = inSlot(fields, Slot.OTHER);
  }

  static StructWriter of(
      StructType schema, DType.Struct stored, IntFunction<ColumnBuilder> builders) {
    boolean skipsVoid = stored.fields().size() < schema.size();
    List<Integer> ordinals = new ArrayList<>();
    for (int i = 0; i < schema.size(); i++) {
      if (!skipsVoid || !(schema.apply(i).dataType() instanceof NullType)) {
        ordinals.add(i);
      }
    }
    if (ordinals.size() != stored.fields().size()) {
      throw new IllegalArgumentException(stored + " cannot hold " + schema.sql());
    }
    List<FieldWriter> fields = new ArrayList<>();
    for (int ordinal : ordinals) {
      ColumnBuilder builder = builders.apply(fields.size());
      fields.add(new FieldWriter(schema.apply(ordinal).dataType(), builder, ordinal));
    }
    return new StructWriter(fields);
  }

  private static FieldWriter[] inSlot(List<FieldWriter> fields, Slot slot) {
    return fields.stream().filter(field -> field.slot() == slot).toArray(FieldWriter[]::new);
  }

  void write(InternalRow row) {
    FieldWriter[] left = all;
    if (row instanceof UnsafeRow unsafe) {
      for (FieldWriter field : ints) {
        field.writeInt(unsafe);
      }
      for (FieldWriter field : longs) {
        field.writeLong(unsafe);
      }
      for (FieldWriter field : doubles) {
        field.writeDouble(unsafe);
      }
      for (FieldWriter field : bytes) {
        field.writeBytes(unsafe);
      }
      left = others;
    }
    for (FieldWriter field : left) {
      field.write(row);
    }
  }
}

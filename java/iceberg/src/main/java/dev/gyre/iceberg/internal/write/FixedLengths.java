package dev.gyre.iceberg.internal.write;

import dev.gyre.ColumnBuilder;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Makes a writer hold {@code fixed(n)} values, which Vortex stores as binary, to their length. */
public final class FixedLengths {
  private FixedLengths() {}

  public static void require(Type.NestedType type, IntFunction<ColumnBuilder> children) {
    List<Types.NestedField> fields =
        type.isStructType() ? VortexTypes.storedFields(type.asStructType()) : type.fields();
    for (int i = 0; i < fields.size(); i++) {
      Type field = fields.get(i).type();
      ColumnBuilder column = children.apply(i);
      if (field instanceof Types.FixedType fixed) {
        column.requireLength(fixed.length());
      } else if (field.isNestedType()) {
        // A map's one child is the struct of its entries.
        require(field.asNestedType(), (field.isMapType() ? column.child(0) : column)::child);
      }
    }
  }
}

package dev.gyre.iceberg.internal;

import dev.gyre.DType;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Where the values of one projected field come from, in one file. */
public sealed interface Source {
  /** The {@link Member#child()} of a field for which nothing is read. */
  int NOT_STORED = -1;

  /** The type that the reader asked for. */
  Type type();

  /** A column that is not nested, whose stored type may be narrower. */
  record Column(Type type, DType stored) implements Source {}

  /** One value for all rows, in the engine's own form. */
  record Constant(Type type, @Nullable Object value) implements Source {}

  /** A field of a struct, and which child of the scanned struct it is made from. */
  record Member(Source source, int child) {}

  /** A struct, which is null where the stored one is. */
  record Struct(Types.StructType type, List<Member> members) implements Source {}

  /** A list of any or of a fixed length. */
  record ListOf(Types.ListType type, Source element) implements Source {}

  /** A map. */
  record MapOf(Types.MapType type, Source key, Source value) implements Source {}

  /** {@code _deleted}: false, until Iceberg applies the deletes. */
  record Deleted() implements Source {
    @Override
    public Type type() {
      return Types.BooleanType.get();
    }
  }

  /**
   * {@code _pos} or a row-lineage column: the stored value if there is one, and otherwise {@code
   * base}, to which the row's position in the file may be added.
   *
   * @param stored whether the file has the column at all
   */
  record Inherited(long base, boolean addsPosition, boolean stored) implements Source {
    @Override
    public Type type() {
      return Types.LongType.get();
    }
  }
}

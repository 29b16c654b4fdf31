package dev.gyre;

import java.io.Serializable;
import java.util.List;

/**
 * The id of a field that a file may hold, as in an Iceberg name mapping.
 *
 * @param names the names that the field may have in the file
 * @param nested the ids of a struct's fields, of a list's {@code element}, or of a map's {@code
 *     key} and {@code value}
 */
public record FieldId(int id, List<String> names, List<FieldId> nested) implements Serializable {
  public FieldId {
    names = List.copyOf(names);
    nested = List.copyOf(nested);
  }

  void encode(Wire.Out out) {
    out.number(id).list(names, out::text).list(nested, inner -> inner.encode(out));
  }
}

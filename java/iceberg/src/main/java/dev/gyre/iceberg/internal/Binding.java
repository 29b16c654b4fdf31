package dev.gyre.iceberg.internal;

import dev.gyre.DType;
import dev.gyre.Projection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** A projected schema resolved against one file: what to scan, and how to make each field of it. */
final class Binding {
  /** A field outside lists and maps, which is where filters and metrics reach. */
  sealed interface Leaf {}

  /** A field that the file holds, under this path. */
  record Stored(List<String> path, DType type, boolean nullable) implements Leaf {}

  /** A field that the file lacks: its initial default, or null under a null struct. */
  record Absent(@Nullable Object value, boolean underNullable) implements Leaf {}

  /** The way from the root to a value. Only structs have paths that a filter can name. */
  private record Place(FileColumns columns, List<String> path, boolean nullable, Reach reach) {
    Place field(Types.NestedField field, DType.Field stored) {
      return new Place(
          columns.inside(field),
          Stream.concat(path.stream(), Stream.of(stored.name())).toList(),
          nullable || stored.type().nullable(),
          reach);
    }

    Place part(String name) {
      boolean inKey = reach == Reach.MAP_KEY || name.equals("key");
      return new Place(columns.inside(name), path, true, inKey ? Reach.MAP_KEY : Reach.REPEATED);
    }
  }

  private enum Reach {
    STRUCTS,
    REPEATED,
    /** A scan reads a map's keys whole. */
    MAP_KEY
  }

  private record Bound(Source source, Projection projection) {}

  private final Map<Integer, ?> constants;
  private final BiFunction<Type, Object, Object> toEngine;
  private final Map<Integer, Leaf> leaves = new HashMap<>();
  private final Bound root;
  private boolean usesPositions;

  /**
   * Binds a schema.
   *
   * @param constants partition values and metadata by field id, in the engine's form
   * @param toEngine converts a default from Iceberg's internal form
   */
  Binding(
      Schema expected,
      DType stored,
      FileColumns columns,
      Map<Integer, ?> constants,
      BiFunction<Type, Object, Object> toEngine) {
    this.constants = constants;
    this.toEngine = toEngine;
    if (!(stored instanceof DType.Struct struct)) {
      throw new IllegalArgumentException(
          "An Iceberg file must hold a struct of columns, but this one holds " + stored);
    }
    Place top = new Place(columns, List.of(), stored.nullable(), Reach.STRUCTS);
    root = struct(expected.asStruct(), struct, top);
  }

  /** Returns how to make a row from a scanned batch. */
  Source.Struct source() {
    return (Source.Struct) root.source();
  }

  Projection projection() {
    return root.projection();
  }

  boolean usesPositions() {
    return usesPositions;
  }

  /** Returns what a field id stands for, unless it is nested, repeated or supplied by Iceberg. */
  @Nullable Leaf leaf(int fieldId) {
    return leaves.get(fieldId);
  }

  private Bound struct(Types.StructType type, DType.Struct stored, Place place) {
    int[] positions = place.columns().positions(type.fields(), stored);
    Projection.Builder projection = Projection.builder();
    List<Source.Member> members = new ArrayList<>();
    int scanned = 0;
    for (int i = 0; i < positions.length; i++) {
      Types.NestedField field = type.fields().get(i);
      DType.Field column = positions[i] < 0 ? null : stored.fields().get(positions[i]);
      Source supplied = supplied(field, column != null);
      if (column == null || (supplied != null && !readsStored(supplied))) {
        Source source = supplied != null ? supplied : absent(field, place);
        members.add(new Source.Member(source, Source.NOT_STORED));
      } else {
        Bound bound = value(field, column.type(), place.field(field, column));
        projection.add(positions[i], bound.projection());
        int child = place.reach() == Reach.MAP_KEY ? positions[i] : scanned++;
        members.add(new Source.Member(supplied != null ? supplied : bound.source(), child));
      }
      if (supplied != null) {
        leaves.remove(field.fieldId());
      }
    }
    return new Bound(new Source.Struct(type, members), projection.build());
  }

  private static boolean readsStored(Source supplied) {
    return supplied instanceof Source.Inherited inherited && inherited.stored();
  }

  /**
   * Returns the source of a field whose values come from Iceberg, not or not only from the file.
   */
  private @Nullable Source supplied(Types.NestedField field, boolean stored) {
    int id = field.fieldId();
    boolean isRowId = id == MetadataColumns.ROW_ID.fieldId();
    if (isRowId || id == MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId()) {
      // A file that has been given no first row id has no lineage at all.
      return constants.get(MetadataColumns.ROW_ID.fieldId()) != null
              && constants.get(id) instanceof Long base
          ? inherited(base, isRowId, stored)
          : new Source.Constant(field.type(), null);
    } else if (constants.containsKey(id)) {
      return new Source.Constant(field.type(), constants.get(id));
    } else if (id == MetadataColumns.ROW_POSITION.fieldId()) {
      return inherited(0, true, false);
    } else if (id == MetadataColumns.IS_DELETED.fieldId()) {
      return new Source.Deleted();
    }
    return null;
  }

  private Source inherited(long base, boolean addsPosition, boolean stored) {
    usesPositions |= addsPosition;
    return new Source.Inherited(base, addsPosition, stored);
  }

  private Source absent(Types.NestedField field, Place parent) {
    Object value = field.initialDefault();
    if (value == null && field.isRequired()) {
      throw new IllegalArgumentException("Missing required field: " + field.name());
    }
    if (parent.reach() == Reach.STRUCTS && field.type().isPrimitiveType()) {
      leaves.put(field.fieldId(), new Absent(value, parent.nullable()));
    }
    return new Source.Constant(
        field.type(), value == null ? null : toEngine.apply(field.type(), value));
  }

  private Bound value(Types.NestedField field, DType stored, Place place) {
    Type type = field.type();
    if (stored instanceof DType.Null) {
      return new Bound(new Source.Constant(type, null), Projection.ALL);
    } else if (type instanceof Types.StructType struct && stored instanceof DType.Struct fields) {
      return struct(struct, fields, place);
    } else if (type instanceof Types.ListType list && stored instanceof DType.ListOf elements) {
      return list(list, elements.element(), place);
    } else if (type instanceof Types.ListType list && stored instanceof DType.FixedSizeList fixed) {
      return list(list, fixed.element(), place);
    } else if (type instanceof Types.MapType map && stored instanceof DType.MapOf entries) {
      Bound key = value(map.fields().get(0), entries.key(), place.part("key"));
      Bound value = value(map.fields().get(1), entries.value(), place.part("value"));
      return new Bound(new Source.MapOf(map, key.source(), value.source()), value.projection());
    } else if (!VortexTypes.isReadableAs(stored, type)) {
      throw new IllegalArgumentException(
          "The file's column '%s' holds %s, which cannot be read as Iceberg's %s"
              .formatted(String.join(".", place.path()), stored, type));
    }
    if (place.reach() == Reach.STRUCTS && type.isPrimitiveType()) {
      leaves.put(field.fieldId(), new Stored(place.path(), stored, place.nullable()));
    }
    return new Bound(new Source.Column(type, stored), Projection.ALL);
  }

  private Bound list(Types.ListType type, DType stored, Place place) {
    Bound element = value(type.fields().get(0), stored, place.part("element"));
    return new Bound(new Source.ListOf(type, element.source()), element.projection());
  }
}

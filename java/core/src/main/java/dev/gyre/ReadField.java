package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One field of a {@link ReadSchema}, at any depth, and where its values come from. Immutable. */
public final class ReadField implements Serializable {
  private static final long serialVersionUID = 1;

  /** Where the values come from. Each writes its own part of the message for the native side. */
  private sealed interface Origin extends Serializable {
    void encode(Wire.Out out);

    default List<ReadField> parts() {
      return List.of();
    }
  }

  private record Stored(DType type) implements Origin {
    @Override
    public void encode(Wire.Out out) {
      out.tag(0).type(type);
    }
  }

  private record Nested(DType type, List<ReadField> parts) implements Origin {
    @Override
    public void encode(Wire.Out out) {
      out.tag(1).type(type);
    }
  }

  private record Repeated(DType type, Constant value) implements Origin {
    @Override
    public void encode(Wire.Out out) {
      value.encode(out.tag(2).type(type));
    }
  }

  private record Position() implements Origin {
    @Override
    public void encode(Wire.Out out) {
      out.tag(3);
    }
  }

  private record Inherited(long base, boolean addsPosition) implements Origin {
    @Override
    public void encode(Wire.Out out) {
      out.tag(4).number(base).flag(addsPosition);
    }
  }

  private record Group(List<ReadField> parts) implements Origin {
    @Override
    public void encode(Wire.Out out) {
      out.tag(5);
    }
  }

  private final DType.Field field;
  private final Origin origin;
  private final @Nullable Integer id;

  /** What a stored field reads as if the file lacks it. Null makes that an error. */
  private final @Nullable Constant absent;

  private ReadField(
      DType.Field field, Origin origin, @Nullable Integer id, @Nullable Constant absent) {
    this.field = field;
    this.origin = origin;
    this.id = id;
    this.absent = absent;
  }

  private static ReadField of(String name, DType type, Origin origin) {
    return new ReadField(
        DType.field(name, type), origin, null, type.nullable() ? Constant.NULL : null);
  }

  /**
   * Reads the file's field of this name as the given type, with nested fields found by name too. If
   * the file lacks it, it is null. For a type that is not nullable, that and any null are errors.
   */
  public static ReadField stored(String name, DType type) {
    return of(name, type, new Stored(type));
  }

  /** Reads a nullable stored struct whose fields have ids, defaults or origins of their own. */
  public static ReadField struct(String name, List<ReadField> fields) {
    return nested(name, structOf(fields), fields);
  }

  /** Reads a nullable stored list, of any or of a fixed length, whose elements are stored. */
  public static ReadField list(String name, ReadField element) {
    return nested(name, DType.list(element.type()), List.of(element));
  }

  /** Reads a nullable stored map, whose keys and values are stored. A key is never null. */
  public static ReadField map(String name, ReadField key, ReadField value) {
    DType type = key.type().withNullable(false);
    Origin keys = key.origin instanceof Nested of ? new Nested(type, of.parts) : new Stored(type);
    return nested(name, DType.map(type, value.type()), List.of(of(key.name(), type, keys), value));
  }

  private static ReadField nested(String name, DType type, List<ReadField> parts) {
    return of(name, type.asNullable(), new Nested(type.asNullable(), List.copyOf(parts)));
  }

  /** Gives one value for all rows, such as that of a partition. */
  public static ReadField constant(String name, DType type, Constant value) {
    return of(name, type, new Repeated(type, requireNonNull(value, "value")));
  }

  /** Gives each row's position in the file, as an i64. */
  public static ReadField position(String name) {
    return of(name, DType.i64(), new Position());
  }

  /**
   * Gives an i64: the stored value where the file has one, and elsewhere {@code base}, to which the
   * row's position may be added. Iceberg's row lineage is read so.
   */
  public static ReadField inherited(String name, long base, boolean addsPosition) {
    return of(name, DType.i64(), new Inherited(base, addsPosition));
  }

  /**
   * Gives a struct, never null, that the file does not hold as one. Its stored fields are found
   * beside the group, not inside it.
   */
  public static ReadField group(String name, List<ReadField> fields) {
    return of(name, structOf(fields), new Group(List.copyOf(fields)));
  }

  private static DType structOf(List<ReadField> fields) {
    return DType.struct(fields.stream().map(each -> each.field).toList());
  }

  /** Finds the field by this id among {@link ReadSchema#withIds}, and never by its name. */
  public ReadField withId(int fieldId) {
    return new ReadField(field, origin, fieldId, absent);
  }

  /** Reads a stored field as this value if the file lacks it. */
  public ReadField withDefault(Constant value) {
    return new ReadField(field, origin, id, requireNonNull(value, "value"));
  }

  /** Makes it an error for the file to lack a stored field. */
  public ReadField required() {
    return new ReadField(field, origin, id, null);
  }

  ReadField storedAs(DType type) {
    Checks.argument(origin instanceof Stored, "The field '%s' is not a stored one", name());
    return new ReadField(DType.field(name(), type), new Stored(type), id, absent);
  }

  /** Returns the name in batches and in filters. */
  public String name() {
    return field.name();
  }

  /** Returns the type in batches. */
  public DType type() {
    return field.type();
  }

  void encode(Wire.Out out) {
    origin.encode(out.list(origin.parts(), part -> part.encode(out)).text(name()));
    out.flag(absent != null);
    if (absent != null) {
      absent.encode(out);
    }
    out.flag(id != null);
    if (id != null) {
      out.number(id);
    }
  }

  @Override
  public String toString() {
    return field.toString();
  }
}

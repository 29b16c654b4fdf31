package dev.gyre;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The fields to read a file as. One schema serves every file of a table: each scan finds the fields
 * in its own file, converts their values and fills in the rest. Immutable.
 *
 * @see ScanOptions.Builder#schema(ReadSchema)
 */
public final class ReadSchema implements Serializable {
  private static final long serialVersionUID = 1;

  /** What letter case means when a field is looked up in a file. */
  public enum LetterCase {
    /** Only the exact name matches. */
    EXACT,
    /** Another spelling matches if the file lacks the exact one. */
    PREFERRED,
    /** Every spelling matches, so two in one struct are an error. */
    IGNORED
  }

  private final List<ReadField> fields;
  private final List<ReadField> tested;
  private final LetterCase letterCase;
  private final List<FieldId> ids;

  private ReadSchema(
      List<ReadField> fields, List<ReadField> tested, LetterCase letterCase, List<FieldId> ids) {
    this.fields = List.copyOf(fields);
    this.tested = List.copyOf(tested);
    this.letterCase = requireNonNull(letterCase, "letterCase");
    this.ids = List.copyOf(ids);
  }

  /** Returns the schema whose batches have these fields. */
  public static ReadSchema of(ReadField... fields) {
    return of(List.of(fields));
  }

  /** Returns the schema whose batches have these fields. */
  public static ReadSchema of(List<ReadField> fields) {
    return new ReadSchema(fields, List.of(), LetterCase.EXACT, List.of());
  }

  /**
   * Sets the fields that are for filters alone. A filter's column is looked up among them first.
   * Only the parts that a filter names are matched to the file or read.
   */
  public ReadSchema withTested(List<ReadField> testedFields) {
    return new ReadSchema(fields, testedFields, letterCase, ids);
  }

  /** Chooses what letter case means in the file's names. The default is EXACT. */
  public ReadSchema withLetterCase(LetterCase meaning) {
    return new ReadSchema(fields, tested, meaning, ids);
  }

  /** Gives the ids of the file's top-level names, for fields that are found by id. */
  public ReadSchema withIds(List<FieldId> fieldIds) {
    return new ReadSchema(fields, tested, letterCase, fieldIds);
  }

  /**
   * Hands over only the fields that a filter means by these names. Filters can test all as before.
   */
  public ReadSchema select(String... names) {
    Set<String> shadowed = tested.stream().map(ReadField::name).collect(toSet());
    Stream<ReadField> others = fields.stream().filter(field -> !shadowed.contains(field.name()));
    List<ReadField> all = Stream.concat(tested.stream(), others).toList();
    return new ReadSchema(
        Stream.of(names).map(name -> only(name, all)).toList(), all, letterCase, ids);
  }

  private static ReadField only(String name, List<ReadField> all) {
    List<ReadField> named = all.stream().filter(field -> field.name().equals(name)).toList();
    Checks.argument(named.size() == 1, "%s fields are named '%s' in %s", named.size(), name, all);
    return named.get(0);
  }

  /**
   * Hands over a field that {@link ReadField#stored} made as another type, such as a variant as
   * some of its paths. It keeps its id and default.
   */
  public ReadSchema withType(String name, DType type) {
    Checks.argument(
        fields.stream().anyMatch(field -> field.name().equals(name)),
        "No field is named '%s'",
        name);
    List<ReadField> changed =
        fields.stream()
            .map(field -> field.name().equals(name) ? field.storedAs(type) : field)
            .toList();
    return new ReadSchema(changed, tested, letterCase, ids);
  }

  /** Returns the fields of each batch. */
  public List<ReadField> fields() {
    return fields;
  }

  Wire.Out encode(Wire.Out out) {
    return out.list(fields, field -> field.encode(out))
        .list(tested, field -> field.encode(out))
        .tag(letterCase)
        .list(ids, id -> id.encode(out));
  }

  @Override
  public String toString() {
    return fields.toString();
  }
}

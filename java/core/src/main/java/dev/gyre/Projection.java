package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which fields of a struct to read, in which order, and what to read of each. Immutable.
 *
 * <p>Applied to a list it chooses fields of the elements, and applied to a map, fields of the
 * values.
 */
public final class Projection {
  /** Reads the whole value. */
  public static final Projection ALL = new Projection(null);

  /** Reads no field: only the number of rows, or which structs are null. */
  public static final Projection NONE = new Projection(List.of());

  /** A field by name or, if that is null, by position. */
  record Choice(@Nullable String name, int position, Projection inner) {}

  final @Nullable List<Choice> choices;

  private Projection(@Nullable List<Choice> choices) {
    this.choices = choices;
  }

  /** Reads the whole of each named field. */
  public static Projection of(String... names) {
    Builder builder = builder();
    for (String name : names) {
      builder.add(name);
    }
    return builder.build();
  }

  /** Starts a projection with no fields. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects the fields of a projection. */
  public static final class Builder {
    private final List<Choice> choices = new ArrayList<>();

    private Builder() {}

    /** Adds the whole of the field with this name. */
    public Builder add(String name) {
      return add(name, ALL);
    }

    /** Adds a part of the field with this name. */
    public Builder add(String name, Projection inner) {
      choices.add(new Choice(requireNonNull(name, "name"), 0, requireNonNull(inner, "inner")));
      return this;
    }

    /** Adds the whole of the field at this position. */
    public Builder add(int position) {
      return add(position, ALL);
    }

    /** Adds a part of the field at this position. */
    public Builder add(int position, Projection inner) {
      Checks.notNegative(position, "A field's position");
      choices.add(new Choice(null, position, requireNonNull(inner, "inner")));
      return this;
    }

    /** Returns the projection. */
    public Projection build() {
      return new Projection(List.copyOf(choices));
    }
  }
}

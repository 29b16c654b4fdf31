package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value of any type, for a constant or a default in a {@link ReadSchema}. It must be exactly a
 * value of its field's type: nothing is rounded. Immutable.
 */
public final class Constant implements Serializable {
  /** The null of any type. */
  public static final Constant NULL = of(Literal.NULL);

  private static final long serialVersionUID = 1;

  private final @Nullable Literal literal;
  private final List<Constant> parts;

  private Constant(@Nullable Literal literal, List<Constant> parts) {
    this.literal = literal;
    this.parts = List.copyOf(parts);
  }

  /** Returns a value that is not nested. */
  public static Constant of(Literal value) {
    return new Constant(requireNonNull(value, "value"), List.of());
  }

  /**
   * Returns a struct of these fields, a list of these elements, a map of these entries (each a key
   * and a value), or a variant of its metadata and its value.
   */
  public static Constant ofParts(List<Constant> parts) {
    return new Constant(null, parts);
  }

  void encode(Wire.Out out) {
    if (literal == null) {
      out.flag(true).list(parts, part -> part.encode(out));
    } else {
      out.flag(false).literal(literal);
    }
  }

  @Override
  public String toString() {
    return literal == null ? parts.toString() : literal.toString();
  }
}

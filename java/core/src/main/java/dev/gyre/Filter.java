package dev.gyre;

import static dev.gyre.Checks.argument;
import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A condition on rows, in SQL's three-valued logic: a scan keeps the rows for which it is true. An
 * immutable value. One that names a {@link KeySet} cannot be serialized.
 *
 * <p>For example, {@code Filter.column("origin").equalTo(Literal.of("JFK"))}.
 */
public final class Filter implements Serializable {
  /** Keeps every row. */
  public static final Filter TRUE = new Filter(Kind.AND, List.of());

  /** Keeps no row. */
  public static final Filter FALSE = new Filter(Kind.OR, List.of());

  /** Far above real use, and low enough that walking a filter cannot overflow a stack. */
  static final int MAX_DEPTH = 128;

  private static final long serialVersionUID = 1;

  /** A comparison. */
  public enum Op {
    EQ("="),
    NE("!="),
    LT("<"),
    LE("<="),
    GT(">"),
    GE(">="),
    /** Equality in which null equals null and nothing else. Never unknown. */
    NULL_SAFE_EQ("<=>");

    private final String symbol;

    Op(String symbol) {
      this.symbol = symbol;
    }
  }

  enum Kind {
    AND,
    OR,
    NOT,
    COMPARE,
    COMPARE_COLUMNS,
    IN,
    IS_NULL,
    IS_NAN,
    STARTS_WITH,
    ENDS_WITH,
    CONTAINS,
    LIKE,
    IN_SET
  }

  final Kind kind;
  final List<Filter> children;
  final List<Column> columns;
  final Op op;
  final List<Literal> literals;

  @SuppressWarnings("serial") // Serializing a filter with a set is meant to fail.
  final @Nullable KeySet keys;

  private final int depth;

  private Filter(Kind kind, List<Filter> children) {
    this(kind, children, List.of(), Op.EQ, List.of());
  }

  private Filter(
      Kind kind, List<Filter> children, List<Column> columns, Op op, Collection<Literal> literals) {
    this(kind, children, columns, op, literals, null);
  }

  private Filter(
      Kind kind,
      List<Filter> children,
      List<Column> columns,
      Op op,
      Collection<Literal> literals,
      @Nullable KeySet keys) {
    this.kind = kind;
    this.children = List.copyOf(children);
    this.columns = columns;
    this.op = Objects.requireNonNull(op, "op");
    this.literals = List.copyOf(literals);
    this.keys = keys;
    this.depth = 1 + children.stream().mapToInt(child -> child.depth).max().orElse(0);
    argument(depth <= MAX_DEPTH, "The filter is nested deeper than the limit of %s", MAX_DEPTH);
  }

  /**
   * Names a column, or with more names a field inside structs. A dot in a name is just a dot. No
   * names at all mean the root of a file that is not a struct.
   */
  public static Column column(String... path) {
    return column(List.of(path));
  }

  /** Names a column or a nested field, as {@link #column(String...)} does. */
  public static Column column(List<String> path) {
    return new Column(List.copyOf(path));
  }

  /** Returns the conjunction, which for no filters is {@link #TRUE}. */
  public static Filter allOf(Collection<Filter> filters) {
    return join(Kind.AND, filters);
  }

  /** Returns the disjunction, which for no filters is {@link #FALSE}. */
  public static Filter anyOf(Collection<Filter> filters) {
    return join(Kind.OR, filters);
  }

  /** Flattens, so that a long chain of ANDs or ORs is not a deep one. */
  private static Filter join(Kind kind, Collection<Filter> filters) {
    List<Filter> flat = new ArrayList<>();
    for (Filter filter : filters) {
      flat.addAll(filter.kind == kind ? filter.children : List.of(filter));
    }
    return flat.size() == 1 ? flat.get(0) : new Filter(kind, flat);
  }

  /** Returns this AND the other. */
  public Filter and(Filter other) {
    return allOf(List.of(this, other));
  }

  /** Returns this OR the other. */
  public Filter or(Filter other) {
    return anyOf(List.of(this, other));
  }

  /** Returns NOT this, which is unknown where this is. */
  public Filter not() {
    return kind == Kind.NOT ? children.get(0) : new Filter(Kind.NOT, List.of(this));
  }

  boolean namesKeySet() {
    return keys != null || children.stream().anyMatch(Filter::namesKeySet);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Filter that
        && kind == that.kind
        && op == that.op
        && children.equals(that.children)
        && columns.equals(that.columns)
        && literals.equals(that.literals)
        && Objects.equals(keys, that.keys);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind.name(), op.name(), children, columns, literals, keys);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case AND -> children.isEmpty() ? "true" : listed(children, " AND ");
      case OR -> children.isEmpty() ? "false" : listed(children, " OR ");
      case NOT -> "NOT " + listed(children, "");
      case COMPARE -> columns.get(0) + " " + op.symbol + " " + literals.get(0);
      case COMPARE_COLUMNS -> columns.get(0) + " " + op.symbol + " " + columns.get(1);
      case IN_SET -> columns.get(0) + " IN (" + keys + ")";
      case IS_NULL -> columns.get(0) + " IS NULL";
      case IS_NAN -> columns.get(0) + " IS NAN";
      case LIKE -> columns.get(0) + " LIKE " + literals.get(0) + " ESCAPE " + literals.get(1);
      default -> columns.get(0) + " " + kind + " " + listed(literals, ", ");
    };
  }

  private static String listed(List<?> items, String separator) {
    return items.stream().map(Object::toString).collect(joining(separator, "(", ")"));
  }

  /** A column or nested field, from which tests are made. */
  public static final class Column implements Serializable {
    private static final long serialVersionUID = 1;

    final List<String> path;

    private Column(List<String> path) {
      this.path = path;
    }

    /** Compares with a literal. Text and bytes compare as unsigned bytes. */
    public Filter compare(Op op, Literal value) {
      return new Filter(Kind.COMPARE, List.of(), List.of(this), op, List.of(value));
    }

    /** Compares with another column of the same row. */
    public Filter compare(Op op, Column other) {
      return new Filter(Kind.COMPARE_COLUMNS, List.of(), List.of(this, other), op, List.of());
    }

    /** Tests for {@code = value}. */
    public Filter equalTo(Literal value) {
      return compare(Op.EQ, value);
    }

    /** Tests for {@code < value}. */
    public Filter lessThan(Literal value) {
      return compare(Op.LT, value);
    }

    /** Tests for {@code > value}. */
    public Filter greaterThan(Literal value) {
      return compare(Op.GT, value);
    }

    /** Tests for SQL's IN: unknown rather than false if the values include a null. */
    public Filter in(Collection<Literal> values) {
      return test(Kind.IN, values);
    }

    /** Tests for SQL's IN with values that were prepared beforehand. */
    public Filter in(KeySet keys) {
      Objects.requireNonNull(keys, "keys");
      return new Filter(Kind.IN_SET, List.of(), List.of(this), Op.EQ, List.of(), keys);
    }

    /** Tests for null. A field of a null struct is null. */
    public Filter isNull() {
      return test(Kind.IS_NULL, List.of());
    }

    /** Tests for any value but null. */
    public Filter isNotNull() {
      return isNull().not();
    }

    /** Tests for a NaN of either sign. Unknown for null. */
    public Filter isNaN() {
      return test(Kind.IS_NAN, List.of());
    }

    /** Tests text or bytes for a prefix. */
    public Filter startsWith(Literal prefix) {
      return search(Kind.STARTS_WITH, prefix);
    }

    /** Tests text or bytes for a suffix. */
    public Filter endsWith(Literal suffix) {
      return search(Kind.ENDS_WITH, suffix);
    }

    /** Tests text or bytes for a part. */
    public Filter contains(Literal part) {
      return search(Kind.CONTAINS, part);
    }

    /** Tests for SQL's LIKE, with a backslash as the escape character. */
    public Filter like(String pattern) {
      return like(pattern, '\\');
    }

    /** Tests for SQL's LIKE: {@code %} is any text and {@code _} any one character. */
    public Filter like(String pattern, char escape) {
      return test(Kind.LIKE, List.of(Literal.of(pattern), Literal.of(String.valueOf(escape))));
    }

    private Filter search(Kind kind, Literal needle) {
      argument(
          needle.kind() == Literal.Kind.TEXT || needle.kind() == Literal.Kind.BYTES,
          "%s needs text or bytes, not %s",
          kind,
          needle);
      return test(kind, List.of(needle));
    }

    private Filter test(Kind kind, Collection<Literal> values) {
      return new Filter(kind, List.of(), List.of(this), Op.EQ, values);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Column that && path.equals(that.path);
    }

    @Override
    public int hashCode() {
      return path.hashCode();
    }

    @Override
    public String toString() {
      return path.stream()
          .map(name -> name.matches("\\w+") ? name : "`" + name.replace("`", "``") + "`")
          .collect(joining("."));
    }
  }
}

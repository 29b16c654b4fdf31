package dev.gyre;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import java.util.UUID;

/**
 * One value, in a {@link Filter} or as the bound of a column. Immutable.
 *
 * <p>A filter compares a literal by its exact value and never rounds it to fit the column: no
 * integer equals 1.5, and every 32-bit integer is below 5,000,000,000.
 */
public final class Literal implements Serializable {
  /** SQL's null, with which every comparison is unknown. */
  public static final Literal NULL = new Literal(Kind.NULL, "null");

  private static final long serialVersionUID = 1;

  /** What a literal is, and so which accessor gives its value. */
  public enum Kind {
    NULL,
    /** See {@link Literal#asBoolean()}. */
    BOOLEAN,
    /** See {@link Literal#asLong()}. */
    INTEGER,
    /** See {@link Literal#asDouble()}. */
    FLOAT,
    /** See {@link Literal#asDecimal()}. Also an unsigned integer that is too large for a long. */
    DECIMAL,
    /** See {@link Literal#asString()} and {@link Literal#asBytes()}. */
    TEXT,
    /** See {@link Literal#asBytes()}. */
    BYTES,
    /** See {@link Literal#asUuid()}. */
    UUID,
    /** See {@link Literal#asLong()} and {@link Literal#unit()}. */
    DATE,
    /** See {@link Literal#asLong()} and {@link Literal#unit()}. */
    TIME,
    /** See {@link Literal#asLong()} and {@link Literal#unit()}. */
    TIMESTAMP
  }

  private record Count(long count, TimeUnit unit) implements Serializable {}

  private final Kind kind;
  private final Serializable value;

  private Literal(Kind kind, Serializable value) {
    this.kind = kind;
    this.value = requireNonNull(value, "Use Literal.NULL for null");
  }

  /** Returns true or false. */
  public static Literal of(boolean value) {
    return new Literal(Kind.BOOLEAN, value);
  }

  /** Returns an integer. */
  public static Literal of(long value) {
    return new Literal(Kind.INTEGER, value);
  }

  /** Returns a floating-point number. A {@code float} widens to it exactly. */
  public static Literal of(double value) {
    return new Literal(Kind.FLOAT, value);
  }

  /** Returns a decimal number. */
  public static Literal of(BigDecimal value) {
    return new Literal(Kind.DECIMAL, value);
  }

  /** Returns text. */
  public static Literal of(String value) {
    return new Literal(Kind.TEXT, Wire.utf8(value));
  }

  /** Returns bytes. */
  public static Literal of(byte[] value) {
    return new Literal(Kind.BYTES, value.clone());
  }

  /** Returns a UUID, which compares as its 16 unsigned bytes. */
  public static Literal of(UUID value) {
    return new Literal(Kind.UUID, value);
  }

  /** Returns a date. */
  public static Literal of(LocalDate value) {
    return date(value.toEpochDay(), TimeUnit.DAYS);
  }

  /** Returns a time of day. */
  public static Literal of(LocalTime value) {
    return time(value.toNanoOfDay(), TimeUnit.NANOSECONDS);
  }

  /** Returns a timestamp for a column without a time zone. */
  public static Literal of(LocalDateTime value) {
    return of(value.toInstant(ZoneOffset.UTC));
  }

  /** Returns a timestamp for a column with a time zone. */
  public static Literal of(Instant value) {
    TimeUnit unit = Temporals.coarsestExactUnit(value);
    return timestamp(Temporals.count(value, unit), unit);
  }

  /** Returns text that is already in UTF-8. It compares as these bytes, valid or not. */
  public static Literal utf8(byte[] value) {
    return new Literal(Kind.TEXT, value.clone());
  }

  /** Returns a date, counted from 1970-01-01. */
  public static Literal date(long count, TimeUnit unit) {
    return new Literal(Kind.DATE, new Count(count, requireNonNull(unit, "unit")));
  }

  /** Returns a time of day, counted from midnight. */
  public static Literal time(long count, TimeUnit unit) {
    return new Literal(Kind.TIME, new Count(count, requireNonNull(unit, "unit")));
  }

  /** Returns a timestamp, counted from the start of 1970. */
  public static Literal timestamp(long count, TimeUnit unit) {
    return new Literal(Kind.TIMESTAMP, new Count(count, requireNonNull(unit, "unit")));
  }

  /** Returns what this literal is. An accessor for another kind throws. */
  public Kind kind() {
    return kind;
  }

  /** Returns the boolean. */
  public boolean asBoolean() {
    return as(Boolean.class);
  }

  /** Returns the integer, or the count of a date, time or timestamp. */
  public long asLong() {
    return value instanceof Count temporal ? temporal.count() : as(Long.class);
  }

  /** Returns the floating-point number. */
  public double asDouble() {
    return as(Double.class);
  }

  /** Returns the decimal or the integer. */
  public BigDecimal asDecimal() {
    return value instanceof Long integer ? BigDecimal.valueOf(integer) : as(BigDecimal.class);
  }

  /** Returns the text. */
  public String asString() {
    return new String(as(byte[].class), UTF_8);
  }

  /** Returns a copy of the bytes, or of the text in UTF-8. */
  public byte[] asBytes() {
    return as(byte[].class).clone();
  }

  /** Returns the UUID. */
  public UUID asUuid() {
    return as(UUID.class);
  }

  /** Returns the unit of a date, time or timestamp. */
  public TimeUnit unit() {
    return as(Count.class).unit();
  }

  private <T> T as(Class<T> type) {
    if (!type.isInstance(value)) {
      throw new IllegalStateException("The literal " + this + " is of kind " + kind);
    }
    return type.cast(value);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Literal that
        && kind == that.kind
        && Objects.deepEquals(value, that.value);
  }

  @Override
  public int hashCode() {
    return 31 * kind.name().hashCode() + Arrays.deepHashCode(new Object[] {value});
  }

  @Override
  public String toString() {
    return switch (kind) {
      case TEXT -> "'" + asString().replace("'", "''") + "'";
      case BYTES -> "X'" + HexFormat.of().formatHex(asBytes()) + "'";
      case DATE, TIME, TIMESTAMP -> kind + "(" + asLong() + " " + unit() + ")";
      default -> value.toString();
    };
  }
}

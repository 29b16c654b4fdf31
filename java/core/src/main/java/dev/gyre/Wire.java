package dev.gyre;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The messages that carry types, options and results across JNI: big-endian numbers, and a count
 * before each list and byte string. Its twins are {@code request.rs} and {@code reply.rs} in {@code
 * native/jni}. Enums travel as their ordinals, since both sides ship in one jar.
 */
@SuppressWarnings("EnumOrdinal")
final class Wire {
  private Wire() {}

  static byte code(Enum<?> constant) {
    return (byte) constant.ordinal();
  }

  static byte[] utf8(String text) {
    return utf8(text, "Text");
  }

  /** Refuses half of a surrogate pair, which the JDK would silently turn into a question mark. */
  static byte[] utf8(String text, Object holder) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && Character.isBmpCodePoint(text.codePointAt(i++))) {
        throw new IllegalArgumentException(holder + " cannot hold an unpaired surrogate");
      }
    }
    return text.getBytes(UTF_8);
  }

  /** A message for the native side. */
  static final class Out {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final ByteBuffer number = ByteBuffer.allocate(Long.BYTES);

    byte[] toBytes() {
      return bytes.toByteArray();
    }

    Out tag(int value) {
      bytes.write(value);
      return this;
    }

    Out tag(Enum<?> constant) {
      return tag(constant.ordinal());
    }

    Out flag(boolean value) {
      return tag(value ? 1 : 0);
    }

    Out number(long value) {
      bytes.writeBytes(number.putLong(0, value).array());
      return this;
    }

    Out bytes(byte[] value) {
      number(value.length).bytes.writeBytes(value);
      return this;
    }

    /** Writes a message that was made earlier. */
    Out raw(byte[] message) {
      bytes.writeBytes(message);
      return this;
    }

    /** Writes a part of an array as one byte string. */
    Out numbers(long[] values, int from, int to) {
      ByteBuffer buffer = ByteBuffer.allocate(Math.multiplyExact(to - from, Long.BYTES));
      buffer.asLongBuffer().put(values, from, to - from);
      return bytes(buffer.array());
    }

    Out text(String value) {
      return bytes(utf8(value));
    }

    <T> Out list(Collection<T> items, Consumer<T> write) {
      number(items.size());
      items.forEach(write);
      return this;
    }

    /** The tags are those of the file format. */
    Out type(DType type) {
      if (type instanceof DType.Extension extension) {
        return tag(9).text(extension.id()).bytes(extension.metadata()).type(extension.wrapped());
      } else if (type instanceof DType.Null) {
        return tag(1);
      } else if (type instanceof DType.Bool) {
        tag(2);
      } else if (type instanceof DType.Primitive primitive) {
        tag(3).tag(primitive.type());
      } else if (type instanceof DType.Decimal decimal) {
        tag(4).tag(decimal.precision()).tag(decimal.scale());
      } else if (type instanceof DType.Utf8) {
        tag(5);
      } else if (type instanceof DType.Binary) {
        tag(6);
      } else if (type instanceof DType.Struct struct) {
        tag(7).list(struct.fields(), this::field);
      } else if (type instanceof DType.ListOf list) {
        tag(8).type(list.element());
      } else if (type instanceof DType.FixedSizeList list) {
        tag(10).type(list.element()).number(list.size());
      } else if (type instanceof DType.Union union) {
        tag(12).list(union.members(), this::field).list(union.typeIds(), id -> tag(id));
      } else if (type instanceof DType.MapOf map) {
        tag(13).type(map.key()).type(map.value()).flag(map.keysSorted());
      } else {
        tag(11);
      }
      return flag(type.nullable());
    }

    private void field(DType.Field field) {
      text(field.name()).type(field.type());
    }

    Out literal(Literal value) {
      tag(value.kind());
      return switch (value.kind()) {
        case NULL -> this;
        case BOOLEAN -> flag(value.asBoolean());
        case INTEGER -> number(value.asLong());
        case FLOAT -> number(Double.doubleToRawLongBits(value.asDouble()));
        case DECIMAL ->
            bytes(value.asDecimal().unscaledValue().toByteArray())
                .number(value.asDecimal().scale());
        case TEXT, BYTES -> bytes(value.asBytes());
        case UUID ->
            number(value.asUuid().getMostSignificantBits())
                .number(value.asUuid().getLeastSignificantBits());
        case DATE, TIME, TIMESTAMP -> number(value.asLong()).tag(value.unit());
      };
    }

    /** The caller keeps the filter reachable until the message is read, for its key sets. */
    Out filter(Filter filter) {
      tag(filter.kind)
          .tag(filter.op)
          .list(filter.children, this::filter)
          .list(filter.columns, column -> list(column.path, this::text))
          .list(filter.literals, this::literal);
      return filter.keys == null ? this : filter.keys.handle.call(this::number);
    }

    Out projection(Projection projection) {
      List<Projection.Choice> choices = projection.choices;
      return choices == null ? flag(false) : flag(true).list(choices, this::choice);
    }

    private void choice(Projection.Choice choice) {
      String name = choice.name();
      (name == null ? flag(false).number(choice.position()) : flag(true).text(name))
          .projection(choice.inner());
    }
  }

  /** A message from the native side. */
  static final class In {
    private final ByteBuffer buffer;

    In(byte[] message) {
      buffer = ByteBuffer.wrap(message);
    }

    int tag() {
      return buffer.get() & 0xff;
    }

    boolean flag() {
      return buffer.get() != 0;
    }

    long number() {
      return buffer.getLong();
    }

    OptionalLong optionalNumber() {
      return flag() ? OptionalLong.of(number()) : OptionalLong.empty();
    }

    byte[] bytes() {
      byte[] value = new byte[Math.toIntExact(number())];
      buffer.get(value);
      return value;
    }

    String text() {
      return new String(bytes(), UTF_8);
    }

    <T> List<T> list(Supplier<T> read) {
      List<T> items = new ArrayList<>();
      for (long left = number(); left > 0; left--) {
        items.add(read.get());
      }
      return List.copyOf(items);
    }

    DType type() {
      int tag = tag();
      return switch (tag) {
        case 1 -> DType.nullType();
        case 2 -> new DType.Bool(flag());
        case 3 -> new DType.Primitive(PrimitiveType.values()[tag()], flag());
        case 4 -> new DType.Decimal(tag(), buffer.get(), flag());
        case 5 -> new DType.Utf8(flag());
        case 6 -> new DType.Binary(flag());
        case 7 -> new DType.Struct(list(this::field), flag());
        case 8 -> new DType.ListOf(type(), flag());
        case 9 -> {
          String id = text();
          byte[] metadata = bytes();
          yield new DType.Extension(id, type(), metadata);
        }
        case 10 -> new DType.FixedSizeList(type(), listSize(), flag());
        case 11 -> new DType.Variant(flag());
        case 12 -> new DType.Union(list(this::field), list(this::tag), flag());
        case 13 -> new DType.MapOf(type(), type(), flag(), flag());
        default -> throw new InternalException("The native library sent the type tag " + tag);
      };
    }

    private int listSize() {
      long size = number();
      if (size > Integer.MAX_VALUE) {
        throw new UnsupportedFeatureException("Lists of " + size + " elements exceed a Java array");
      }
      return (int) size;
    }

    private DType.Field field() {
      return new DType.Field(text(), type());
    }

    /** Reads a bound, for which a null stands for none. */
    Optional<Literal> bound() {
      return Optional.of(literal()).filter(value -> value.kind() != Literal.Kind.NULL);
    }

    private Literal literal() {
      return switch (Literal.Kind.values()[tag()]) {
        case NULL -> Literal.NULL;
        case BOOLEAN -> Literal.of(flag());
        case INTEGER -> Literal.of(number());
        case FLOAT -> Literal.of(Double.longBitsToDouble(number()));
        case DECIMAL -> Literal.of(new BigDecimal(new BigInteger(bytes()), (int) number()));
        case TEXT -> Literal.utf8(bytes());
        case BYTES -> Literal.of(bytes());
        case UUID -> Literal.of(new UUID(number(), number()));
        case DATE -> Literal.date(number(), TimeUnit.values()[tag()]);
        case TIME -> Literal.time(number(), TimeUnit.values()[tag()]);
        case TIMESTAMP -> Literal.timestamp(number(), TimeUnit.values()[tag()]);
      };
    }
  }
}

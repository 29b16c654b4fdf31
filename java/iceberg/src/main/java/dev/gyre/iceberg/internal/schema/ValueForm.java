package dev.gyre.iceberg.internal.schema;

import dev.gyre.Constant;
import dev.gyre.Literal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The form in which an engine holds Iceberg's values.
 *
 * @param uuidsAsText whether it has no UUID type, and reads their text
 * @param toConstant converts a value, never null, of the constants that its readers pass
 */
public record ValueForm(boolean uuidsAsText, BiFunction<Type, Object, Constant> toConstant) {
  /** That of generic records, whose constants may also be in Iceberg's internal form. */
  public static final ValueForm GENERIC =
      new ValueForm(false, (type, value) -> ValueForm.GENERIC.constant(type, value));

  /** Converts a value of a primitive type from Iceberg's internal or generic form. */
  public Literal literal(Type type, Object value) {
    if (value instanceof LocalDate date) {
      return Literal.of(date);
    } else if (value instanceof LocalTime time) {
      return Literal.of(time);
    } else if (value instanceof LocalDateTime timestamp) {
      return Literal.of(timestamp);
    } else if (value instanceof OffsetDateTime timestamp) {
      return Literal.of(timestamp.toInstant());
    } else if (uuidsAsText && type.typeId() == Type.TypeID.UUID) {
      return Literal.of(value.toString());
    }
    return Literals.toGyre(type, value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
  }

  /** Converts a value of any type but variant from Iceberg's internal or generic form. */
  Constant constant(Type type, @Nullable Object value) {
    if (value == null) {
      return Constant.NULL;
    } else if (type instanceof Types.StructType struct) {
      StructLike fields = (StructLike) value;
      return Constant.ofParts(
          IntStream.range(0, struct.fields().size())
              .mapToObj(i -> constant(struct.fields().get(i).type(), fields.get(i, Object.class)))
              .toList());
    } else if (type instanceof Types.ListType list) {
      return Constant.ofParts(
          ((List<?>) value).stream().map(each -> constant(list.elementType(), each)).toList());
    } else if (type instanceof Types.MapType map) {
      return Constant.ofParts(
          ((Map<?, ?>) value).entrySet().stream().map(each -> entry(map, each)).toList());
    }
    return Constant.of(literal(type, value));
  }

  private Constant entry(Types.MapType map, Map.Entry<?, ?> entry) {
    return Constant.ofParts(
        List.of(
            constant(map.keyType(), entry.getKey()), constant(map.valueType(), entry.getValue())));
  }
}

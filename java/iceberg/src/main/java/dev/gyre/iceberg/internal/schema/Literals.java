package dev.gyre.iceberg.internal.schema;

import dev.gyre.Literal;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/** Converts single values between Gyre's literals and Iceberg's internal form. */
public final class Literals {
  private Literals() {}

  static Literal toGyre(Type type, Object value) {
    return switch (type.typeId()) {
      case BOOLEAN -> Literal.of((boolean) value);
      case INTEGER, LONG -> Literal.of(((Number) value).longValue());
      case FLOAT, DOUBLE -> Literal.of(((Number) value).doubleValue());
      case DECIMAL -> Literal.of((BigDecimal) value);
      case DATE -> Literal.date((int) value, VortexTypes.unit(type));
      case TIME -> Literal.time((long) value, VortexTypes.unit(type));
      case TIMESTAMP, TIMESTAMP_NANO -> Literal.timestamp((long) value, VortexTypes.unit(type));
      case STRING -> Literal.of(value.toString());
      case UUID -> Literal.of((UUID) value);
      case FIXED, BINARY -> Literal.of(ByteBuffers.toByteArray((ByteBuffer) value));
      default -> throw new IllegalArgumentException("Values of " + type + " have no order");
    };
  }

  /** Converts a value of a column that was written or read as the type. */
  public static Object toIceberg(Type type, Literal value) {
    return switch (type.typeId()) {
      case BOOLEAN -> value.asBoolean();
      case INTEGER -> Math.toIntExact(value.asLong());
      case LONG, TIME, TIMESTAMP, TIMESTAMP_NANO -> value.asLong();
      case FLOAT -> (float) value.asDouble();
      case DOUBLE -> value.asDouble();
      case DECIMAL -> value.asDecimal().setScale(((Types.DecimalType) type).scale());
      case DATE -> Math.toIntExact(value.asLong());
      case STRING -> value.asString();
      case UUID -> value.asUuid();
      case FIXED, BINARY -> ByteBuffer.wrap(value.asBytes());
      default -> throw new IllegalArgumentException("Values of " + type + " have no order");
    };
  }
}

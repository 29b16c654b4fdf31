package dev.gyre.iceberg.internal.schema;

import dev.gyre.DType;
import dev.gyre.PrimitiveType;
import dev.gyre.TimeUnit;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** How Iceberg's types are stored, and what else each can be read from without loss. */
public final class VortexTypes {
  private static final Set<PrimitiveType> FIT_INT =
      EnumSet.of(
          PrimitiveType.I8,
          PrimitiveType.I16,
          PrimitiveType.I32,
          PrimitiveType.U8,
          PrimitiveType.U16);

  private VortexTypes() {}

  /** Returns the type of a file with this schema. */
  public static DType.Struct of(Types.StructType struct) {
    return DType.struct(
        storedFields(struct).stream().map(field -> DType.field(field.name(), of(field))).toList());
  }

  public static List<Types.NestedField> storedFields(Types.StructType struct) {
    return struct.fields().stream().filter(VortexTypes::isStored).toList();
  }

  /** Returns, by id, the names that lead to each primitive field outside lists and maps. */
  public static Map<Integer, List<String>> leafPaths(Types.StructType struct) {
    Map<Integer, List<String>> paths = new HashMap<>();
    for (Types.NestedField field : struct.fields()) {
      if (field.type() instanceof Types.StructType inner) {
        leafPaths(inner)
            .forEach(
                (id, rest) ->
                    paths.put(id, Stream.concat(Stream.of(field.name()), rest.stream()).toList()));
      } else if (field.type().isPrimitiveType()) {
        paths.put(field.fieldId(), List.of(field.name()));
      }
    }
    return paths;
  }

  /** Whether a file holds a field of a struct. One of type unknown is always null. */
  public static boolean isStored(Types.NestedField field) {
    return field.type().typeId() != Type.TypeID.UNKNOWN;
  }

  private static DType of(Types.NestedField field) {
    return of(field.type()).withNullable(field.isOptional());
  }

  public static DType of(Type type) {
    return switch (type.typeId()) {
      case UNKNOWN -> DType.nullType();
      case BOOLEAN -> DType.bool();
      case INTEGER -> DType.i32();
      case LONG -> DType.i64();
      case FLOAT -> DType.f32();
      case DOUBLE -> DType.f64();
      case DECIMAL ->
          DType.decimal(((Types.DecimalType) type).precision(), ((Types.DecimalType) type).scale());
      case DATE -> DType.date();
      case TIME -> DType.time(unit(type));
      case TIMESTAMP, TIMESTAMP_NANO ->
          isZoned(type) ? DType.timestamp(unit(type), "UTC") : DType.timestamp(unit(type));
      case STRING -> DType.utf8();
      case UUID -> DType.uuid();
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> DType.binary();
      case VARIANT -> DType.variant();
      case STRUCT -> of(type.asStructType());
      case LIST -> DType.list(of(type.asListType().fields().get(0)));
      case MAP ->
          DType.map(of(type.asMapType().fields().get(0)), of(type.asMapType().fields().get(1)));
    };
  }

  /** Whether every value of a stored type that is not nested is a value of an Iceberg type. */
  public static boolean isReadableAs(DType stored, Type type) {
    if (stored instanceof DType.Null) {
      return true;
    }
    return switch (type.typeId()) {
      case BOOLEAN -> stored instanceof DType.Bool;
      case INTEGER -> stored instanceof DType.Primitive p && FIT_INT.contains(p.type());
      case LONG ->
          stored instanceof DType.Primitive p
              && !p.type().isFloat()
              && p.type() != PrimitiveType.U64;
      case FLOAT ->
          stored instanceof DType.Primitive p
              && p.type().isFloat()
              && p.type() != PrimitiveType.F64;
      case DOUBLE -> stored instanceof DType.Primitive p && p.type().isFloat();
      case DECIMAL ->
          stored instanceof DType.Decimal d
              && d.scale() == ((Types.DecimalType) type).scale()
              && d.precision() <= ((Types.DecimalType) type).precision();
      case DATE -> isTemporal(stored, DType.Extension.DATE, type);
      case TIME -> isTemporal(stored, DType.Extension.TIME, type);
      case TIMESTAMP, TIMESTAMP_NANO ->
          isTemporal(stored, DType.Extension.TIMESTAMP, type)
              && ((DType.Extension) stored).timeZone().isPresent() == isZoned(type);
      case STRING -> stored.storage() instanceof DType.Utf8 || isRawText(stored, type);
      case UUID -> stored instanceof DType.Extension e && e.id().equals(DType.Extension.UUID);
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> stored instanceof DType.Binary;
      case VARIANT -> stored instanceof DType.Variant;
      case UNKNOWN, STRUCT, LIST, MAP -> false;
    };
  }

  /** A file holds strings as binary if one of them is not UTF-8. */
  public static boolean isRawText(@Nullable DType stored, Type type) {
    return stored instanceof DType.Binary && type.typeId() == Type.TypeID.STRING;
  }

  private static boolean isTemporal(DType stored, String id, Type type) {
    return stored instanceof DType.Extension extension
        && extension.id().equals(id)
        && extension.timeUnit().orElseThrow().nanos() >= unit(type).nanos();
  }

  /** Returns what Iceberg counts in a date, time or timestamp. */
  public static TimeUnit unit(Type temporal) {
    return switch (temporal.typeId()) {
      case DATE -> TimeUnit.DAYS;
      case TIMESTAMP_NANO -> TimeUnit.NANOSECONDS;
      default -> TimeUnit.MICROSECONDS;
    };
  }

  /** Whether a timestamp of either precision is an instant. */
  public static boolean isZoned(Type timestamp) {
    return timestamp instanceof Types.TimestampNanoType nanos
        ? nanos.shouldAdjustToUTC()
        : ((Types.TimestampType) timestamp).shouldAdjustToUTC();
  }
}

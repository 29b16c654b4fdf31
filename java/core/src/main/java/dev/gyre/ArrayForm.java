package dev.gyre;

import java.util.List;

/** Which Java arrays hold the values of a type. */
enum ArrayForm {
  NULL,
  BITS,
  BYTES,
  SHORTS,
  INTS,
  LONGS,
  FLOATS,
  DOUBLES,
  WIDE_DECIMALS,
  STRINGS,
  STRUCT,
  LIST,
  FIXED_LIST,
  UNION;

  private static final List<DType.Field> VARIANT_PARTS =
      List.of(DType.field("metadata", DType.binary()), DType.field("value", DType.binary()));

  static ArrayForm of(DType type) {
    DType storage = type.storage();
    if (storage instanceof DType.Primitive primitive) {
      return switch (primitive.type()) {
        case I8, U8 -> BYTES;
        case I16, U16, F16 -> SHORTS;
        case I32, U32 -> INTS;
        case I64, U64 -> LONGS;
        case F32 -> FLOATS;
        case F64 -> DOUBLES;
      };
    } else if (storage instanceof DType.Decimal decimal) {
      return decimal.byteWidth() == Long.BYTES ? LONGS : WIDE_DECIMALS;
    } else if (storage instanceof DType.Bool) {
      return BITS;
    } else if (storage instanceof DType.Utf8 || storage instanceof DType.Binary) {
      return STRINGS;
    } else if (storage instanceof DType.Struct || storage instanceof DType.Variant) {
      return STRUCT;
    } else if (storage instanceof DType.ListOf || storage instanceof DType.MapOf) {
      return LIST;
    } else if (storage instanceof DType.FixedSizeList) {
      return FIXED_LIST;
    }
    return storage instanceof DType.Union ? UNION : NULL;
  }

  /** Returns the children that a vector or a builder of this type has. */
  static List<DType.Field> children(DType type) {
    DType storage = type.storage();
    if (storage instanceof DType.Struct struct) {
      return struct.fields();
    } else if (storage instanceof DType.ListOf list) {
      return List.of(DType.field("element", list.element()));
    } else if (storage instanceof DType.FixedSizeList list) {
      return List.of(DType.field("element", list.element()));
    } else if (storage instanceof DType.MapOf map) {
      return List.of(DType.field("entry", map.entry()));
    } else if (storage instanceof DType.Union union) {
      return union.members();
    }
    return storage instanceof DType.Variant ? VARIANT_PARTS : List.of();
  }
}

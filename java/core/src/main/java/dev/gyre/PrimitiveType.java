package dev.gyre;

import java.util.Locale;

/** The fixed-width number types, in the order in which the format numbers them. */
public enum PrimitiveType {
  U8(1),
  U16(2),
  U32(4),
  U64(8),
  I8(1),
  I16(2),
  I32(4),
  I64(8),
  F16(2),
  F32(4),
  F64(8);

  private final int byteWidth;

  PrimitiveType(int byteWidth) {
    this.byteWidth = byteWidth;
  }

  /** Returns the size of one value. */
  public int byteWidth() {
    return byteWidth;
  }

  /** Returns whether this is an unsigned integer type. */
  public boolean isUnsigned() {
    return compareTo(U64) <= 0;
  }

  /** Returns whether this is a floating-point type. */
  public boolean isFloat() {
    return compareTo(F16) >= 0;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

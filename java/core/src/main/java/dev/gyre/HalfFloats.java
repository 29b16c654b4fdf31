package dev.gyre;

import java.util.Optional;

/** IEEE 754 half precision, which JDK 17 lacks. */
final class HalfFloats {
  private static final int INFINITY = 0x7c00;
  private static final int QUIET_NAN = 0x7e00;

  private HalfFloats() {}

  static float toFloat(short half) {
    int sign = (half & 0x8000) << 16;
    int rest = half & 0x7fff;
    if (rest >= INFINITY) {
      return Float.intBitsToFloat(sign | 0x7f80_0000 | (rest << 13));
    }
    // The product moves the exponent's bias, and normalises a subnormal half.
    return Float.intBitsToFloat(sign | (rest << 13)) * 0x1p112f;
  }

  /** Narrows a float, if a half can hold it exactly. */
  static Optional<Short> exact(float value) {
    int sign = (Float.floatToRawIntBits(value) >>> 16) & 0x8000;
    if (!Float.isFinite(value)) {
      return Optional.of((short) (sign | (Float.isNaN(value) ? QUIET_NAN : INFINITY)));
    }
    short half = (short) (sign | ((Float.floatToRawIntBits(value * 0x1p-112f) >>> 13) & 0x7fff));
    return toFloat(half) == value ? Optional.of(half) : Optional.empty();
  }
}

package dev.gyre.spark.internal.vector;

import dev.gyre.Vector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Geometries and geographies, which a file holds as WKB and Spark as an SRID followed by WKB. */
final class Geospatial {
  private Geospatial() {}

  static void load(int srid, Vector source, VortexColumnVector target) {
    Vector dictionary = source.dictionary();
    Vector values = dictionary == null ? source : dictionary;
    int count = values.length();
    target.codes = dictionary == null ? null : source.codes();
    target.offsets = Scratch.fit(target.offsets, count + 1);
    int wkbBytes = count == 0 ? 0 : values.offsets()[count] - values.offsets()[0];
    target.bytes = Scratch.fit(target.bytes, Math.addExact(wkbBytes, count * Integer.BYTES));
    ByteBuffer out = ByteBuffer.wrap(target.bytes).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < count; i++) {
      values.copyBytes(i, out.putInt(srid));
      target.offsets[i + 1] = out.position();
    }
  }
}

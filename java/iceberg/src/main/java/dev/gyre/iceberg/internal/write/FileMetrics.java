package dev.gyre.iceberg.internal.write;

import dev.gyre.ColumnStatistics;
import dev.gyre.Literal;
import dev.gyre.WriteSummary;
import dev.gyre.iceberg.internal.schema.Literals;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.MetricsModes.MetricsMode;
import org.apache.iceberg.MetricsUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.BinaryUtil;
import org.apache.iceberg.util.UnicodeUtil;

/**
 * Collects a manifest entry's metrics under the table's metrics modes. Spark answers COUNT, MIN and
 * MAX from them, so a figure is exact or absent; only bounds of strings and binaries may be loose.
 */
public final class FileMetrics {
  private static final Set<Type.TypeID> RARELY_BOUNDED =
      Set.of(Type.TypeID.UUID, Type.TypeID.GEOMETRY, Type.TypeID.GEOGRAPHY);

  private final Schema schema;
  private final MetricsConfig config;
  private final long rowCount;
  private final Map<Integer, Long> sizes = new HashMap<>();
  private final Map<Integer, Long> valueCounts = new HashMap<>();
  private final Map<Integer, Long> nullCounts = new HashMap<>();
  private final Map<Integer, Long> nanCounts = new HashMap<>();
  private final Map<Integer, ByteBuffer> lowerBounds = new HashMap<>();
  private final Map<Integer, ByteBuffer> upperBounds = new HashMap<>();
  private final Map<Integer, Type> boundTypes = new HashMap<>();

  public FileMetrics(Schema schema, MetricsConfig config, long rowCount) {
    this.schema = schema;
    this.config = config;
    this.rowCount = rowCount;
  }

  /** Returns the metrics of a file that was just written with this schema. */
  public static Metrics of(Schema schema, MetricsConfig config, WriteSummary summary) {
    FileMetrics metrics = new FileMetrics(schema, config, summary.rowCount());
    metrics.addWritten(schema.asStruct(), summary.leaves().iterator(), false);
    return metrics.build();
  }

  private void addWritten(
      Type.NestedType parent, Iterator<WriteSummary.Leaf> leaves, boolean repeated) {
    for (Types.NestedField field :
        parent.isStructType() ? VortexTypes.storedFields(parent.asStructType()) : parent.fields()) {
      if (field.type().isNestedType()) {
        addWritten(field.type().asNestedType(), leaves, repeated || !field.type().isStructType());
        continue;
      }
      WriteSummary.Leaf leaf = leaves.next();
      if (wants(field)) {
        sizes.put(field.fieldId(), leaf.bytes());
      }
      // As for Parquet: counts inside lists and maps are not counts of rows, and would mislead.
      if (!repeated) {
        add(field, leaf);
      }
    }
  }

  /** Whether the table keeps any metrics of a field. */
  public boolean wants(Types.NestedField field) {
    return mode(field) != MetricsModes.None.get();
  }

  /** Adds the figures of a field outside lists and maps. */
  public void add(Types.NestedField field, WriteSummary.Leaf leaf) {
    add(field, leaf.nullCount(), leaf.nanCount(), leaf.min(), leaf.max());
  }

  /** Adds what an existing file's footer says about a column, if that is all that is wanted. */
  public boolean addIfComplete(Types.NestedField field, ColumnStatistics footer) {
    long nulls = footer.nullCount().orElse(-1);
    long nans = isFloat(field) ? footer.nanCount().orElse(-1) : 0;
    Type.TypeID type = field.type().typeId();
    // In the mode `full`, Spark takes the bounds of strings for their MIN and MAX.
    boolean mayBeLoose =
        (type == Type.TypeID.STRING || type == Type.TypeID.BINARY)
            && mode(field) instanceof MetricsModes.Truncate;
    boolean hasBounds =
        footer.min().isPresent()
            && footer.max().isPresent()
            && (mayBeLoose || (footer.minIsExact() && footer.maxIsExact()));
    boolean needsBounds =
        mode(field) != MetricsModes.Counts.get()
            && !RARELY_BOUNDED.contains(type)
            && nulls + nans < rowCount;
    if (nulls < 0 || nans < 0 || (needsBounds && !hasBounds)) {
      return false;
    }
    add(field, nulls, nans, footer.min().filter(unused -> hasBounds), footer.max());
    return true;
  }

  private void add(
      Types.NestedField field,
      long nulls,
      long nans,
      Optional<Literal> min,
      Optional<Literal> max) {
    MetricsMode mode = mode(field);
    if (mode == MetricsModes.None.get()) {
      return;
    }
    int id = field.fieldId();
    valueCounts.put(id, rowCount);
    nullCounts.put(id, nulls);
    if (isFloat(field)) {
      nanCounts.put(id, nans);
    }
    if (mode != MetricsModes.Counts.get() && min.isPresent() && max.isPresent()) {
      int length = mode instanceof MetricsModes.Truncate cut ? cut.length() : Integer.MAX_VALUE;
      addBounds(field, min.get(), max.get(), length);
    }
  }

  private void addBounds(Types.NestedField field, Literal min, Literal max, int length) {
    Type type = field.type();
    if (!sharesOrder(type, min, max)) {
      return;
    }
    Object lower = Literals.toIceberg(type, min);
    Object upper = Literals.toIceberg(type, max);
    if (type.typeId() == Type.TypeID.STRING) {
      lower = UnicodeUtil.truncateStringMin((String) lower, length);
      upper = UnicodeUtil.truncateStringMax((String) upper, length);
    } else if (type.typeId() == Type.TypeID.BINARY) {
      lower = BinaryUtil.truncateBinaryMin((ByteBuffer) lower, length);
      upper = BinaryUtil.truncateBinaryMax((ByteBuffer) upper, length);
    }
    boundTypes.put(field.fieldId(), type);
    lowerBounds.put(field.fieldId(), Conversions.toByteBuffer(type, lower));
    if (upper != null) { // No short value is above one that starts with the greatest characters.
      upperBounds.put(field.fieldId(), Conversions.toByteBuffer(type, upper));
    }
  }

  /** Whether Vortex's bounds are Iceberg's too. */
  private static boolean sharesOrder(Type type, Literal min, Literal max) {
    return switch (type.typeId()) {
      case UUID -> sharesOrder(min.asUuid(), max.asUuid());
      // Text that is not UTF-8 has bytes for bounds. Iceberg would decode them, and change them.
      case STRING -> min.kind() == Literal.Kind.TEXT;
      case GEOMETRY, GEOGRAPHY, VARIANT, UNKNOWN -> false;
      default -> true;
    };
  }

  /** Iceberg compares two signed longs. That is byte order only while no sign bit can change. */
  private static boolean sharesOrder(UUID min, UUID max) {
    return min.getMostSignificantBits() == max.getMostSignificantBits()
        && (min.getLeastSignificantBits() < 0) == (max.getLeastSignificantBits() < 0);
  }

  private static boolean isFloat(Types.NestedField field) {
    return field.type().typeId() == Type.TypeID.FLOAT
        || field.type().typeId() == Type.TypeID.DOUBLE;
  }

  private MetricsMode mode(Types.NestedField field) {
    return MetricsUtil.metricsMode(schema, config, field.fieldId());
  }

  public Metrics build() {
    return new Metrics(
        rowCount, sizes, valueCounts, nullCounts, nanCounts, lowerBounds, upperBounds, boundTypes);
  }
}

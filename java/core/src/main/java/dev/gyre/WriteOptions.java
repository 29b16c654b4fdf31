package dev.gyre;

import static dev.gyre.Checks.argument;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.gyre.internal.Option;
import dev.gyre.internal.Options;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** How to write a file. Immutable. */
public final class WriteOptions {
  /** Encodings that weigh size against speed, laid out for scans, in the default editions. */
  public static final WriteOptions DEFAULT = builder().build();

  /** How rows are cut into segments. */
  public enum LayoutPreset {
    /** Large segments whose bounds meet across columns. */
    SCAN,
    /** Small segments, so that one row costs few bytes to read. */
    RANDOM_ACCESS
  }

  /** One column's choices. No encodings and zero rows leave the choice to the writer. */
  record ColumnOptions(List<String> encodings, @Nullable Boolean compact, int chunkRows) {
    static final ColumnOptions NONE = new ColumnOptions(List.of(), null, 0);
  }

  final Map<String, ExtensionType<?>> extensions;
  private final boolean compact;
  private final boolean light;
  private final boolean binaryFallback;
  private final boolean shredVariants;
  private final LayoutPreset layout;
  private final @Nullable List<String> editions;
  private final Map<String, ColumnOptions> columns;
  private final List<String> bloomFilters;
  private final Map<String, DType> shredded;
  private final Map<String, byte[]> metadata;
  private final long memoryBudget;

  private WriteOptions(Builder builder) {
    extensions = Map.copyOf(builder.extensions);
    compact = builder.compact;
    light = builder.light;
    bloomFilters = List.copyOf(builder.bloomFilters);
    binaryFallback = builder.binaryFallback;
    shredVariants = builder.shredVariants;
    layout = builder.layout;
    editions = builder.editions;
    columns = new TreeMap<>(builder.columns);
    shredded = new TreeMap<>(builder.shredded);
    metadata = new TreeMap<>(builder.metadata);
    memoryBudget = builder.memoryBudget;
  }

  byte[] encode(DType schema) {
    Wire.Out out = new Wire.Out().type(schema).flag(compact).flag(light).flag(binaryFallback);
    out.flag(shredVariants).tag(layout).number(memoryBudget);
    out.list(editions == null ? List.of() : editions, out::text);
    out.list(metadata.entrySet(), entry -> out.text(entry.getKey()).bytes(entry.getValue()));
    out.number(columns.size());
    columns.forEach(
        (name, column) -> {
          Boolean compacted = column.compact();
          out.text(name).list(column.encodings(), out::text).number(column.chunkRows());
          out.flag(compacted != null).flag(compacted != null && compacted);
        });
    out.list(bloomFilters, out::text);
    out.flag(!shredded.isEmpty());
    return (shredded.isEmpty() ? out : out.type(asBuilt(schema))).toBytes();
  }

  /** Returns the type of a writer's builders, where a shredded variant is a struct of its parts. */
  DType asBuilt(DType schema) {
    if (shredded.isEmpty()) {
      return schema;
    }
    argument(schema instanceof DType.Struct, "Only a column of a struct can be shredded");
    DType.Struct table = (DType.Struct) schema;
    List<DType.Field> fields = new ArrayList<>(table.fields());
    shredded.forEach(
        (name, typed) -> {
          int position = table.indexOf(name);
          argument(
              position >= 0 && fields.get(position).type() instanceof DType.Variant,
              "There is no variant column '%s' to shred",
              name);
          DType parts =
              DType.struct(
                  DType.field("metadata", DType.binary()),
                  DType.field("value", DType.binary().asNullable()),
                  DType.field("typed_value", typed.asNullable()));
          boolean nullable = fields.get(position).type().nullable();
          fields.set(position, DType.field(name, parts.withNullable(nullable)));
        });
    return new DType.Struct(fields, table.nullable());
  }

  /** Starts from the defaults. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects the options. */
  public static final class Builder {
    private static final String METADATA = "metadata.";

    /** What each option that is given as text does. */
    private static final List<Setter<?>> SETTERS =
        List.of(
            Setter.of(Options.COMPACT, Builder::compact),
            Setter.of(Options.LIGHT, Builder::light),
            Setter.of(Options.SHRED_VARIANTS, Builder::shredVariants),
            Setter.of(
                Options.RANDOM_ACCESS,
                (builder, random) ->
                    builder.layout(random ? LayoutPreset.RANDOM_ACCESS : LayoutPreset.SCAN)),
            Setter.of(Options.EDITION, Builder::editions),
            Setter.of(Options.MEMORY_BUDGET, Builder::memoryBudget),
            new Setter<>(Options.COLUMN_ENCODINGS, Builder::columnEncodings),
            new Setter<>(Options.COLUMN_COMPACT, Builder::columnCompact),
            new Setter<>(Options.COLUMN_CHUNK_ROWS, Builder::columnChunkRows),
            new Setter<>(Options.COLUMN_BLOOM_FILTER, Builder::columnBloomFilter));

    private final Map<String, ExtensionType<?>> extensions = new TreeMap<>();
    private boolean compact;
    private boolean light;
    private boolean binaryFallback;
    private boolean shredVariants;
    private LayoutPreset layout = LayoutPreset.SCAN;
    private @Nullable List<String> editions;
    private final Map<String, ColumnOptions> columns = new TreeMap<>();
    private final Set<String> bloomFilters = new TreeSet<>();
    private final Map<String, DType> shredded = new TreeMap<>();
    private final Map<String, byte[]> metadata = new TreeMap<>();
    private long memoryBudget;

    private Builder() {}

    /** Uses Pco and zstd wherever they save space, and not only where they save much. */
    public Builder compact(boolean on) {
      compact = on;
      return this;
    }

    /**
     * Keeps to the encodings that are quickest to write and read, in columns that are not compact.
     * So does {@link LayoutPreset#RANDOM_ACCESS}.
     */
    public Builder light(boolean on) {
      light = on;
      return this;
    }

    /**
     * Stores a text column, at any depth, as binary if one of its values is not UTF-8, instead of
     * failing. This is for engines whose strings may hold any bytes. {@link WriteSummary#schema()}
     * tells the outcome.
     */
    public Builder binaryFallback(boolean on) {
      binaryFallback = on;
      return this;
    }

    /** Stores the common fields of variants, outside lists and maps, as typed columns. */
    public Builder shredVariants(boolean on) {
      shredVariants = on;
      return this;
    }

    /** Chooses the layout. */
    public Builder layout(LayoutPreset preset) {
      layout = requireNonNull(preset, "preset");
      return this;
    }

    /**
     * Keeps to these editions of the format, such as {@code core2025.05.0} for old readers. The one
     * name {@code none} allows every encoding and type.
     */
    public Builder editions(List<String> names) {
      argument(!names.isEmpty(), "Name at least one edition, or 'none'");
      editions = List.copyOf(names);
      return this;
    }

    /** Allows only these encodings, such as {@code vortex.fsst}, in a top-level column. */
    public Builder columnEncodings(String column, List<String> ids) {
      ColumnOptions old = columns.getOrDefault(column, ColumnOptions.NONE);
      columns.put(column, new ColumnOptions(List.copyOf(ids), old.compact(), old.chunkRows()));
      return this;
    }

    /** Overrides {@link #compact(boolean)} for a top-level column. */
    public Builder columnCompact(String column, boolean on) {
      ColumnOptions old = columns.getOrDefault(column, ColumnOptions.NONE);
      columns.put(column, new ColumnOptions(old.encodings(), on, old.chunkRows()));
      return this;
    }

    /** Sets the rows in each chunk of a top-level column. */
    public Builder columnChunkRows(String column, int rows) {
      Checks.positive(rows, "The rows of a chunk");
      ColumnOptions old = columns.getOrDefault(column, ColumnOptions.NONE);
      columns.put(column, new ColumnOptions(old.encodings(), old.compact(), rows));
      return this;
    }

    /**
     * Gives a column Bloom filters, by which scans find single values in few reads. Dots in the
     * name lead into structs.
     */
    public Builder columnBloomFilter(String column, boolean on) {
      if (on) {
        bloomFilters.add(column);
      } else {
        bloomFilters.remove(column);
      }
      return this;
    }

    /**
     * Takes a top-level variant column shredded, as Parquet does it. Its builder is then a struct
     * of {@code metadata}, {@code value} and a {@code typed_value} of this type, of which the last
     * two may be null. Readers get whole variants.
     */
    public Builder columnShredding(String column, DType typedValue) {
      shredded.put(column, requireNonNull(typedValue, "typedValue"));
      return this;
    }

    /** Stores bytes in the file under a key; see {@link VortexFile#metadata(String)}. */
    public Builder metadata(String key, byte[] value) {
      metadata.put(key, value.clone());
      return this;
    }

    /**
     * Takes the values of an extension type as the caller's class. No edition holds such a type.
     */
    public Builder extension(ExtensionType<?> type) {
      extensions.put(type.id(), type);
      return this;
    }

    /** Bounds the native memory of the writer, which flushes early to stay within it. */
    public Builder memoryBudget(long bytes) {
      memoryBudget = Checks.positive(bytes, "The memory budget");
      return this;
    }

    /** Returns whether {@link #set} knows this key, for callers whose options hold others too. */
    public static boolean isKey(String key) {
      String lower = key.toLowerCase(Locale.ROOT);
      return SETTERS.stream().anyMatch(setter -> setter.option().isNamedBy(key))
          || lower.startsWith(METADATA)
          || lower.startsWith("column.");
    }

    /**
     * Sets an option from text, as Spark options and Iceberg properties give it. The keys, after
     * the prefix, are {@code compact}, {@code light}, {@code shred-variants}, {@code layout},
     * {@code edition}, {@code memory-budget-bytes}, {@code metadata.<key>}, and {@code
     * column.<name>.} followed by {@code encodings}, {@code compact}, {@code chunk-rows} or {@code
     * bloom-filter}. Lists are separated by commas, and a size may have a unit, as in {@code 64m}.
     *
     * @param prefix what the key starts with, such as {@code write.vortex.}; may be empty
     * @throws IllegalArgumentException naming the whole key and its choices
     */
    public Builder set(String prefix, String key, String value) {
      argument(key.startsWith(prefix), "The option '%s' does not start with '%s'", key, prefix);
      String name = key.substring(prefix.length());
      if (name.toLowerCase(Locale.ROOT).startsWith(METADATA)) {
        return metadata(name.substring(METADATA.length()), Wire.utf8(value));
      }
      for (Setter<?> setter : SETTERS) {
        if (setter.option().isNamedBy(name)) {
          setter.apply(this, Option.columnOf(name).orElse(""), key, value);
          return this;
        }
      }
      String known = SETTERS.stream().map(setter -> setter.option().key()).collect(joining(", "));
      throw new IllegalArgumentException(
          "Unknown option '%s'. Known: %s, %s<key>".formatted(key, known, METADATA));
    }

    /** Returns the options. */
    public WriteOptions build() {
      return new WriteOptions(this);
    }

    private record Setter<T>(Option<T> option, Action<T> action) {
      interface Action<T> {
        void apply(Builder builder, String column, T value);
      }

      static <T> Setter<T> of(Option<T> option, BiConsumer<Builder, T> ofFile) {
        return new Setter<>(option, (builder, column, value) -> ofFile.accept(builder, value));
      }

      void apply(Builder builder, String column, String key, String text) {
        action.apply(builder, column, option.parse(key, text));
      }
    }
  }
}

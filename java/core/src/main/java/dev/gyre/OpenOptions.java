package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How to open a file. Immutable. */
public final class OpenOptions {
  /** Checks checksums, refuses unknown extension types and maps nothing. */
  public static final OpenOptions DEFAULT = builder().build();

  final Map<String, ExtensionType<?>> extensions;
  final boolean splitAtBands;
  private final boolean allowUnknown;
  private final boolean verifyChecksums;
  private final boolean memoryMap;
  private final long coalesceGap;
  private final long coalesceBytes;
  private final @Nullable DType schema;

  private OpenOptions(Builder builder) {
    extensions = Map.copyOf(builder.extensions);
    splitAtBands = builder.splitAtBands;
    allowUnknown = builder.allowUnknown;
    verifyChecksums = builder.verifyChecksums;
    memoryMap = builder.memoryMap;
    coalesceGap = builder.coalesceGap;
    coalesceBytes = builder.coalesceBytes;
    schema = builder.schema;
  }

  /** Whether the caller has left the size of requests to Gyre. */
  boolean readsAhead() {
    return coalesceBytes == 0;
  }

  byte[] encode(String name) {
    Wire.Out out =
        new Wire.Out().text(name).flag(allowUnknown).flag(verifyChecksums).flag(memoryMap);
    out.number(coalesceGap).number(coalesceBytes).list(extensions.keySet(), out::text);
    return (schema == null ? out.flag(false) : out.flag(true).type(schema)).toBytes();
  }

  /** Starts from the defaults. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects the options. */
  public static final class Builder {
    private final Map<String, ExtensionType<?>> extensions = new HashMap<>();
    private boolean splitAtBands;
    private boolean allowUnknown;
    private boolean verifyChecksums = true;
    private boolean memoryMap;
    private long coalesceGap;
    private long coalesceBytes;
    private @Nullable DType schema;

    private Builder() {}

    /** Reads an unknown extension type as its storage, instead of refusing it. */
    public Builder allowUnknown(boolean allow) {
      allowUnknown = allow;
      return this;
    }

    /** Allows an extension type, and gives its values as the caller's class. */
    public Builder extension(ExtensionType<?> type) {
      extensions.put(type.id(), type);
      return this;
    }

    /** Checks the checksums of files that have them, as those that Gyre wrote do. */
    public Builder verifyChecksums(boolean verify) {
      verifyChecksums = verify;
      return this;
    }

    /** Maps a local file. Point reads get faster, but the JVM dies if the file shrinks. */
    public Builder memoryMap(boolean map) {
      memoryMap = map;
      return this;
    }

    /**
     * Joins reads that lie at most {@code gapBytes} apart into requests of at most {@code
     * maxBytes}. The default suits a disk, or for a range reader that reads concurrently an object
     * store: it joins across up to 1 MiB, but adds at most an eighth to the bytes.
     */
    public Builder coalesce(long gapBytes, long maxBytes) {
      coalesceGap = Checks.notNegative(gapBytes, "The gap");
      coalesceBytes = Checks.positive(maxBytes, "The size of a request");
      return this;
    }

    /**
     * Makes {@link VortexFile#rowAtOffset} prefer the end of a band, where the file's columns can
     * be cut with the fewest requests. Splits are then less even. All readers of a file's splits
     * must make the same choice.
     */
    public Builder splitAtBands(boolean atBands) {
      splitAtBands = atBands;
      return this;
    }

    /** Gives the type of a file that was written without one. */
    public Builder schema(DType type) {
      schema = requireNonNull(type, "type");
      return this;
    }

    /** Returns the options. */
    public OpenOptions build() {
      return new OpenOptions(this);
    }
  }
}

package dev.gyre.internal;

import static dev.gyre.internal.Option.count;
import static dev.gyre.internal.Option.flag;
import static dev.gyre.internal.Option.names;
import static dev.gyre.internal.Option.oneOf;
import static dev.gyre.internal.Option.size;

import java.util.List;

/** The table of options. An engine puts its prefix before a key, such as {@code write.vortex.}. */
public final class Options {
  // Of a writer.
  public static final Option<Boolean> COMPACT = flag("compact");
  public static final Option<Boolean> LIGHT = flag("light");
  public static final Option<Boolean> SHRED_VARIANTS = flag("shred-variants");
  public static final Option<Boolean> RANDOM_ACCESS =
      oneOf("layout", List.of("scan", "random-access"), List.of(false, true));
  public static final Option<List<String>> EDITION = names("edition");
  public static final Option<List<String>> COLUMN_ENCODINGS = names("column.<name>.encodings");
  public static final Option<Boolean> COLUMN_COMPACT = flag("column.<name>.compact");
  public static final Option<Integer> COLUMN_CHUNK_ROWS = count("column.<name>.chunk-rows", 1);
  public static final Option<Boolean> COLUMN_BLOOM_FILTER = flag("column.<name>.bloom-filter");

  // Of a writer or a scan.
  public static final Option<Long> MEMORY_BUDGET = size("memory-budget-bytes");

  // Of an engine.
  public static final Option<Integer> BATCH_ROWS = count("batch-rows", 1);
  public static final Option<Boolean> MERGE_SCHEMA = flag("mergeSchema");
  public static final Option<Boolean> NANOS_AS_LONG = flag("nanosAsLong");
  public static final Option<Boolean> PLANNING = flag("planning.enabled");
  public static final Option<Boolean> AGGREGATES = flag("aggregates.enabled");
  public static final Option<Integer> SHARED_KEYS_MIN_ROWS = count("shared-keys.min-rows", 0);
  public static final Option<Long> SPLIT_SIZE = size("split-size-bytes");

  // System properties, for programs such as executors that cannot call Gyre's own setters.
  public static final Option<Long> PROCESS_TARGET = size("gyre.native.memory-target-bytes");
  public static final Option<Long> PROCESS_BUDGET = size("gyre.native.memory-budget-bytes");
  public static final Option<Integer> READ_THREADS = count("gyre.read.threads", 0);
  public static final Option<Long> READ_BUFFERS = size("gyre.read.buffer-bytes");

  private Options() {}
}

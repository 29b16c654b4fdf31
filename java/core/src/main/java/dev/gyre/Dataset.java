package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The live rows of some files as one table, indexed from zero in the files' order. It serves point
 * reads, shuffled epochs and searches. Any number of threads may use it at once, and they share one
 * bounded cache of open files.
 */
public final class Dataset implements AutoCloseable {
  private final Handle handle;
  private final OpenFiles files;
  private final DType schema;
  private final long rowCount;

  private Dataset(ReadSchema columns, List<DatasetFile> parts, int openFiles) {
    NativeLoader.load();
    Wire.Out out = columns.encode(new Wire.Out());
    out.list(
        parts,
        file ->
            file.deleted().encode(out.number(file.rows()).number(file.bytes()), 0, file.rows()));
    handle = new Handle(Native.createDataset(out.number(openFiles).toBytes()));
    files = new OpenFiles(handle, parts);
    Wire.In description = new Wire.In(handle.call(Native::describeDataset));
    schema = description.type();
    rowCount = description.number();
  }

  /** Opens local files, as the first one's columns. */
  public static Dataset open(List<Path> paths) throws IOException {
    Builder builder = builder();
    paths.forEach(builder::add);
    return builder.open();
  }

  /** Starts a dataset with no files. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the type of the rows: a struct of the columns. */
  public DType schema() {
    return schema;
  }

  /** Returns the number of live rows. */
  public long rowCount() {
    return rowCount;
  }

  /** Reads the rows at these indices, in this order and with any repeats, into a new batch. */
  public Batch take(long... indices) throws IOException {
    return take(newBatch(), indices);
  }

  /** As {@link #take(long...)}, into the arrays of a batch that an earlier take returned. */
  public Batch take(Batch reused, long... indices) throws IOException {
    boolean fits = reused.schema().equals(schema) && !reused.hasPositions;
    Checks.argument(fits, "The batch is not one of this dataset's");
    try (Scan scan = scan(reused, indices)) {
      scan.next();
      return reused;
    }
  }

  /** As {@link #take(long...)}, as a scan of one batch, which Arrow can read. */
  public Scan scan(long... indices) {
    return scan(newBatch(), indices);
  }

  private Scan scan(Batch batch, long[] indices) {
    for (long index : indices) {
      Checks.notNegative(index, "A row's index");
    }
    return new Scan(
        handle.call(dataset -> Native.beginDatasetTake(dataset, indices)), files, batch);
  }

  /** Starts one shard of one epoch. */
  public Sampler sample(SampleOptions options) {
    try {
      long cursor = handle.call(dataset -> Native.beginSample(dataset, options.encode()));
      return new Sampler(new Scan(cursor, files, newBatch()));
    } finally {
      Reference.reachabilityFence(options); // The request names its key sets by their handles.
    }
  }

  /** Finds the nearest rows. */
  public Neighbours nearest(Nearest search) throws IOException {
    return nearest(search, Filter.TRUE);
  }

  /** Finds the nearest of the rows that pass a filter, which may test columns that are not read. */
  public Neighbours nearest(Nearest search, Filter filter) throws IOException {
    byte[] request = search.encode(new Wire.Out()).filter(filter).toBytes();
    long cursor = handle.call(dataset -> Native.beginSearch(dataset, request));
    try (Scan scan = new Scan(cursor, files, newBatch())) {
      scan.next();
      return new Neighbours(scan.batch(), new CursorState(scan));
    } finally {
      Reference.reachabilityFence(filter);
    }
  }

  private Batch newBatch() {
    return new Batch(schema, false, Map.of());
  }

  /** Closes the open files. Takes, samplers and searches then fail when they next need one. */
  @Override
  public void close() {
    files.close();
  }

  /** Collects the files of a dataset, in their order. */
  public static final class Builder {
    /** A file, and all that is known of it, if the caller has said. */
    private record Added(PendingFile.Opener opener, @Nullable DatasetFile described) {}

    private final List<Added> files = new ArrayList<>();
    private @Nullable ReadSchema schema;
    private String @Nullable [] columns;
    private int openFiles;

    private Builder() {}

    /** Adds a local file. */
    public Builder add(Path path) {
      return add(() -> VortexFile.open(path));
    }

    /** Adds a file that is opened once to count its rows, and again whenever it is needed. */
    public Builder add(PendingFile.Opener opener) {
      files.add(new Added(requireNonNull(opener, "opener"), null));
      return this;
    }

    /** Adds a file of a table, which is not opened until it is needed. */
    public Builder add(DatasetFile file) {
      files.add(new Added(file.opener(), file));
      return this;
    }

    /** Reads the files as this schema. The default is the first file's columns, found by name. */
    public Builder schema(ReadSchema wanted) {
      schema = requireNonNull(wanted, "wanted");
      return this;
    }

    /** Reads only these columns of the schema. Filters and searches may still use the others. */
    public Builder columns(String... names) {
      columns = names.clone();
      return this;
    }

    /**
     * Bounds the files that are kept open, beside those that are being read. The default is 128.
     */
    public Builder openFiles(int most) {
      openFiles = (int) Checks.positive(most, "The number of open files");
      return this;
    }

    /** Counts the rows of the files, and returns the dataset. */
    public Dataset open() throws IOException {
      String[] names = columns;
      UnaryOperator<ReadSchema> select = all -> names == null ? all : all.select(names);
      ReadSchema wanted = select.apply(schema != null ? schema : schemaOfFirstFile());
      List<Callable<DatasetFile>> work = new ArrayList<>();
      files.forEach(file -> work.add(() -> describe(file, wanted, select)));
      try (Jobs<DatasetFile> jobs = new Jobs<>(work, Jobs.MOST_HELPERS)) {
        return new Dataset(wanted, jobs.finish(), openFiles);
      }
    }

    private static DatasetFile describe(
        Added added, ReadSchema wanted, UnaryOperator<ReadSchema> select) throws IOException {
      DatasetFile known = added.described;
      if (known != null) {
        return new DatasetFile(
            known.rows(),
            known.bytes(),
            known.deleted(),
            known.opener(),
            known.schema().andThen(select));
      }
      try (VortexFile file = added.opener.open()) {
        file.storedTypes(wanted); // Refuses a file that does not fit now, and not within an epoch.
        long bytes = file.handle.call(Native::fileSize);
        return new DatasetFile(file.rowCount(), bytes, RowSet.EMPTY, added.opener, any -> wanted);
      }
    }

    private ReadSchema schemaOfFirstFile() throws IOException {
      Checks.argument(!files.isEmpty(), "A dataset with no files needs a schema");
      Added first = files.get(0);
      try (VortexFile file = first.opener.open()) {
        if (first.described != null) {
          return first.described.schema().apply(file);
        }
        List<DType.Field> fields =
            file.schema() instanceof DType.Struct table
                ? table.fields()
                : List.of(DType.field("value", file.schema()));
        return ReadSchema.of(
            fields.stream().map(field -> ReadField.stored(field.name(), field.type())).toList());
      }
    }
  }
}

package dev.gyre.examples;

import static org.apache.iceberg.types.Types.NestedField.required;

import dev.gyre.Batch;
import dev.gyre.Dataset;
import dev.gyre.SampleOptions;
import dev.gyre.Sampler;
import dev.gyre.iceberg.GyreIceberg;
import dev.gyre.iceberg.IcebergDataset;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/** Fits {@code label = weight * feature} in shuffled epochs over an Iceberg table. */
public final class IcebergEpochs {
  private static final Schema SCHEMA =
      new Schema(
          required(1, "features", Types.ListType.ofRequired(3, Types.FloatType.get())),
          required(2, "label", Types.FloatType.get()));

  private float weight;
  private long rows;

  private IcebergEpochs() {}

  public static void main(String[] args) throws IOException {
    GyreIceberg.install();
    try (InMemoryCatalog catalog = new InMemoryCatalog()) {
      catalog.initialize("example", Map.of());
      catalog.createNamespace(Namespace.of("training"));
      Table table =
          catalog.createTable(
              TableIdentifier.of("training", "examples"),
              SCHEMA,
              PartitionSpec.unpartitioned(),
              Map.of("write.format.default", "vortex"));
      for (int file = 0; file < 3; file++) {
        append(table);
      }

      IcebergEpochs model = new IcebergEpochs();
      try (Dataset dataset = IcebergDataset.of(table).columns("features", "label").open()) {
        for (int epoch = 0; epoch < 2; epoch++) {
          SampleOptions options =
              SampleOptions.builder().seed(7).epoch(epoch).batchRows(64).build();
          try (Sampler sampler = dataset.sample(options)) {
            while (sampler.next()) {
              model.learn(sampler.batch());
            }
          }
        }
      }
      System.out.println("weight " + Math.round(model.weight) + " after " + model.rows + " rows");
    }
  }

  private void learn(Batch batch) {
    float[] features = batch.column("features").child(0).floats();
    float[] labels = batch.column("label").floats();
    for (int row = 0; row < batch.rowCount(); row++) {
      weight += 0.1f * (labels[row] - weight * features[row]) * features[row];
    }
    rows += batch.rowCount();
  }

  private static void append(Table table) throws IOException {
    DataWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .build()
            .newDataWriter(
                OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(),
                table.spec(),
                null);
    try (writer) {
      for (int row = 0; row < 100; row++) {
        float x = row / 100f;
        writer.write(GenericRecord.create(SCHEMA).copy("features", List.of(x), "label", 3 * x));
      }
    }
    table.newAppend().appendFile(writer.toDataFile()).commit();
  }
}

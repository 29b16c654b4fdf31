package dev.gyre.examples;

import static dev.gyre.DType.field;

import dev.gyre.Batch;
import dev.gyre.DType;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import dev.gyre.WriteOptions.LayoutPreset;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/** Writes embeddings and images, then draws random mini-batches as a training loop would. */
public final class SampleEmbeddings {
  private static final int ROWS = 1000;
  private static final int DIMENSIONS = 768;
  private static final int IMAGE_BYTES = 4096;
  private static final int SAMPLES = 32;

  private SampleEmbeddings() {}

  public static void main(String[] args) throws IOException {
    Path path = Path.of(args[0]);
    write(path);

    Random random = new Random(1);
    float[] embeddings = new float[SAMPLES * DIMENSIONS];
    ByteBuffer images = ByteBuffer.allocateDirect(SAMPLES * IMAGE_BYTES);
    try (VortexFile file = VortexFile.open(path)) {
      for (int step = 0; step < 3; step++) {
        long[] rows = random.longs(SAMPLES, 0, file.rowCount()).toArray();
        Batch batch = file.take(rows);
        images.clear();
        for (int i = 0; i < rows.length; i++) {
          batch.column("embedding").copyFloats(i, embeddings, i * DIMENSIONS);
          batch.column("image").copyBytes(i, images);
        }
        System.out.println(
            "row " + rows[0] + ": embedding " + embeddings[0] + ", image " + images.getInt(0));
      }
    }
  }

  private static void write(Path path) throws IOException {
    DType schema =
        DType.struct(
            field("embedding", DType.fixedSizeList(DType.f32(), DIMENSIONS)),
            field("image", DType.binary()));
    float[] embedding = new float[DIMENSIONS];
    ByteBuffer image = ByteBuffer.allocate(IMAGE_BYTES);
    WriteOptions options = WriteOptions.builder().layout(LayoutPreset.RANDOM_ACCESS).build();
    try (VortexWriter writer = VortexWriter.create(path, schema, options)) {
      for (int row = 0; row < ROWS; row++) {
        Arrays.fill(embedding, (float) row);
        image.putInt(0, row);

        writer.column(0).child(0).appendAll(embedding, 0, DIMENSIONS);
        writer.column(0).endList();
        writer.column(1).appendBytes(image);
        writer.endRow();
      }
      writer.finish();
    }
  }
}

import org.apache.iceberg.FileFormat;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Asks Iceberg for a reader of Vortex batches, and knows nothing of Gyre. */
class PrintReader {
  public static void main(String[] args) {
    FileFormat vortex = FileFormat.fromString("vortex");
    Object reader = FormatModelRegistry.readBuilder(vortex, ColumnarBatch.class, null);
    System.out.println(reader.getClass().getSimpleName());
  }
}

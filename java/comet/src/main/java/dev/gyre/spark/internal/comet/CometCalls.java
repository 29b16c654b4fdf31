package dev.gyre.spark.internal.comet;

import org.apache.comet.CometSparkSessionExtensions$;
import org.apache.comet.shaded.arrow.memory.BufferAllocator;
import org.apache.comet.shaded.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.comet.execution.arrow.CometArrowStream;
import org.apache.spark.sql.comet.execution.arrow.SparkColumnarArrowReader;
import org.apache.spark.sql.comet.util.Utils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.Iterator;
import scala.runtime.BoxedUnit;

/** The calls into Comet that Scala cannot make. */
final class CometCalls {
  private CometCalls() {}

  /** Whether Comet is switched on, and has its library and its shuffle manager. */
  static boolean isLoaded(SQLConf conf) {
    return CometSparkSessionExtensions$.MODULE$.isCometLoaded(conf);
  }

  /** A reader that copies batches of Spark's own vectors. */
  static Object copyingReader(
      Object allocator, StructType columns, Iterator<ColumnarBatch> batches, int batchRows) {
    return new SparkColumnarArrowReader(
        (BufferAllocator) allocator,
        arrowSchema(columns),
        batches,
        batchRows,
        nanos -> BoxedUnit.UNIT);
  }

  /** The schema in which Comet takes these columns without a cast. */
  static Schema arrowSchema(StructType columns) {
    return Utils.toArrowSchema(columns, CometArrowStream.NATIVE_TIMEZONE());
  }
}

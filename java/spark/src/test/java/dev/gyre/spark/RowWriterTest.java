package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.gyre.VortexWriter;
import dev.gyre.spark.internal.types.SparkTypes;
import dev.gyre.spark.internal.write.RowWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.junit.jupiter.api.Test;

class RowWriterTest extends SparkTest {
  private static final int ROWS = 100_000;

  private static long allocated() {
    return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
  }

  /** The smallest object has 16 bytes, so one for each row would be far above the bound. */
  private void assertWritesWithoutObjects(String columns) throws IOException {
    Dataset<Row> one = sql("SELECT " + columns + " FROM range(1, 2)");
    InternalRow row = one.queryExecution().executedPlan().executeCollect()[0];
    try (VortexWriter writer =
        VortexWriter.create(OutputStream.nullOutputStream(), SparkTypes.toVortex(one.schema()))) {
      RowWriter rows = new RowWriter(one.schema(), writer);
      long before = 0;
      for (int i = -ROWS / 10; i < ROWS; i++) {
        before = i == 0 ? allocated() : before; // By now the buffers have grown.
        rows.write(row);
      }
      assertThat(allocated() - before).isLessThan(4L * ROWS);
    }
  }

  @Test
  void makesNoObjectForAValue() throws IOException {
    assertWritesWithoutObjects(
        "id, id / 2, string(id) s, binary('b'), 1.5, id * -1e30BD, array(id * 1e30BD), map('k', struct(id))");
  }

  @Test
  void makesNoObjectForAVariant() throws IOException {
    assertWritesWithoutObjects("parse_json('{\"a\": 1}'), array(parse_json(string(id)))");
  }

  @Test
  void wideDecimalsOfEveryLengthKeepTheirValue() {
    Dataset<Row> rows =
        sql(
            """
            SELECT CAST(concat(sign, repeat(digit, int(id))) AS DECIMAL(38, 0)) AS wide
            FROM range(1, 39), VALUES ('-'), ('') s(sign), VALUES ('1'), ('9') d(digit)""");
    assertSameRows(roundTrip(rows), rows);
  }
}

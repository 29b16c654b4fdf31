package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.append;
import static dev.gyre.iceberg.Fixtures.catalog;
import static dev.gyre.iceberg.Fixtures.column;
import static dev.gyre.iceberg.Fixtures.list;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class RestPlanningTest {
  @Test
  void serverSidePlanningDropsTheResidualOfVortexFilesWhenAsked() throws IOException {
    InMemoryCatalog server = catalog();
    Schema schema = new Schema(required(1, "id", Types.LongType.get()));
    Table stored = server.createTable(Fixtures.TABLE, schema);
    append(stored, column(schema, 1L, 2L));
    stored.updateProperties().set("write.format.default", "vortex").commit();
    append(stored, column(schema, 1L, 2L));

    try (RESTCatalog client = new RESTCatalog(properties -> new RESTCatalogAdapter(server))) {
      client.initialize(
          "rest",
          Map.of("scan-planning-mode", "server", "io-impl", InMemoryFileIO.class.getName()));
      TableScan scan = client.loadTable(Fixtures.TABLE).newScan().filter(equal("id", 1L));
      assertThat(scan.getClass().getSimpleName()).isEqualTo("RESTTableScan");

      assertThat(residuals(scan)).containsExactlyInAnyOrder("VORTEX EQ", "PARQUET EQ");
      assertThat(residuals(scan.ignoreResiduals()))
          .containsExactlyInAnyOrder("VORTEX TRUE", "PARQUET EQ");
    }
  }

  private static List<String> residuals(TableScan scan) {
    return list(
        CloseableIterable.transform(
            scan.planFiles(), task -> task.file().format() + " " + task.residual().op()));
  }
}

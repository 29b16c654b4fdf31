package dev.gyre.iceberg.spark.internal;

import static org.apache.iceberg.TableProperties.DEFAULT_FILE_FORMAT;
import static org.apache.iceberg.TableProperties.DELETE_DEFAULT_FILE_FORMAT;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.actions.RewriteDataFiles;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkTableUtil;
import org.apache.iceberg.spark.actions.SparkActions;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.jspecify.annotations.Nullable;

/**
 * The way back to Parquet. Iceberg without Gyre cannot open a manifest that names Vortex, even in
 * the entry of a deleted file, so the work ends only when no entry does.
 */
final class ToParquet {
  /** A condition on Iceberg's table of manifest entries. */
  private static final String IS_LIVE = "status != 2";

  private final SparkSession spark;
  private final Table table;

  ToParquet(SparkSession spark, String name) {
    this.spark = spark;
    try {
      table = Spark3Util.loadIcebergTable(spark, name);
    } catch (ParseException | NoSuchTableException e) {
      throw new IllegalArgumentException("There is no Iceberg table " + name, e);
    }
  }

  /** Returns the id of the snapshot that was found free of Vortex, if the table has a snapshot. */
  @Nullable Long run() {
    table.refresh();
    writeParquetFromNowOn();
    // Entries of deleted files may be all that is left, and those can go without a rewrite.
    if (!vortexEntries().isEmpty() && vortexEntries().where(IS_LIVE).isEmpty()) {
      dropEntriesOfDeletedFiles();
    }
    if (!vortexEntries().isEmpty()) {
      rewriteDataFiles();
      removeUnusedDeleteFiles();
      dropEntriesOfDeletedFiles();
    }
    long left = vortexEntries().count();
    if (left > 0) {
      throw new IllegalStateException(
          "%s manifest entries of %s still name Vortex. Stop its other writers, and try again"
              .formatted(left, table.name()));
    }
    Snapshot checked = table.currentSnapshot();
    return checked == null ? null : checked.snapshotId();
  }

  /** Of the current snapshot, for data and delete files, whether live or deleted. */
  private Dataset<Row> vortexEntries() {
    table.refresh();
    return SparkTableUtil.loadMetadataTable(spark, table, MetadataTableType.ENTRIES)
        .where("data_file.file_format = 'VORTEX'");
  }

  private void writeParquetFromNowOn() {
    UpdateProperties update = table.updateProperties().set(DEFAULT_FILE_FORMAT, "parquet");
    if ("vortex".equalsIgnoreCase(table.properties().get(DELETE_DEFAULT_FILE_FORMAT))) {
      update.remove(DELETE_DEFAULT_FILE_FORMAT);
    }
    update.commit();
  }

  /** The new files get a new sequence number, so that no delete file applies to them. */
  private void rewriteDataFiles() {
    SparkActions.get(spark)
        .rewriteDataFiles(table)
        .option("rewrite-all", "true")
        .option(RewriteDataFiles.USE_STARTING_SEQUENCE_NUMBER, "false")
        .execute();
  }

  /** Iceberg's own action for this skips unpartitioned tables. */
  private void removeUnusedDeleteFiles() {
    Snapshot snapshot = table.currentSnapshot();
    DeleteFileSet unused = DeleteFileSet.create();
    try (CloseableIterable<FileScanTask> tasks =
        table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
      for (ManifestFile manifest : snapshot.deleteManifests(table.io())) {
        try (ManifestReader<DeleteFile> files =
            ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
          files.forEach(file -> unused.add(file.copyWithoutStats()));
        }
      }
      tasks.forEach(task -> task.deletes().forEach(unused::remove));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list the files of " + table.name(), e);
    }
    if (!unused.isEmpty()) {
      RewriteFiles removal = table.newRewrite().validateFromSnapshot(snapshot.snapshotId());
      unused.forEach(removal::deleteFile);
      removal.commit();
    }
  }

  private void dropEntriesOfDeletedFiles() {
    // A rewritten manifest of data files keeps only the live entries.
    table
        .rewriteManifests()
        .clusterBy(file -> "")
        .rewriteIf(ManifestFile::hasDeletedFiles)
        .commit();
    // Any append leaves out the manifests, of delete files too, that have no live entry.
    table.newAppend().commit();
  }
}

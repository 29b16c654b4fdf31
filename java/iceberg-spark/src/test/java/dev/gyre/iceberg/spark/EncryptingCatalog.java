package dev.gyre.iceberg.spark;

import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.encryption.EncryptingFileIO;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.encryption.EncryptionTestHelpers;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Gives its tables Iceberg's standard encryption, as the Hive catalog does with a key service. */
public final class EncryptingCatalog extends HadoopCatalog {
  private static final EncryptionManager KEYS = EncryptionTestHelpers.createEncryptionManager();

  @Override
  protected TableOperations newTableOps(TableIdentifier identifier) {
    TableOperations plain = super.newTableOps(identifier);
    return new TableOperations() {
      @Override
      public EncryptionManager encryption() {
        return KEYS;
      }

      @Override
      public FileIO io() {
        return EncryptingFileIO.combine(plain.io(), KEYS);
      }

      @Override
      public TableMetadata current() {
        return plain.current();
      }

      @Override
      public TableMetadata refresh() {
        return plain.refresh();
      }

      @Override
      public void commit(TableMetadata base, TableMetadata metadata) {
        plain.commit(base, metadata);
      }

      @Override
      public String metadataFileLocation(String name) {
        return plain.metadataFileLocation(name);
      }

      @Override
      public LocationProvider locationProvider() {
        return plain.locationProvider();
      }
    };
  }
}

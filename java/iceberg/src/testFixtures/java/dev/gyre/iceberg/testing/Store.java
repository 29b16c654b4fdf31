package dev.gyre.iceberg.testing;

import java.util.Map;

/** The real clients of object stores, and the settings that point each at a {@link StoreServer}. */
public enum Store {
  S3_FILE_IO("s3://bucket/", "aws.s3.S3FileIO"),
  S3A("s3a://bucket/", "hadoop.HadoopFileIO"),
  ADLS_FILE_IO("abfss://container@account.dfs.invalid/", "azure.adlsv2.ADLSFileIO"),
  ABFS("abfs://container@account.dfs.invalid/", "hadoop.HadoopFileIO"),
  GCS_FILE_IO("gs://bucket/", "gcp.gcs.GCSFileIO");

  private static final String DUMMY_KEY = "ZHVtbXk=";

  private final String root;
  private final String fileIo;

  Store(String root, String fileIo) {
    this.root = root;
    this.fileIo = "org.apache.iceberg." + fileIo;
  }

  public String location(String name) {
    return root + name;
  }

  /** Returns the name of the class through which Iceberg reads the store. */
  public String fileIo() {
    return fileIo;
  }

  /** Returns properties of that class, or of Hadoop where they start with {@code fs.}. */
  public Map<String, String> settings(StoreServer server) {
    String endpoint = "http://" + server.address();
    return switch (this) {
      case S3_FILE_IO ->
          Map.of(
              "s3.endpoint", endpoint,
              "s3.path-style-access", "true",
              "s3.access-key-id", "dummy",
              "s3.secret-access-key", DUMMY_KEY,
              "client.region", "us-east-1");
      case S3A ->
          Map.of(
              "fs.s3a.endpoint", endpoint,
              "fs.s3a.endpoint.region", "us-east-1",
              "fs.s3a.path.style.access", "true",
              "fs.s3a.access.key", "dummy",
              "fs.s3a.secret.key", DUMMY_KEY,
              "fs.s3a.aws.credentials.provider",
                  "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
      case ADLS_FILE_IO ->
          Map.of(
              "adls.connection-string.account.dfs.invalid",
              endpoint + "/account",
              "adls.auth.shared-key.account.name",
              "account",
              "adls.auth.shared-key.account.key",
              DUMMY_KEY);
      case ABFS ->
          Map.of(
              "fs.azure.abfs.endpoint",
              server.address(),
              "fs.azure.always.use.https",
              "false",
              "fs.azure.account.hns.enabled",
              "true",
              "fs.azure.account.key.account.dfs.invalid",
              DUMMY_KEY);
      case GCS_FILE_IO ->
          Map.of("gcs.service.host", endpoint, "gcs.no-auth", "true", "gcs.project-id", "dummy");
    };
  }
}

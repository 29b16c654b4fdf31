package dev.gyre.iceberg;

import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;

/** The real clients of object stores, with their defaults but for a small pool of connections. */
enum Store {
  S3_FILE_IO("s3://bucket/"),
  S3A("s3a://bucket/"),
  ADLS_FILE_IO("abfss://container@account.dfs.invalid/"),
  ABFS("abfs://container@account.dfs.invalid/");

  private static final String CONNECTIONS = "8";
  private static final String DUMMY_KEY = "ZHVtbXk=";

  private final String root;

  Store(String root) {
    this.root = root;
  }

  String location(String name) {
    return root + name;
  }

  FileIO connect(StoreServer server) {
    String endpoint = "http://" + server.address();
    return switch (this) {
      case S3_FILE_IO ->
          CatalogUtil.loadFileIO(
              "org.apache.iceberg.aws.s3.S3FileIO",
              Map.of(
                  "s3.endpoint",
                  endpoint,
                  "s3.path-style-access",
                  "true",
                  "s3.access-key-id",
                  "dummy",
                  "s3.secret-access-key",
                  DUMMY_KEY,
                  "client.region",
                  "us-east-1",
                  "http-client.apache.max-connections",
                  CONNECTIONS),
              null);
      case ADLS_FILE_IO ->
          CatalogUtil.loadFileIO(
              "org.apache.iceberg.azure.adlsv2.ADLSFileIO",
              Map.of(
                  "adls.connection-string.account.dfs.invalid",
                  endpoint + "/account",
                  "adls.auth.shared-key.account.name",
                  "account",
                  "adls.auth.shared-key.account.key",
                  DUMMY_KEY),
              null);
      case S3A -> {
        Map<String, String> settings = new HashMap<>();
        settings.put("fs.s3a.endpoint", endpoint);
        settings.put("fs.s3a.endpoint.region", "us-east-1");
        settings.put("fs.s3a.path.style.access", "true");
        settings.put("fs.s3a.access.key", "dummy");
        settings.put("fs.s3a.secret.key", DUMMY_KEY);
        settings.put(
            "fs.s3a.aws.credentials.provider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
        settings.put("fs.s3a.connection.maximum", CONNECTIONS);
        settings.put("fs.defaultFS", "s3a://bucket");
        yield hadoop(settings);
      }
      case ABFS ->
          hadoop(
              Map.of(
                  "fs.azure.abfs.endpoint",
                  server.address(),
                  "fs.azure.always.use.https",
                  "false",
                  "fs.azure.account.hns.enabled",
                  "true",
                  "fs.azure.account.key.account.dfs.invalid",
                  DUMMY_KEY));
    };
  }

  private static FileIO hadoop(Map<String, String> settings) {
    Configuration conf = new Configuration();
    settings.forEach(conf::set);
    return new HadoopFileIO(conf);
  }
}

package dev.gyre.iceberg.spark;

import java.net.URI;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;

/** Iceberg's REST client, whose requests go straight to Iceberg's own request handlers. */
public final class InProcessRestCatalog extends RESTCatalog {
  public InProcessRestCatalog() {
    super(properties -> new Server(properties.get("warehouse")));
  }

  private static final class Server extends RESTCatalogAdapter {
    Server(String warehouse) {
      super(new HadoopCatalog(new Configuration(), warehouse));
    }

    /** The adapter's own method names a Jackson that the runtime jar has relocated. */
    @Override
    protected HTTPRequest buildRequest(
        HTTPRequest.HTTPMethod method,
        String path,
        Map<String, String> query,
        Map<String, String> headers,
        Object body) {
      return ImmutableHTTPRequest.builder()
          .baseUri(URI.create("http://127.0.0.1"))
          .method(method)
          .path(path)
          .queryParameters(query == null ? Map.of() : query)
          .headers(HTTPHeaders.EMPTY)
          .body(body)
          .build();
    }
  }
}

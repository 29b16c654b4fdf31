package dev.gyre.iceberg.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * As much of S3, Azure and GCS as reading needs, on loopback. It finds objects by their last name.
 */
public final class StoreServer implements AutoCloseable {
  private static final Pattern REQUEST = Pattern.compile("(\\w+) [^?]*/([^/?]*)(\\?.*)? HTTP/1.1");
  private static final Pattern RANGE = Pattern.compile("(?i)(?:x-ms-)?range: bytes=(\\d+)-(\\d*)");

  /** GCS has no HEAD. It describes an object at this path, and serves it under /download. */
  private static final Pattern GCS_DESCRIPTION =
      Pattern.compile("GET /storage/v1/(?!.*alt=media).*");

  public final Map<String, byte[]> objects = new ConcurrentHashMap<>();
  private final AtomicInteger requests = new AtomicInteger();

  /** Those asked for, whether or not the client stays to take them. */
  public final AtomicLong bytes = new AtomicLong();

  /** Counts down with each GET. The one that takes it to zero is reset in mid-body. */
  public final AtomicInteger getsUntilReset = new AtomicInteger();

  private volatile long latencyMillis;

  private final ServerSocket listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

  public StoreServer() throws IOException {
    threads.execute(this::accept);
  }

  /** Serves a copy of a file, in place of any other of its name. */
  public void put(String path) throws IOException {
    Path file = Path.of(path);
    objects.put(file.getFileName().toString(), Files.readAllBytes(file));
  }

  /** Holds each request back for this long. */
  public void setLatency(long millis) {
    latencyMillis = millis;
  }

  String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  public int requestCount() {
    return requests.get();
  }

  public void resetCounts() {
    requests.set(0);
    bytes.set(0);
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        sockets.add(socket);
        threads.execute(() -> converse(socket));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private void converse(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      var in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
      for (String line; (line = in.readLine()) != null; ) {
        StringBuilder headers = new StringBuilder();
        for (String header; (header = in.readLine()) != null && !header.isEmpty(); ) {
          headers.append(header).append('\n');
        }
        requests.incrementAndGet();
        Thread.sleep(latencyMillis);
        answer(socket, REQUEST.matcher(line.replace("%2F", "/")), RANGE.matcher(headers));
      }
    } catch (IOException | InterruptedException hungUp) {
      // Clients abort the downloads that they no longer want.
    } finally {
      sockets.remove(socket);
    }
  }

  private void answer(Socket socket, Matcher request, Matcher range) throws IOException {
    OutputStream out = socket.getOutputStream();
    byte[] object = request.matches() ? objects.get(request.group(2)) : null;
    if (object == null) {
      out.write("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n".getBytes(ISO_8859_1));
      return;
    }
    if (GCS_DESCRIPTION.matcher(request.group()).matches()) {
      String json = "{\"bucket\": \"bucket\", \"name\": \"%s\", \"size\": \"%d\"}";
      object = json.formatted(request.group(2), object.length).getBytes(ISO_8859_1);
    }
    int start = 0;
    int end = object.length;
    String head = "HTTP/1.1 200 OK\n";
    if (range.find()) {
      start = Integer.parseInt(range.group(1));
      end = range.group(2).isEmpty() ? end : Math.min(end, Integer.parseInt(range.group(2)) + 1);
      head =
          "HTTP/1.1 206 Partial Content\nContent-Range: bytes %d-%d/%d\n"
              .formatted(start, end - 1, object.length);
    }
    head +=
        """
        Content-Length: %d
        Content-Type: application/octet-stream
        ETag: "only-version"
        Last-Modified: Mon, 01 Jan 2024 00:00:00 GMT
        x-ms-blob-type: BlockBlob
        x-ms-resource-type: file

        """
            .formatted(end - start);
    out.write(head.replace("\n", "\r\n").getBytes(ISO_8859_1));
    if (request.group(1).equals("GET")) {
      bytes.addAndGet(end - start);
      if (getsUntilReset.decrementAndGet() == 0) {
        out.write(object, start, (end - start) / 2);
        socket.setSoLinger(true, 0);
        throw new IOException("Reset");
      }
      out.write(object, start, end - start);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    threads.shutdown();
  }
}

package dev.gyre;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A range reader over an array, which counts its use and lets a test step into each request. */
final class BytesReader implements RangeReader {
  interface Hook {
    void before(int request) throws IOException;
  }

  final AtomicInteger requests = new AtomicInteger();
  final AtomicLong bytes = new AtomicLong();
  final AtomicInteger closes = new AtomicInteger();
  volatile Hook hook = request -> {};
  private final byte[] content;
  private final int concurrency;

  BytesReader(byte[] content, int concurrency) {
    this.content = content;
    this.concurrency = concurrency;
  }

  @Override
  public String name() {
    return "mock://sample";
  }

  @Override
  public long length() {
    return content.length;
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
    hook.before(requests.getAndIncrement());
    if (closes.get() > 0) {
      throw new AssertionError("Read after close");
    }
    System.arraycopy(content, (int) position, buffer, offset, length);
    bytes.addAndGet(length);
  }

  @Override
  public int concurrency() {
    return concurrency;
  }

  @Override
  public void close() {
    closes.incrementAndGet();
  }
}

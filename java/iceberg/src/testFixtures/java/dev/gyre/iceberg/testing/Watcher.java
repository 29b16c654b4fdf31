package dev.gyre.iceberg.testing;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/** Counts the requests and open streams of files, and lets a test step into each request. */
public final class Watcher {
  /** Runs before a seek, a write, or the closing of a written file. */
  public interface Hook {
    void before(int request) throws IOException, InterruptedException;
  }

  public final AtomicInteger requests = new AtomicInteger();
  public final AtomicInteger openStreams = new AtomicInteger();
  public volatile Hook hook = request -> {};

  /** The request whose bytes end early. */
  public volatile int shortRead = -1;

  private int request() throws IOException {
    int request = requests.getAndIncrement();
    try {
      hook.before(request);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    return request;
  }

  public InputFile watch(InputFile file) {
    return new InputFile() {
      @Override
      public long getLength() {
        return file.getLength();
      }

      @Override
      public String location() {
        return file.location();
      }

      @Override
      public boolean exists() {
        return file.exists();
      }

      @Override
      public SeekableInputStream newStream() {
        return new Reading(file.newStream());
      }
    };
  }

  public OutputFile watch(OutputFile file) {
    return new OutputFile() {
      @Override
      public PositionOutputStream create() {
        return new Writing(file.create());
      }

      @Override
      public PositionOutputStream createOrOverwrite() {
        return new Writing(file.createOrOverwrite());
      }

      @Override
      public String location() {
        return file.location();
      }

      @Override
      public InputFile toInputFile() {
        return file.toInputFile();
      }
    };
  }

  /** Gives at most half of what is asked for at a time, as a socket may. */
  private final class Reading extends SeekableInputStream {
    private final SeekableInputStream stream;
    private int readsLeft = Integer.MAX_VALUE;

    Reading(SeekableInputStream stream) {
      this.stream = stream;
      openStreams.incrementAndGet();
    }

    @Override
    public long getPos() throws IOException {
      return stream.getPos();
    }

    @Override
    public void seek(long position) throws IOException {
      readsLeft = request() == shortRead ? 1 : Integer.MAX_VALUE;
      stream.seek(position);
    }

    @Override
    public int read() throws IOException {
      return stream.read();
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      return readsLeft-- > 0 ? stream.read(buffer, offset, (length + 1) / 2) : -1;
    }

    @Override
    public void close() throws IOException {
      openStreams.decrementAndGet();
      stream.close();
    }
  }

  private final class Writing extends PositionOutputStream {
    private final PositionOutputStream stream;
    private boolean closed;

    Writing(PositionOutputStream stream) {
      this.stream = stream;
      openStreams.incrementAndGet();
    }

    @Override
    public long getPos() throws IOException {
      return stream.getPos();
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] buffer, int offset, int length) throws IOException {
      request();
      stream.write(buffer, offset, length);
    }

    @Override
    public void close() throws IOException {
      if (!closed) {
        closed = true;
        try (stream) {
          request();
        } finally {
          openStreams.decrementAndGet();
        }
      }
    }
  }
}

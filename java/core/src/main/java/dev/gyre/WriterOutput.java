package dev.gyre;

import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A native writer, and the sink that gets its bytes. Any failure abandons the file. */
final class WriterOutput {
  private static final int DRAIN_BYTES = 64 << 10;

  final Handle handle;
  private final Sink sink;
  private final byte[] drained = new byte[DRAIN_BYTES];

  /** Keeps a flush by the last thread that wrote apart from the writes of the next. */
  private final ReentrantLock lock = new ReentrantLock();

  private long lastThread;
  private volatile boolean closed;

  /** What failed in a flush during another writer's call, which this one's caller has not seen. */
  private volatile @Nullable Exception unseenFailure;

  WriterOutput(long writer, Sink sink) {
    this.handle = new Handle(writer, sink::discard);
    this.sink = sink;
  }

  /** Makes a native call that adds rows, and passes on the bytes that it completes. */
  void send(Handle.Action<IOException> write) throws IOException {
    lock.lock();
    try {
      checkOpen();
      lastThread = Thread.currentThread().getId();
      runAndDrain(write);
    } finally {
      lock.unlock();
    }
    WriterMemory.makeRoom();
    checkOpen();
  }

  /** Flushes to free memory, unless the writer is in use. A failure waits for its next call. */
  boolean tryFlush() {
    Thread thread = Thread.currentThread();
    if (thread.isInterrupted() || lock.isHeldByCurrentThread() || !lock.tryLock()) {
      return false;
    }
    try {
      if (lastThread != thread.getId()) {
        return false;
      }
      runAndDrain(Native::flushWriter);
    } catch (IOException | RuntimeException e) {
      unseenFailure = e;
    } finally {
      lock.unlock();
    }
    return true;
  }

  /** Ends the file, after a last {@link #send}, and returns the native summary. */
  byte[] finish() throws IOException {
    WriterMemory.note(this, 0);
    byte[] summary = handle.call(Native::finishWrite);
    drain();
    sink.commit();
    return summary;
  }

  void close() {
    closed = true;
    WriterMemory.note(this, 0);
    handle.close();
  }

  void checkOpen() throws IOException {
    if (closed) {
      Exception failure = unseenFailure;
      unseenFailure = null;
      if (failure instanceof IOException io) {
        throw io;
      }
      throw failure instanceof RuntimeException unchecked
          ? unchecked
          : new ClosedException("The writer is closed");
    }
  }

  private void runAndDrain(Handle.Action<IOException> call) throws IOException {
    try {
      handle.run(call);
      drain();
      WriterMemory.note(this, handle.call(Native::flushableBytes));
    } catch (IOException | RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  private void drain() throws IOException {
    int size;
    do {
      Checks.notInterrupted();
      size = handle.call(writer -> Native.drain(writer, drained));
      if (size > 0) {
        sink.write(drained, size);
      }
    } while (size > 0);
  }
}

package dev.gyre.iceberg.internal.io;

import static org.apache.iceberg.encryption.Ciphers.CIPHER_BLOCK_SIZE;
import static org.apache.iceberg.encryption.Ciphers.PLAIN_BLOCK_SIZE;

import dev.gyre.RangeReader;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.encryption.Ciphers;
import org.apache.iceberg.encryption.NativeEncryptionInputFile;
import org.apache.iceberg.encryption.StandardEncryptionManager;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.ByteBuffers;

/**
 * Reads a file in the format of Iceberg's AES GCM Stream specification, with one request for the
 * blocks that hold a range. Each of Iceberg's own streams would fetch the first block too, and then
 * ask for the rest of the file.
 */
final class DecryptingReader extends InputFileReader {
  /** A magic number and the size of a block, which is fixed. */
  private static final int HEADER_BYTES = 8;

  private static final int BLOCK_OVERHEAD = CIPHER_BLOCK_SIZE - PLAIN_BLOCK_SIZE;

  private final RangeReader stored;
  private final byte[] key;
  private final byte[] aadPrefix;

  private DecryptingReader(NativeEncryptionInputFile file, RangeReader stored) {
    super(file);
    this.stored = stored;
    key = ByteBuffers.toByteArray(file.keyMetadata().encryptionKey());
    ByteBuffer prefix = file.keyMetadata().aadPrefix();
    aadPrefix = prefix == null ? new byte[0] : ByteBuffers.toByteArray(prefix);
  }

  /** A reader if Iceberg's standard manager decrypts the file. Another may use any format. */
  static Optional<RangeReader> of(InputFile file, Function<InputFile, RangeReader> readers) {
    return file instanceof NativeEncryptionInputFile encrypted
            && file.getClass().getEnclosingClass() == StandardEncryptionManager.class
        ? Optional.of(
            new DecryptingReader(encrypted, readers.apply(encrypted.encryptedInputFile())))
        : Optional.empty();
  }

  @Override
  public int concurrency() {
    return stored.concurrency();
  }

  @Override
  public int blockSize() {
    return PLAIN_BLOCK_SIZE;
  }

  @Override
  void read(long position, byte[] buffer, int offset, int length) throws IOException {
    long end = position + length;
    long fileEnd = length(); // From the key metadata, so a file that was cut short cannot pass.
    if (end > fileEnd) {
      throw new EOFException("Cannot read to byte " + end + " of " + fileEnd + " in " + name());
    }
    int first = Math.toIntExact(position / PLAIN_BLOCK_SIZE);
    int blocks = Math.toIntExact((end - 1) / PLAIN_BLOCK_SIZE - first + 1);
    long start = (long) first * PLAIN_BLOCK_SIZE;
    long plainBytes = Math.min((long) blocks * PLAIN_BLOCK_SIZE, fileEnd - start);
    byte[] cipher = new byte[Math.toIntExact(plainBytes + (long) blocks * BLOCK_OVERHEAD)];
    stored.readFully(HEADER_BYTES + (long) first * CIPHER_BLOCK_SIZE, cipher, 0, cipher.length);

    Ciphers.AesGcmDecryptor decryptor = new Ciphers.AesGcmDecryptor(key);
    byte[] plain = new byte[(int) Math.min(PLAIN_BLOCK_SIZE, plainBytes)];
    for (int block = 0; block < blocks; block++, start += PLAIN_BLOCK_SIZE) {
      int at = block * CIPHER_BLOCK_SIZE;
      int size = Math.min(CIPHER_BLOCK_SIZE, cipher.length - at);
      decryptor.decrypt(cipher, at, size, plain, 0, aad(first + block));
      long from = Math.max(position, start);
      int count = (int) (Math.min(end, start + PLAIN_BLOCK_SIZE) - from);
      System.arraycopy(
          plain, (int) (from - start), buffer, offset + (int) (from - position), count);
    }
  }

  /** What ties a block to its file and its place. */
  private byte[] aad(int block) {
    ByteBuffer aad = ByteBuffer.allocate(aadPrefix.length + Integer.BYTES);
    return aad.order(ByteOrder.LITTLE_ENDIAN).put(aadPrefix).putInt(block).array();
  }

  @Override
  public void close() throws IOException {
    super.close();
    stored.close();
  }
}

package dev.gyre.iceberg.internal.hook;

import java.util.function.Supplier;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;

/**
 * A {@link Graft} for {@code BaseDeleteLoader}, which caches equality deletes by their location
 * alone. Once a key's type was promoted, the cached keys would match no row, and deleted rows would
 * come back. Here the types are part of the cache's key.
 */
final class DeleteCacheTemplate {
  native boolean canCache(long size);

  native <V> V getOrLoad(String key, Supplier<V> loader, long size);

  private native long estimateEqDeletesSize(DeleteFile file, Schema keys);

  private native Iterable<StructLike> readEqDeletes(DeleteFile file, Schema keys);

  native Iterable<StructLike> stock$getOrReadEqDeletes(DeleteFile file, Schema keys);

  Iterable<StructLike> getOrReadEqDeletes(DeleteFile file, Schema keys) {
    long size = estimateEqDeletesSize(file, keys);
    return canCache(size) ? cachedByType(file, keys, size) : stock$getOrReadEqDeletes(file, keys);
  }

  private Iterable<StructLike> cachedByType(DeleteFile file, Schema keys, long size) {
    return getOrLoad(
        file.location() + " " + keys.asStruct(), () -> readEqDeletes(file, keys), size);
  }
}

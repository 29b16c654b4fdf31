package dev.gyre.iceberg.spark;

import dev.gyre.Batch;
import dev.gyre.iceberg.internal.Source;
import dev.gyre.iceberg.internal.VortexModel;
import dev.gyre.spark.internal.ColumnLoader;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.data.vectorized.DeletedColumnVector;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Shows each scanned batch to Spark as one reused {@link ColumnarBatch}, without copying it. */
final class BatchDecoder implements VortexModel.Decoder<ColumnarBatch> {
  private final Batch scanned;
  private final @Nullable ColumnLoader[] loaders;
  private final ColumnVector[] vectors;
  private final ColumnarBatch batch;

  /** Iceberg finds {@code _deleted} by its class, and replaces its values. */
  private @Nullable DeletedColumnVector deleted;

  BatchDecoder(Source.Struct source, Batch scanned) {
    this.scanned = scanned;
    vectors = new ColumnVector[source.members().size()];
    loaders = new ColumnLoader[vectors.length];
    for (int i = 0; i < vectors.length; i++) {
      Source.Member member = source.members().get(i);
      if (member.source() instanceof Source.Deleted) {
        deleted = new DeletedColumnVector(Types.BooleanType.get());
        vectors[i] = deleted;
      } else {
        ColumnLoader loader = loader(source.type().fields().get(i).name(), member.source());
        loaders[i] = member.child() == Source.NOT_STORED ? loader : loader.inColumn(member.child());
        vectors[i] = loader.vector();
      }
    }
    batch = new ColumnarBatch(vectors);
  }

  @Override
  public int load() {
    for (int i = 0; i < vectors.length; i++) {
      ColumnLoader loader = loaders[i];
      if (loader != null) {
        loader.load(scanned, scanned.root());
        vectors[i] = loader.vector().forBatch();
      }
    }
    if (deleted != null) {
      deleted.setValue(new boolean[scanned.rowCount()]);
    }
    batch.setNumRows(scanned.rowCount());
    return 1;
  }

  @Override
  public ColumnarBatch get(int index) {
    return batch;
  }

  private static ColumnLoader loader(String name, Source source) {
    DataType type = SparkSchemaUtil.convert(source.type());
    if (source instanceof Source.Column column) {
      return ColumnLoader.of(name, type, column.stored());
    } else if (source instanceof Source.Constant constant) {
      return ColumnLoader.constant(type, constant.value());
    } else if (source instanceof Source.Inherited inherited) {
      return ColumnLoader.inherited(inherited.base(), inherited.addsPosition(), inherited.stored());
    } else if (source instanceof Source.ListOf list) {
      return ColumnLoader.list((ArrayType) type, loader(name + ".element", list.element()));
    } else if (source instanceof Source.MapOf map) {
      return ColumnLoader.map(
          (MapType) type, loader(name + ".key", map.key()), loader(name + ".value", map.value()));
    }
    Source.Struct struct = (Source.Struct) source;
    List<ColumnLoader> fields = new ArrayList<>();
    for (Source.Member member : struct.members()) {
      String field = struct.type().fields().get(fields.size()).name();
      ColumnLoader loader = loader(name + "." + field, member.source());
      fields.add(member.child() == Source.NOT_STORED ? loader : loader.inField(member.child()));
    }
    return ColumnLoader.struct((StructType) type, fields);
  }
}

package dev.gyre.iceberg.spark.internal.scan;

import dev.gyre.ReadSchema;
import dev.gyre.VortexFile;
import dev.gyre.iceberg.internal.schema.FileColumns;
import dev.gyre.iceberg.internal.schema.SchemaBinder;
import dev.gyre.iceberg.internal.schema.ValueForm;
import dev.gyre.spark.internal.types.NativeValues;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Read schemas whose batches Spark can take as the types that Iceberg gives it. */
public final class SparkReadSchemas {
  /** Spark's form of Iceberg's values. */
  public static final ValueForm FORM =
      new ValueForm(
          /* uuidsAsText= */ true,
          (type, value) -> NativeValues.toConstant(value, SparkSchemaUtil.convert(type)));

  private SparkReadSchemas() {}

  /**
   * Returns the schema that hands over {@code output}, and lets filters test {@code tested} too.
   *
   * @param constants partition values and metadata by field id, in Spark's form
   * @param mapping the ids of the names in a file that has none; see {@link AddedFiles}
   */
  public static ReadSchema of(
      VortexFile file,
      Schema output,
      Schema tested,
      Map<Integer, ?> constants,
      @Nullable NameMapping mapping,
      boolean caseSensitive) {
    Stream<Types.NestedField> untested =
        output.columns().stream()
            .filter(
                column ->
                    tested.findField(column.fieldId()) == null
                        && tested.findField(column.name()) == null);
    Schema named = new Schema(Stream.concat(tested.columns().stream(), untested).toList());
    FileColumns columns = FileColumns.of(file, named, mapping, caseSensitive);
    return new SchemaBinder(columns, constants, FORM).bind(output, tested);
  }
}

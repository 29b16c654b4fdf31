package dev.gyre;

import static dev.gyre.DType.field;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.junit.jupiter.api.Test;

/** Variants that the caller supplies shredded. Iceberg decodes what is read back. */
class ShreddingTest {
  private static final DType SCHEMA =
      DType.struct(field("v", DType.variant().asNullable()), field("id", DType.i32()));
  private static final DType OBJECT_WITH_A =
      DType.struct(
          field(
              "a",
              DType.struct(
                  field("value", DType.binary().asNullable()),
                  field("typed_value", DType.i64().asNullable()))));
  private static final byte[] KEY_A = {0x11, 1, 0, 1, 'a'};
  private static final byte[] TEXT_X = {1 << 2 | 1, 'x'};

  private static byte[] write(String column, DType typed, Object... variants) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    WriteOptions options = WriteOptions.builder().columnShredding(column, typed).build();
    try (VortexWriter writer = VortexWriter.create(bytes, SCHEMA, options)) {
      assertThat(writer.schema()).isEqualTo(SCHEMA);
      for (int id = 0; id < variants.length; id++) {
        writer.writeRow(variants[id], id);
      }
      writer.finish();
    }
    return bytes.toByteArray();
  }

  private static VariantValue decode(Vector variants, int row) {
    ByteBuffer metadata = ByteBuffer.wrap(variants.child(0).getBytes(row));
    ByteBuffer value = ByteBuffer.wrap(variants.child(1).getBytes(row));
    return VariantValue.from(
        VariantMetadata.from(metadata.order(ByteOrder.LITTLE_ENDIAN)),
        value.order(ByteOrder.LITTLE_ENDIAN));
  }

  @Test
  void shreddedPartsReadBackWhole() throws IOException {
    byte[] content =
        write(
            "v",
            OBJECT_WITH_A,
            asList(KEY_A, null, List.of(asList(null, 7L))),
            asList(KEY_A, null, List.of(asList(TEXT_X, null))),
            asList(KEY_A, TEXT_X, null),
            null);
    try (VortexFile file = VortexFile.open(content)) {
      assertThat(file.schema()).isEqualTo(SCHEMA);
      Batch batch = file.take(0, 1, 2, 3);
      Vector variants = batch.column("v");
      assertThat(decode(variants, 0).asObject().get("a").asPrimitive().get()).isEqualTo(7L);
      assertThat(decode(variants, 1).asObject().get("a").asPrimitive().get()).isEqualTo("x");
      assertThat(decode(variants, 2).asPrimitive().get()).isEqualTo("x");
      assertThat(batch.row(3)).containsExactly(null, 3);
    }
  }

  @Test
  void partsThatAReaderCouldNotJoinAreRefused() {
    assertThatThrownBy(() -> write("v", DType.i64(), asList(KEY_A, TEXT_X, 7L)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("\"v\"", "both a value and a typed value");
    DType bareField = DType.struct(field("a", DType.i64()));
    assertThatThrownBy(() -> write("v", bareField, asList(KEY_A, null, List.of(7L))))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("\"v\"", "not a shredded variant");
    assertThatThrownBy(() -> write("id", DType.i64()))
        .hasMessage("There is no variant column 'id' to shred");
  }
}

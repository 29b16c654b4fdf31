package dev.gyre;

import static org.assertj.core.api.Assertions.fail;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.ExtensionTypeVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FixedSizeBinaryVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.LargeListViewVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.ListViewVector;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.util.ByteArrayReadableSeekableByteChannel;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;

/** An Arrow IPC file of the corpus, against which batches are compared row by row and in order. */
final class ExpectedTable implements AutoCloseable {
  private final BufferAllocator allocator = new RootAllocator();
  private final ArrowFileReader reader;
  private final List<FieldVector> columns;
  private final Map<String, Integer> narrowDecimals;
  private int row;
  private long rowsSeen;

  ExpectedTable(Path path) throws IOException {
    byte[] file = Files.readAllBytes(path);
    narrowDecimals = NarrowDecimals.relabel(file);
    reader =
        new ArrowFileReader(
            new ByteArrayReadableSeekableByteChannel(file),
            allocator,
            CommonsCompressionFactory.INSTANCE);
    columns = reader.getVectorSchemaRoot().getFieldVectors();
  }

  Map<String, String> metadata() throws IOException {
    return reader.getVectorSchemaRoot().getSchema().getCustomMetadata();
  }

  DType schema() throws IOException {
    List<DType.Field> fields = fields(reader.getVectorSchemaRoot().getSchema().getFields());
    return metadata().containsKey("corpus.root") ? fields.get(0).type() : DType.struct(fields);
  }

  /** Compares the next rows. */
  void expect(Batch batch) throws IOException {
    boolean rootIsColumn = metadata().containsKey("corpus.root");
    for (int actual = 0; actual < batch.rowCount(); actual++, row++, rowsSeen++) {
      if (isAtEnd()) {
        fail("The file has more than %s rows", rowsSeen);
      }
      for (int i = 0; i < columns.size(); i++) {
        Vector column = rootIsColumn ? batch.root() : batch.column(i);
        if (!equal(columns.get(i), row, column, actual)) {
          fail(
              "Column '%s' differs at row %s: %s",
              columns.get(i).getName(), rowsSeen, column.getObject(actual));
        }
      }
    }
  }

  boolean isAtEnd() throws IOException {
    while (row == reader.getVectorSchemaRoot().getRowCount()) {
      if (!reader.loadNextBatch()) {
        return true;
      }
      row = 0;
    }
    return false;
  }

  private boolean equal(FieldVector expected, int at, Vector actual, int row) {
    if (expected instanceof ExtensionTypeVector<?> extension) {
      return equal(extension.getUnderlyingVector(), at, actual, row);
    }
    DType type = actual.type().storage();
    DictionaryEncoding dictionary = expected.getField().getDictionary();
    if (type instanceof DType.Union) {
      return actual.isNull(row) ? isNullUnion(expected, at) : equalUnion(expected, at, actual, row);
    } else if (expected.isNull(at)) {
      return actual.isNull(row);
    } else if (dictionary != null && expected instanceof BaseIntVector codes) {
      return equal(
          reader.lookup(dictionary.getId()).getVector(),
          (int) codes.getValueAsLong(at),
          actual,
          row);
    } else if (actual.isNull(row)) {
      return false;
    } else if (expected instanceof BitVector bits) {
      return (bits.get(at) != 0) == actual.getBoolean(row);
    } else if (expected instanceof VariableWidthFieldVector strings) {
      return Arrays.equals(strings.get(at), actual.getBytes(row));
    } else if (expected instanceof FixedSizeBinaryVector uuids) {
      return Arrays.equals(
          uuids.get(at), 0, 16, actual.child(0).bytes(), actual.start(row), actual.end(row));
    } else if (type instanceof DType.Primitive primitive) {
      return equalBits(expected.getDataBuffer(), at, primitive.type(), actual, row);
    } else if (expected.getField().getType() instanceof ArrowType.Decimal decimal) {
      int bits = narrowDecimals.getOrDefault(expected.getName(), decimal.getBitWidth());
      return unscaled(expected.getDataBuffer(), at, bits / 8)
          .equals(actual.getDecimal(row).unscaledValue());
    }
    List<FieldVector> children = expected.getChildrenFromFields();
    if (type instanceof DType.Variant) {
      return variant((byte[]) children.get(0).getObject(at), (byte[]) children.get(1).getObject(at))
          .equals(variant(actual.child(0).getBytes(row), actual.child(1).getBytes(row)));
    } else if (type instanceof DType.Struct) {
      return IntStream.range(0, children.size())
          .allMatch(i -> equal(children.get(i), at, actual.child(i), row));
    }
    int[] span = span(expected, at);
    int start = actual.start(row);
    return span[1] == actual.end(row) - start
        && IntStream.range(0, span[1])
            .allMatch(i -> equal(children.get(0), span[0] + i, actual.child(0), start + i));
  }

  /** An Arrow union has no nulls of its own: the member that a row names holds them. */
  private static boolean isNullUnion(FieldVector union, int at) {
    int[] typeIds = ((ArrowType.Union) union.getField().getType()).getTypeIds();
    byte typeId = union.getFieldBuffers().get(0).getByte(at);
    return IntStream.range(0, typeIds.length)
        .anyMatch(i -> typeIds[i] == typeId && union.getChildrenFromFields().get(i).isNull(at));
  }

  private boolean equalUnion(FieldVector expected, int at, Vector actual, int row) {
    int member = actual.getMember(row);
    return expected.getFieldBuffers().get(0).getByte(at) == actual.bytes()[row]
        && equal(expected.getChildrenFromFields().get(member), at, actual.child(member), row);
  }

  private static boolean equalBits(
      ArrowBuf data, long at, PrimitiveType type, Vector actual, int row) {
    return switch (type) {
      case I8, U8 -> data.getByte(at) == actual.getByte(row);
      case I16, U16, F16 -> data.getShort(2 * at) == actual.getShort(row);
      case I32, U32 -> data.getInt(4 * at) == actual.getInt(row);
      case I64, U64 -> data.getLong(8 * at) == actual.getLong(row);
      case F32 -> data.getInt(4 * at) == Float.floatToRawIntBits(actual.getFloat(row));
      case F64 -> data.getLong(8 * at) == Double.doubleToRawLongBits(actual.getDouble(row));
    };
  }

  private static BigInteger unscaled(ArrowBuf data, long at, int width) {
    byte[] bigEndian = new byte[width];
    for (int i = 0; i < width; i++) {
      bigEndian[i] = data.getByte((at + 1) * width - 1 - i);
    }
    return new BigInteger(bigEndian);
  }

  /** Returns the start and the length of a list of any flavour. */
  private static int[] span(FieldVector list, int at) {
    long start;
    long end;
    if (list instanceof FixedSizeListVector fixed) {
      start = fixed.getElementStartIndex(at);
      end = fixed.getElementEndIndex(at);
    } else if (list instanceof ListViewVector view) {
      start = view.getOffsetBuffer().getInt(4L * at);
      end = start + view.getSizeBuffer().getInt(4L * at);
    } else if (list instanceof LargeListViewVector view) {
      start = view.getOffsetBuffer().getLong(8L * at);
      end = start + view.getSizeBuffer().getLong(8L * at);
    } else if (list instanceof LargeListVector large) {
      start = large.getElementStartIndex(at);
      end = large.getElementEndIndex(at);
    } else {
      start = ((ListVector) list).getElementStartIndex(at);
      end = ((ListVector) list).getElementEndIndex(at);
    }
    return new int[] {(int) start, (int) (end - start)};
  }

  /** Decodes a variant into text, in which the widths of integers do not show. */
  private static String variant(byte[] metadata, byte[] value) {
    VariantMetadata names =
        VariantMetadata.from(ByteBuffer.wrap(metadata).order(ByteOrder.LITTLE_ENDIAN));
    VariantValue decoded =
        VariantValue.from(names, ByteBuffer.wrap(value).order(ByteOrder.LITTLE_ENDIAN));
    return decoded.toString().replaceAll("type=INT\\d+", "type=INT");
  }

  private List<DType.Field> fields(List<Field> fields) {
    return fields.stream().map(field -> DType.field(field.getName(), type(field))).toList();
  }

  private DType type(Field field) {
    Field values =
        field.getDictionary() == null
            ? field
            : reader.lookup(field.getDictionary().getId()).getVector().getField();
    ArrowType arrow = values.getType();
    String extension = field.getMetadata().get("ARROW:extension:name");
    if (arrow instanceof ArrowType.ExtensionType known) {
      extension = known.extensionName();
    }
    DType type =
        switch (Objects.requireNonNullElse(extension, "")) {
          case "" -> storage(arrow, fields(values.getChildren()));
          case "arrow.uuid" -> DType.uuid();
          case "arrow.json" -> DType.json();
          case "arrow.parquet.variant" -> DType.variant();
          default ->
              new DType.Extension(
                  extension,
                  storage(arrow, fields(values.getChildren())),
                  HexFormat.of().parseHex(field.getMetadata().get("ARROW:extension:metadata")));
        };
    return type.withNullable(field.isNullable());
  }

  private static DType storage(ArrowType arrow, List<DType.Field> children) {
    if (arrow instanceof ArrowType.Int integer) {
      return new DType.Primitive(
          PrimitiveType.valueOf((integer.getIsSigned() ? "I" : "U") + integer.getBitWidth()),
          false);
    } else if (arrow instanceof ArrowType.FloatingPoint number) {
      return switch (number.getPrecision()) {
        case HALF -> DType.f16();
        case SINGLE -> DType.f32();
        case DOUBLE -> DType.f64();
      };
    } else if (arrow instanceof ArrowType.Decimal decimal) {
      return DType.decimal(decimal.getPrecision(), decimal.getScale());
    } else if (arrow instanceof ArrowType.Date date) {
      return DType.date(unit(date.getUnit()));
    } else if (arrow instanceof ArrowType.Time time) {
      return DType.time(unit(time.getUnit()));
    } else if (arrow instanceof ArrowType.Timestamp timestamp) {
      return DType.timestamp(
          unit(timestamp.getUnit()), Objects.requireNonNullElse(timestamp.getTimezone(), ""));
    } else if (arrow instanceof ArrowType.FixedSizeList list) {
      return DType.fixedSizeList(children.get(0).type(), list.getListSize());
    } else if (arrow instanceof ArrowType.Map map) {
      List<DType.Field> entry = ((DType.Struct) children.get(0).type()).fields();
      return new DType.MapOf(entry.get(0).type(), entry.get(1).type(), map.getKeysSorted(), false);
    } else if (arrow instanceof ArrowType.Union union) {
      return new DType.Union(children, Arrays.stream(union.getTypeIds()).boxed().toList(), false);
    }
    return switch (arrow.getTypeID()) {
      case Null -> DType.nullType();
      case Bool -> DType.bool();
      case Utf8, LargeUtf8, Utf8View -> DType.utf8();
      case Binary, LargeBinary, BinaryView -> DType.binary();
      case Struct -> DType.struct(children);
      case List, LargeList, ListView, LargeListView -> DType.list(children.get(0).type());
      default -> fail("No dtype for %s", arrow);
    };
  }

  private static TimeUnit unit(Enum<?> arrow) {
    return TimeUnit.valueOf(arrow.name() + "S");
  }

  @Override
  public void close() throws IOException {
    reader.close();
    allocator.close();
  }
}

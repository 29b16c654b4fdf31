package dev.gyre;

import static dev.gyre.DType.field;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/**
 * Native code that overflows a stack kills the JVM, so the limits must fit half a default stack.
 */
class DepthTest {
  private static <T> T onASmallStack(Callable<T> work) throws Exception {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(null, task, "small stack", 512 << 10).start();
    return task.get();
  }

  @Test
  void theDeepestFilterRuns() throws Exception {
    Filter.Column v = Filter.column("v");
    Filter filter = v.equalTo(Literal.of(1));
    for (int depth = 1; depth < Filter.MAX_DEPTH; depth++) {
      filter =
          depth % 2 == 0
              ? filter.or(v.equalTo(Literal.of(depth)))
              : filter.and(v.lessThan(Literal.of(500 + depth)));
    }
    ScanOptions.Builder options = ScanOptions.builder().filter(filter);
    byte[] file = Samples.column(DType.i32(), 1, 3, 126, 900);
    assertThat(onASmallStack(() -> Samples.values(file, options))).containsExactly(1, 126);
    options.schema(ReadSchema.of(ReadField.stored("v", DType.i64())));
    assertThat(onASmallStack(() -> Samples.values(file, options))).containsExactly(1L, 126L);
  }

  @Test
  void eachDepthOfTypeRoundTripsOrNamesTheLimit() throws Exception {
    DType type = DType.i32();
    Object value = 7;
    List<FieldId> ids = List.of();
    ReadField parts = ReadField.stored("v", type);
    for (int depth = 1; depth <= 200; depth++) {
      type =
          depth % 2 == 0
              ? DType.list(type).asNullable()
              : DType.struct(field("f", type)).asNullable();
      value = depth % 2 == 0 ? List.of(value) : Map.of("f", value);
      parts =
          depth % 2 == 0
              ? ReadField.list("v", parts)
              : ReadField.struct("v", List.of(parts.withId(1)));
      ids = List.of(new FieldId(1, List.of(depth % 2 == 0 ? "element" : "f"), ids));
      DType deep = type;
      Object row = value;
      Callable<List<Object>> roundTrip =
          () -> Samples.values(Samples.column(deep, row, null), ScanOptions.builder());
      if (depth <= 70) {
        assertThat(onASmallStack(roundTrip)).containsExactly(row, null);
        byte[] file = Samples.column(deep, row, null);
        ScanOptions.Builder requested =
            ScanOptions.builder().schema(ReadSchema.of(ReadField.stored("v", deep)));
        assertThat(onASmallStack(() -> Samples.values(file, requested))).containsExactly(row, null);
        requested.schema(
            ReadSchema.of(parts.withId(1)).withIds(List.of(new FieldId(1, List.of("v"), ids))));
        assertThat(onASmallStack(() -> Samples.values(file, requested)))
            .hasToString(Arrays.asList(row, null).toString().replace("f=", "v="));
      } else {
        assertThatThrownBy(() -> onASmallStack(roundTrip)).hasMessageContaining("limit of 72");
      }
    }
  }

  /** A map is the type that takes the most stack for each level. */
  @Test
  void theDeepestMapsRoundTrip() throws Exception {
    DType type = DType.i32();
    Object value = 7;
    for (int depth = 1; depth <= 70; depth++) {
      type = DType.map(DType.utf8(), type).asNullable();
      value = Map.of("k", value);
    }
    DType deep = type;
    Object row = value;
    assertThat(
            onASmallStack(() -> Samples.values(Samples.column(deep, row), ScanOptions.builder())))
        .containsExactly(row);
  }

  @Test
  void aDeepProjectionNamesTheLimit() {
    Projection projection = Projection.ALL;
    for (int depth = 0; depth < 200; depth++) {
      projection = Projection.builder().add("f", projection).build();
    }
    Projection deep = projection;
    try (VortexFile file = VortexFile.open(Samples.file())) {
      assertThatThrownBy(() -> onASmallStack(() -> file.take(deep, 0)))
          .hasMessageContaining("limit of 72");
    }
  }
}

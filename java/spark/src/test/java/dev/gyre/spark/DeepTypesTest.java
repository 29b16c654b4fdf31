package dev.gyre.spark;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeepTypesTest extends SparkTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      value = {
        "64; named_struct('f', %s); .f",
        "32; array(named_struct('f', %s)); [0].f",
        "64; map(1, %s); [1]"
      })
  void sixtyFourLevelsAreWrittenAndRead(int count, String level, String step) {
    String value = "id";
    for (int i = 0; i < count; i++) {
      value = level.formatted(value);
    }
    sql("SELECT " + value + " AS v FROM range(7, 9, 1, 1)")
        .write()
        .format("vortex")
        .save(path("t"));
    String leaf = "v" + step.repeat(count);
    assertRows(reader().load(path("t")).selectExpr(leaf), "(7)", "(8)");
    assertRows(reader().load(path("t")).where(leaf + " > 7").selectExpr(leaf), "(8)");
  }
}

package dev.gyre.spark.internal.vector;

import dev.gyre.Batch;
import dev.gyre.Vector;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * One of Spark's conditions on the rows of one scan. If it tests a single column, it is evaluated
 * once for each entry of a dictionary or each date, and only for those that a row has.
 */
public final class RowTest {
  private static final byte UNKNOWN = 0;
  private static final byte FALSE = 1;
  private static final byte TRUE = 2;

  /** About 45 years. A date shares its slot only with those that are this far from it. */
  private static final int DATE_SLOTS = 1 << 14;

  private final BasePredicate predicate;
  private final Vector column;
  private final boolean isOfOneColumn;
  private final int[] dates;

  private final ColumnarBatch rows;
  private boolean isCoded;
  private long dictionaryVersion = -1;
  private byte[] answers;
  private byte answerForNull = UNKNOWN;

  /** The predicate is bound to the scan's columns, of which it tests those in {@code columns}. */
  public RowTest(BasePredicate predicate, Batch scanned, ColumnarBatch rows, int[] columns) {
    this.predicate = predicate;
    this.rows = rows;
    column = scanned.column(columns[0]);
    isOfOneColumn = columns.length == 1;
    boolean isDate = isOfOneColumn && rows.column(columns[0]).dataType() instanceof DateType;
    dates = new int[isDate ? DATE_SLOTS : 0];
    answers = new byte[dates.length];
  }

  /** Call when the scan has moved to another batch. */
  void startBatch() {
    Vector dictionary = isOfOneColumn ? column.dictionary() : null;
    isCoded = dictionary != null;
    if (dictionary != null && dictionaryVersion != column.dictionaryVersion()) {
      dictionaryVersion = column.dictionaryVersion();
      if (answers.length < dictionary.length()) {
        answers = new byte[dictionary.length()];
      }
      Arrays.fill(answers, 0, dictionary.length(), UNKNOWN);
    }
  }

  boolean passes(int row) {
    if (isOfOneColumn && column.isNull(row)) {
      answerForNull = answerForNull == UNKNOWN ? evaluate(row) : answerForNull;
      return answerForNull == TRUE;
    }
    int slot;
    if (isCoded) {
      slot = column.codes()[row];
    } else if (dates.length > 0) {
      int date = column.ints()[row];
      slot = date & (DATE_SLOTS - 1);
      if (dates[slot] != date) {
        dates[slot] = date;
        answers[slot] = UNKNOWN;
      }
    } else {
      return evaluate(row) == TRUE;
    }
    if (answers[slot] == UNKNOWN) {
      answers[slot] = evaluate(row);
    }
    return answers[slot] == TRUE;
  }

  private byte evaluate(int row) {
    return predicate.eval(rows.getRow(row)) ? TRUE : FALSE;
  }
}

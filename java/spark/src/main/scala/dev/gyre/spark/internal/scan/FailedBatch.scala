package dev.gyre.spark.internal.scan

import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/**
 * Carries an error of one of the query's own expressions past the loop over files, which would
 * blame it on the file, or even skip the file for it.
 */
private[internal] final class FailedBatch(val error: Throwable)
    extends ColumnarBatch(Array.empty[ColumnVector])

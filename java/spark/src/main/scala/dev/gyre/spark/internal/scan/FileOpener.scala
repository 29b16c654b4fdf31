package dev.gyre.spark.internal.scan

import dev.gyre.{PendingFile, VortexFile}

/**
 * Opens a task's files in turn, and each while the one before it is read.
 *
 * @param ahead
 *   false if the task may well stop early, as under a limit
 */
private[gyre] final class FileOpener[T <: AnyRef](files: Seq[T], ahead: Boolean)(
    open: T => VortexFile
) extends AutoCloseable {
  private val upcoming = files.iterator
  private var pending = Option.empty[(T, PendingFile)]
  private var closed = false

  /** Opens one of the files. They must be asked for in order, but some may be left out. */
  def apply(file: T): VortexFile = {
    val early = synchronized {
      val started = pending
      pending = None
      if (!started.exists(_._1 eq file)) upcoming.find(_ eq file)
      if (ahead && !closed && upcoming.hasNext) {
        val next = upcoming.next()
        pending = Some(next -> PendingFile.open(() => open(next)))
      }
      started
    }
    try early.filter(_._1 eq file).fold(open(file))(_._2.take())
    finally early.foreach(_._2.close())
  }

  override def close(): Unit = synchronized {
    closed = true
    pending.foreach(_._2.close())
  }
}

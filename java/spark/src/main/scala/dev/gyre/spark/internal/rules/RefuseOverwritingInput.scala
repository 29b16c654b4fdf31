package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.files.VortexFileFormat
import dev.gyre.spark.internal.shim.SparkInternals
import org.apache.spark.sql.SaveMode
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.datasources._

/**
 * An overwrite deletes its target first. Spark refuses an INSERT that reads it, but not a `save`.
 */
private[internal] object RefuseOverwritingInput extends (LogicalPlan => Unit) {
  override def apply(plan: LogicalPlan): Unit = plan.foreach {
    case insert: InsertIntoHadoopFsRelationCommand
        if insert.mode == SaveMode.Overwrite && !SparkInternals.overwritesDynamically(insert) =>
      val inputs = insert.query
        .collectWithSubqueries { case logical: LogicalRelation => logical.relation }
        .collect {
          case files: HadoopFsRelation if files.fileFormat.isInstanceOf[VortexFileFormat] =>
            files.location.rootPaths
        }
        .flatten
      // With static partitions, only their folders are deleted.
      val deletesAll = insert.staticPartitions.isEmpty
      val folders = inputs.flatMap { input =>
        if (deletesAll) Iterator.iterate(input)(_.getParent).takeWhile(_ != null).toList
        else List(input)
      }
      if (folders.contains(insert.outputPath))
        throw SparkInternals.cannotOverwriteInput(insert.outputPath)
    case _ =>
  }
}

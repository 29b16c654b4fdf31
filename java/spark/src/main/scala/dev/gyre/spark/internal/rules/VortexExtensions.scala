package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.shim.SparkLine
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions, SparkSessionExtensionsProvider}

/**
 * Gyre's planning rules, which touch only scans of Vortex files. Spark finds them as a service, and
 * the plugin names them for the launchers that do not look, so applying them twice is harmless.
 */
final class VortexExtensions extends SparkSessionExtensionsProvider {
  override def apply(extensions: SparkSessionExtensions): Unit =
    // Rules see every query, and those compiled for another line of Spark would break them all.
    if (SparkLine.matches()) {
      ToParquetCommand.addTo(extensions)
      VectorFunctions.addTo(extensions)
      extensions.injectCheckRule(_ => RefuseOverwritingInput)
      // This runs just before Spark pushes operators into V2 scans.
      extensions.injectPreCBORule { session =>
        addLateRules(session)
        ScanRelationsThroughV2
      }
      // With adaptive execution the first of these comes first, and it alone shows in EXPLAIN.
      for (rule <- Seq(PushIntoScans, ReadVariantPaths)) {
        extensions.injectQueryStagePrepRule(_ => rule)
        extensions.injectColumnar { _ =>
          new ColumnarRule {
            override def preColumnarTransitions: Rule[SparkPlan] = rule
          }
        }
      }
      CometRules.addTo(extensions)
    }

  /**
   * The session's extra optimisations are the only logical rules that run once scans are built.
   * Spark asks for its other rules before it reads them, for each query.
   */
  private def addLateRules(session: SparkSession): Unit = {
    val methods = session.experimental
    methods.synchronized {
      for (rule <- Seq(AdoptScans, OfferJoinKeys) if !methods.extraOptimizations.contains(rule))
        methods.extraOptimizations :+= rule
    }
  }
}

package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.settings.VortexOptions
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/** Makes the rest of planning cheap for the Iceberg scans that [[PushIntoScans]] will take over. */
private[internal] object AdoptScans extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan =
    ScanAdapter.Installed.filter(_ => VortexOptions.isPlanning(conf)).fold(plan) { adapter =>
      plan.transformUp {
        case relation: DataSourceV2ScanRelation if relation.ordering.forall(_.isEmpty) =>
          adapter.adopt(relation.scan).fold(relation)(scan => relation.copy(scan = scan))
      }
    }
}

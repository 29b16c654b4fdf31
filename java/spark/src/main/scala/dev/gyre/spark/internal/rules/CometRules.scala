package dev.gyre.spark.internal.rules

import java.util.concurrent.atomic.AtomicBoolean
import java.util.{Properties, ServiceLoader}

import scala.collection.mutable

import dev.gyre.spark.internal.shim.Converters._
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.slf4j.LoggerFactory

/** The service through which the rules reach the Comet module, which depends on this one. */
private[gyre] trait CometFeed {

  /** Whether the settings let Comet run operators. */
  def isOn(conf: SQLConf): Boolean

  /** Whether `node` should compute `partial`, whose `keys` are given in terms of its columns. */
  def prefersScan(
      plan: SparkPlan,
      partial: BaseAggregateExec,
      keys: Seq[Expression],
      node: BatchScanExec
  ): Boolean

  /** Turns the scans that Comet can read into inputs for it, before Comet's own rules run. */
  def offerScans(plan: SparkPlan): SparkPlan

  /** Gives Spark back the scans that no operator of Comet's reads, after those rules. */
  def takeBackUnused(plan: SparkPlan): SparkPlan
}

/** Fits Gyre's planning to Apache DataFusion Comet's. It names no class of Comet's. */
private[gyre] object CometRules {

  /** Gyre builds on internal classes of Comet, which may change in any release. */
  val Version = "1.2.0"

  private val CometPackage = "org.apache.comet."
  private val hasWarned = new AtomicBoolean

  /** Lazy, so that it is loaded only once a session has Comet's rules. */
  private lazy val feed: Either[String, CometFeed] = find(getClass.getClassLoader)

  /** Returns the feed for the Comet that a loader sees, or the reason why there is none. */
  def find(loader: ClassLoader): Either[String, CometFeed] = versionIn(loader) match {
    case None => Left("Gyre's class loader cannot see Comet. Put both jars in the same place")
    case Some(Version) =>
      val found = ServiceLoader.load(classOf[CometFeed], loader).asScala.headOption
      found.toRight("only Gyre's jar for Spark 4.1 feeds Comet")
    case Some(other) => Left(s"this is Comet $other, and Gyre feeds only Comet $Version")
  }

  private def versionIn(loader: ClassLoader): Option[String] =
    Option(loader.getResourceAsStream("comet-git-info.properties")).map { stream =>
      val build = new Properties
      try build.load(stream)
      finally stream.close()
      build.getProperty("git.build.version")
    }

  private def hasComet(session: SparkSession) =
    session.sessionState.columnarRules.exists(_.getClass.getName.startsWith(CometPackage))

  /** The feed, if Comet runs the operators of this session's queries. */
  def activeIn(session: SparkSession): Option[CometFeed] =
    if (!hasComet(session)) None
    else {
      for (reason <- feed.left.toOption if !hasWarned.getAndSet(true))
        LoggerFactory
          .getLogger(getClass)
          .warn(s"Operators above Vortex scans run in Spark, not in Comet: $reason.")
      feed.toOption.filter(_.isOn(session.sessionState.conf))
    }

  /** Call this last, once all rules that push work into scans are added. */
  def addTo(extensions: SparkSessionExtensions): Unit = {
    extensions.injectQueryStagePrepRule(new OfferScans(_))
    extensions.injectColumnar { session =>
      new ColumnarRule {
        override def preColumnarTransitions: Rule[SparkPlan] = new OfferScans(session)
        override def postColumnarTransitions: Rule[SparkPlan] = new TakeBackUnused(session)
      }
    }
    Seq("queryStagePrepRuleBuilders", "columnarRuleBuilders").foreach(goBeforeComet(extensions, _))
  }

  /**
   * Spark runs rules in the order of their adding, which depends on the launcher, and has no call
   * that changes it. Comet converts only the operators above the scans that it has been offered.
   */
  private def goBeforeComet(extensions: SparkSessionExtensions, list: String): Unit =
    for (field <- classOf[SparkSessionExtensions].getDeclaredFields if field.getName == list) {
      field.setAccessible(true)
      val builders = field.get(extensions).asInstanceOf[mutable.Buffer[AnyRef]]
      def isFrom(prefix: String)(builder: AnyRef) = builder.getClass.getName.startsWith(prefix)
      val (before, fromComet) = builders.toList.span(!isFrom(CometPackage)(_))
      val (own, others) = fromComet.partition(isFrom("dev.gyre."))
      builders.clear()
      builders ++= before ++ own ++ others
    }

  private final class OfferScans(session: SparkSession) extends Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan =
      if (!plan.exists(GyreScan.unapply(_).isDefined)) plan
      else activeIn(session).fold(plan)(_.offerScans(plan))
  }

  private final class TakeBackUnused(session: SparkSession) extends Rule[SparkPlan] {
    override def apply(plan: SparkPlan): SparkPlan =
      if (hasComet(session)) feed.fold(_ => plan, _.takeBackUnused(plan)) else plan
  }
}

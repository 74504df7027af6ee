package dev.warpfold.spark.join

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildSide}
import org.apache.spark.sql.catalyst.plans.{FullOuter, InnerLike, JoinType, LeftExistence}
import org.apache.spark.sql.catalyst.plans.physical.{Distribution, Partitioning}
import org.apache.spark.sql.execution.{ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.QueryStageExec
import org.apache.spark.sql.execution.joins.{BaseJoinExec, BroadcastHashJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

import dev.warpfold.spark.Settings
import dev.warpfold.spark.data.{Batch, Layout}
import dev.warpfold.spark.exec.{BackendExec, BatchSizes, ChildBatches, SparkOperator}
import dev.warpfold.spark.runtime.OperatorTask

/**
 * A hash join, in place of any of Spark's three joins by keys.
 *
 * @param broadcast
 *   the side that Spark broadcasts. Without one, it builds on the side that seems smaller
 * @param flags
 *   the last arguments of Spark's operator, whose number differs between releases
 * @param isLimited
 *   whether the query may want only the first rows
 */
final case class WarpfoldJoinExec(
    leftKeys: Seq[Expression],
    rightKeys: Seq[Expression],
    joinType: JoinType,
    condition: Option[Expression],
    broadcast: Option[BuildSide],
    flags: Seq[Boolean],
    isLimited: Boolean,
    left: SparkPlan,
    right: SparkPlan)
    extends BaseJoinExec
    with BackendExec {

  private def asSpark(sides: Seq[SparkPlan]): SparkPlan = broadcast match {
    case None =>
      SortMergeJoinExec(
        leftKeys,
        rightKeys,
        joinType,
        condition,
        sides.head,
        sides.last,
        flags.head)
    case Some(built) =>
      val arguments =
        Seq[AnyRef](leftKeys, rightKeys, joinType, built, condition) ++ sides ++ flags.map(
          Boolean.box)
      val constructor = classOf[BroadcastHashJoinExec].getConstructors.head
      constructor.newInstance(arguments: _*).asInstanceOf[SparkPlan]
  }

  @transient private lazy val original = asSpark(children)

  /** The place among its children of the one that is broadcast. */
  def broadcastSide: Option[Int] = broadcast.map(side => if (side == BuildLeft) 0 else 1)

  def isNullAware: Boolean = broadcast.nonEmpty && flags.head

  /** Whether the rows of the side that is not broadcast keep their order. */
  def keepsOrder: Boolean = broadcast.nonEmpty && (joinType match {
    case _: InnerLike | LeftExistence(_) => true
    case _ => condition.isEmpty
  })

  override def output: Seq[Attribute] = original.output
  override def producedAttributes: AttributeSet = outputSet -- inputSet
  override def outputPartitioning: Partitioning = original.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = if (keepsOrder) original.outputOrdering else Nil
  override def requiredChildDistribution: Seq[Distribution] = original.requiredChildDistribution

  override def stringArgs: Iterator[Any] = {
    val way = broadcast.fold("shuffled")(side => s"broadcast $side")
    val isSkewed = flags.drop(broadcast.size).contains(true)
    Iterator(leftKeys, rightKeys, joinType, if (isSkewed) s"$way, skew=true" else way, condition)
  }

  override lazy val metrics: Map[String, SQLMetric] = OperatorTask.metricsOfSpilling(sparkContext) +
    ("tablesBuilt" -> SQLMetrics.createMetric(sparkContext, "broadcast tables built"))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = forSpark(joined(output))

  override def executeOnly(wanted: Seq[Int]): Option[RDD[Batch]] =
    Some(executeQuery(joined(wanted.map(output))))

  private def joined(wanted: Seq[Attribute]): RDD[Batch] = {
    val (own, batchRows, readsAhead) = (metrics, new Settings(conf).batchRows, !isLimited)
    val join = NativeJoin.of(this, broadcastSide.getOrElse(smallerSide), wanted, conf)
    def batches(child: SparkPlan) =
      new ChildBatches(child, child.output.indices, BatchSizes(batchRows, isLimited, 0)).anywhere
    if (broadcast.isEmpty) {
      val inSpark = SparkOperator.ofSeveral(this, children.map(_.output)) { sides =>
        val sorted = sides.zip(Seq(leftKeys, rightKeys)).map { case (side, keys) =>
          SortExec(keys.map(SortOrder(_, Ascending)), global = false, side)
        }
        ProjectExec(wanted, asSpark(sorted))
      }
      val givesBuiltRows = NativeJoin.givesAlone(joinType, join.builtSide)
      val leadingSide = Seq(0, 1).find(side => !NativeJoin.givesAlone(joinType, 1 - side))
      new PairedRDD(
        children.toList.map(batches),
        inputs => {
          val task = new OperatorTask(own, batchRows)
          task.giving(
            new ShuffledJoinTask(join, inputs, leadingSide, givesBuiltRows, inSpark, task).run())
        }
      )
    } else {
      val (relation, probed) =
        (children(join.builtSide).executeBroadcast[Any](), children(join.probedSide))
      val inSpark = SparkOperator(this, probed.output) { rows =>
        ProjectExec(wanted, asSpark(children.updated(join.probedSide, rows)))
      }
      batches(probed).mapPartitions { input =>
        val task = new OperatorTask(own, batchRows)
        task.giving(
          new BroadcastJoinTask(join, relation, inSpark, task).run(task.taking(input), readsAhead))
      }
    }
  }

  /** By the sizes of the stages that have run, and otherwise by Spark's estimates. */
  private def smallerSide: Int = {
    def size(plan: SparkPlan): BigInt = plan match {
      case stage: QueryStageExec if stage.isMaterialized => stage.getRuntimeStatistics.sizeInBytes
      case _ if plan.children.isEmpty =>
        plan.logicalLink.fold(BigInt(Long.MaxValue))(_.stats.sizeInBytes)
      case _ => plan.children.map(size).max
    }
    val smaller = if (size(left) < size(right)) 0 else 1
    val probed = children(1 - smaller).output ++ Seq(leftKeys, rightKeys)(1 - smaller)
    // It would have to read the other side twice.
    val isAwkward = NativeJoin.givesAlone(joinType, smaller) && joinType != FullOuter &&
      probed.exists(value => Layout.of(value.dataType).width == 0)
    if (isAwkward) 1 - smaller else smaller
  }

  override protected def withNewChildrenInternal(
      newLeft: SparkPlan,
      newRight: SparkPlan): SparkPlan =
    copy(left = newLeft, right = newRight)
}

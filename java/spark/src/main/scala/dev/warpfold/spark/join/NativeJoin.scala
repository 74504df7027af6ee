package dev.warpfold.spark.join

import java.time.ZoneId

import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.steps.{Nodes, Steps}
import dev.warpfold.spark.steps.Nodes._

/**
 * A join in the library's terms. Its columns are the left side's staged ones, then the right's, and
 * then whether a row has a match.
 *
 * @param wanted
 *   the places among those of the columns that it gives
 */
final private[join] case class NativeJoin(
    sides: Seq[JoinSide],
    builtSide: Int,
    kind: Node,
    condition: Option[Node],
    select: Seq[Node],
    wanted: Seq[Int],
    types: Seq[DataType],
    zone: ZoneId) {
  def probedSide: Int = 1 - builtSide

  /** The place of a side's first column. */
  def firstOf(side: Int): Int = side * sides.head.staged.size

  def pushed(side: Int): Node = Nodes.batches(sides(side).types, firstOf(side))

  /** What follows the source of the left side. */
  def steps(right: Node): Seq[Node] = {
    val keys = sides.head.keyPlaces.zip(sides.last.keyPlaces).map { case (left, other) =>
      node("on", column(left), column(firstOf(1) + other))
    }
    val built = if (builtSide == 0) "left" else "right"
    val parts = Seq[Any](kind, node("query", null, right), built, false, condition.orNull)
    node("join", parts ++ keys: _*) +: select
  }
}

private[join] object NativeJoin {
  def nameOf(joinType: JoinType): String = joinType match {
    case _: InnerLike => "inner"
    case LeftOuter => "left"
    case RightOuter => "right"
    case FullOuter => "full"
    case LeftSemi => "semi"
    case LeftAnti => "anti"
    case _: ExistenceJoin => "exists"
    case _ => throw Refusal(s"a join of the type $joinType is not supported")
  }

  /** Whether rows of this side are given by themselves, for having a match or for having none. */
  def givesAlone(joinType: JoinType, side: Int): Boolean = joinType match {
    case _: InnerLike => false
    case FullOuter => true
    case RightOuter => side == 1
    case _ => side == 0
  }

  def of(
      join: WarpfoldJoinExec,
      builtSide: Int,
      output: Seq[Attribute],
      conf: SQLConf): NativeJoin = {
    val sides =
      Seq(join.leftKeys, join.rightKeys).zip(join.children).toList.map { case (keys, child) =>
        new JoinSide(child.output.toList, keys.map(Steps.answered).toList)
      }
    val staged = sides.flatMap(_.staged)
    val (kind, columns) = join.joinType match {
      case ExistenceJoin(exists) => (node("exists", Nodes.nameOf(staged.size)), staged :+ exists)
      case _ if join.isNullAware => (node("null_aware_anti"), staged)
      case other => (node(nameOf(other)), staged)
    }
    val (steps, wanted) =
      (new Steps(conf), output.toList.map(of => columns.indexWhere(_.exprId == of.exprId)))
    def translated(condition: Expression) = steps.value(Steps.answered(condition), columns)
    val select = steps.project(Nil, columns, wanted, None).toList
    val types = output.map(_.dataType).toList
    NativeJoin(
      sides,
      builtSide,
      kind,
      join.condition.map(translated),
      select,
      wanted,
      types,
      steps.zone)
  }
}

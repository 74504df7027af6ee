package dev.warpfold.spark.steps

import java.time.ZoneId
import java.util.IdentityHashMap

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.execution.{ScalarSubquery => Subquery}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

import dev.warpfold.spark.data.Identity
import dev.warpfold.spark.plan.{Errors, Refusal}
import dev.warpfold.spark.steps.Nodes._

/**
 * The steps of a native plan for Spark's filters and projections. A native plan computes only what
 * is read, so each value that Spark may compute besides, and that can fail, is added to a check.
 */
final class Steps(conf: SQLConf) {
  import Steps._

  val zone: ZoneId = DateTimeUtils.getZoneId(conf.sessionLocalTimeZone)

  /** Why the expression cannot be in a native plan, if it cannot. */
  def objection(expression: Expression): Option[String] =
    try {
      new Translation(expression.references.toSeq, zone)(expression)
      None
    } catch { case Refusal(reason) => Some(reason) }

  def value(expression: Expression, input: Seq[Attribute]): Node =
    new Translation(input, zone)(expression)

  def filter(condition: Expression, input: Seq[Attribute]): Node = {
    val translation = new Translation(input, zone)
    // Spark may put off a test for null, or not. So it guards nothing, and raises in its place.
    val inPlace = conjuncts(condition).flatMap {
      case test: IsNotNull => check(Seq(test).filter(Errors.mayRaise).map(translation(_)))
      case other => Some(translation(other))
    }
    val putOff = conjuncts(condition).filter(_.isInstanceOf[IsNotNull]).map(translation(_))
    val checked = check(shared(Seq(condition)).map(translation(_)))
    val all = both(checked.toList ++ inPlace ++ putOff)
    // The scan takes its hints from plain comparisons alone.
    node("filter", if (conf.parquetFilterPushDown) all else call("coalesce", all))
  }

  /**
   * Gives the wanted columns of the last projection as the backend's operators take them, and then
   * perhaps one more.
   *
   * @param top
   *   keeps only this many rows, the first in this order
   */
  def project(
      projections: Seq[Seq[NamedExpression]],
      input: Seq[Attribute],
      wanted: Seq[Int],
      top: Option[(Int, Seq[SortOrder])]): Seq[Node] = {
    var (columns, owed) = (input, Option.empty[Node])
    val selects = projections.zipWithIndex.map { case (values, index) =>
      val translation = new Translation(columns, zone)
      val isRead =
        if (index == projections.size - 1 && top.isEmpty) wanted.toSet else Set.empty[Int]
      val unread = values.indices.filterNot(isRead).map(values).filter(Errors.mayRaise)
      val checked = check(owed.toList ++ (shared(values) ++ unread).map(translation(_)))
      columns = values.map(_.toAttribute)
      owed = checked.map(_ => column(values.size))
      select(orConstant(values.map(translation(_)) ++ checked))
    }
    val results = wanted.map { place =>
      columns(place).dataType match {
        case DateType => call("unix_date", column(place))
        case TimestampType | TimestampNTZType => call("unix_micros", column(place))
        case _ => column(place)
      }
    }
    val first = top.toList.flatMap { case (limit, order) =>
      val keys = order.map { by =>
        val key = new Translation(columns, zone)(by.child)
        node("ordered", by.direction == Descending, by.nullOrdering == NullsFirst, key)
      }
      owed.map(node("filter", _)).toList :+ node("order_by", keys: _*) :+ node("limit", limit)
    }
    selects ++ first :+ select(orConstant(results ++ owed))
  }

  /** What Spark may compute once for each row, whatever guards each of its uses. */
  private def shared(values: Seq[Expression]): Seq[Expression] = {
    // A conditional names a child more than once, which would double the work at each level.
    val known = new IdentityHashMap[Expression, Seq[Expression]]
    def computed(value: Expression): Seq[Expression] = Option(known.get(value)).getOrElse {
      known.put(value, if (Errors.mayRaise(value)) value +: computedFor(value) else Nil)
      known.get(value)
    }
    def computedFor(value: Expression) = value match {
      case conditional: ConditionalExpression =>
        val inEachBranch = conditional.branchGroups.filter(_.size > 1).flatMap { branches =>
          val each = branches.map(computed)
          each.head.filter(one => each.tail.forall(_.exists(_.semanticEquals(one))))
        }
        conditional.alwaysEvaluatedInputs.flatMap(computed) ++ Identity.distinct(inEachBranch)
      case _ => value.children.flatMap(computed)
    }
    val fallible = if (conf.subexpressionEliminationEnabled) values.flatMap(computed) else Nil
    val uses = fallible.groupBy(_.canonicalized)
    Identity.distinct(fallible.filter(value => uses(value.canonicalized).size > 1))
  }
}

object Steps {

  /** The one seed of the library's hashes. */
  val HashSeed = 42

  /** With a literal for each subquery, all of which have run. */
  def answered(expression: Expression): Expression = expression.transform {
    case subquery: Subquery => Literal(subquery.eval(), subquery.dataType)
  }

  def conjuncts(condition: Expression): Seq[Expression] = condition match {
    case and: And => and.children.flatMap(conjuncts)
    case other => Seq(other)
  }

  /** True, with the errors of all these. */
  private def check(values: Seq[Node]): Option[Node] =
    if (values.isEmpty) None
    else Some(call("is_not_null", call("struct", values.map(node("alias", "value", _)): _*)))

  private def both(conditions: Seq[Node]): Node = conditions.splitAt(conditions.size / 2) match {
    case (Seq(), Seq(only)) => only
    case (left, right) => call("and", both(left), both(right))
  }

  /** A table needs a column to have rows. */
  def orConstant(values: Seq[Node]): Seq[Node] =
    if (values.isEmpty) Seq(literal(true, BooleanType)) else values
}

package dev.warpfold.spark.aggregate

import org.apache.spark.sql.catalyst.expressions.aggregate.Mode
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.types._

import dev.warpfold.spark.data._
import dev.warpfold.spark.plan.Refusal
import dev.warpfold.spark.shim.Quirks

/** `mode`. A tie goes to the least value, unless the query asks for the greatest. */
private[aggregate] object Modes {
  def lower(mode: Mode, merges: Boolean): Lowering = {
    val of = mode.dataType
    val isFloat = of == FloatType || of == DoubleType
    if (of == BinaryType || !Layout.isFlat(of) || isFloat && !Quirks.normalisesModes) {
      throw Refusal.ofInput(mode)
    }
    // Spark 4 says whether it reverses the order in which the greatest would win.
    val sign = if (mode.productIterator.contains(Some(false))) 1 else -1
    new Histograms(of).lower(merges, Collections.normalise)(evaluate(_, sign))
  }

  private def evaluate(histograms: HostColumn, sign: Int): HostColumn = {
    val Array(values, counts) = histograms.children(0).children: @unchecked
    val (row, order) =
      (new BatchRow(Array(values)), TypeUtils.getInterpretedOrdering(values.dataType))
    def valueAt(index: Int) = {
      row.moveTo(index)
      row.get(0, values.dataType)
    }
    def beats(index: Int, best: Int) = counts.getLong(index) - counts.getLong(best) match {
      case 0 => sign * order.compare(valueAt(index), valueAt(best)) > 0
      case more => more > 0
    }
    values.gather(Array.tabulate(histograms.rows) { group =>
      var best = -1
      Loop(histograms.lengthAt(group)) { i =>
        val index = histograms.offsets(group) + i
        if (!values.isNullAt(index) && (best < 0 || beats(index, best))) best = index
      }
      best
    })
  }
}

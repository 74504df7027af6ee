package dev.warpfold.spark.data

/** Copies chosen rows of a column into arrays of their own. */
object Gather {

  /** The `count` rows that `order` names from `start` on. */
  def apply(from: HostColumn, order: Array[Int], start: Int, count: Int): HostColumn = {
    val validity =
      if (from.hasNull) Validity.where(count)(i => !from.isNullAt(order(start + i))) else null
    val offsets = if (from.layout.hasOffsets) offsetsOf(from, order, start, count) else null
    val children = from.layout match {
      case Layout.Lists =>
        val elements = new Array[Int](offsets(count))
        Loop(count) { i =>
          val (row, at) = (order(start + i), offsets(i))
          Loop(from.lengthAt(row))(j => elements(at + j) = from.offsets(row) + j)
        }
        Array(apply(from.children(0), elements, 0, elements.length))
      case _ => from.children.map(apply(_, order, start, count))
    }
    val values = from.layout.newValues(if (from.layout == Layout.Strings) offsets(count) else count)
    from.layout match {
      case Layout.Strings =>
        Loop(count) { i =>
          val row = order(start + i)
          System.arraycopy(from.bytes, from.offsets(row), values, offsets(i), from.lengthAt(row))
        }
      case Layout.Wide =>
        val halves = values.asInstanceOf[Array[Long]]
        Loop(count)(i => System.arraycopy(from.longs, 2 * order(start + i), halves, 2 * i, 2))
      case Layout.Lists | Layout.Structs =>
      case _ => pickAny(from.values, order, start, values)
    }
    new HostColumn(from.dataType, count, values, offsets, validity, children)
  }

  private def offsetsOf(from: HostColumn, order: Array[Int], start: Int, count: Int) = {
    val offsets = new Array[Int](count + 1)
    Loop(count)(i => offsets(i + 1) = offsets(i) + from.lengthAt(order(start + i)))
    offsets
  }

  private def pickAny(from: AnyRef, order: Array[Int], start: Int, to: AnyRef): Unit =
    (from, to) match {
      case (from: Array[Long], to: Array[Long]) => pick(from, order, start, to)
      case (from: Array[Double], to: Array[Double]) => pick(from, order, start, to)
      case (from: Array[Int], to: Array[Int]) => pick(from, order, start, to)
      case (from: Array[Float], to: Array[Float]) => pick(from, order, start, to)
      case (from: Array[Short], to: Array[Short]) => pick(from, order, start, to)
      case _ => pick(from.asInstanceOf[Array[Byte]], order, start, to.asInstanceOf[Array[Byte]])
    }

  def pick[@specialized T](from: Array[T], order: Array[Int], start: Int, to: Array[T]): Unit = {
    var i = 0
    while (i < to.length) {
      to(i) = from(order(start + i))
      i += 1
    }
  }
}

package dev.warpfold.spark

import scala.util.Random

/** Makes queries of two or three operators, one over another, each of which has one answer. */
final class StackedQueries(random: Random) {
  import StackedQueries._

  private var names = 0

  def next(): String = Iterator.iterate(source)(stack).drop(2 + random.nextInt(2)).next().sql

  private def any[T](items: T*): T = items(random.nextInt(items.size))
  private def some[T](most: Int)(make: => T) = List.fill(1 + random.nextInt(most))(make).distinct
  private def oneIn(times: Int) = random.nextInt(times) == 0

  private def fresh(): String = {
    names += 1
    s"c$names"
  }

  private def select(values: Seq[Value], rest: String, unique: Seq[Value] = Nil): Relation = {
    val named = values.map(value => Value(fresh(), value.kind))
    val list = values.zip(named).map { case (value, name) => s"$value AS $name" }.mkString(", ")
    Relation(s"SELECT $list FROM $rest", named, unique.map(key => named(values.indexOf(key))))
  }

  private def source: Relation = {
    val (id, few) = (Value("id", Whole), Value("k", Small))
    val others = some(6)(any(Columns: _*)) ++ Seq(Value("word", Text), Value("d7", Fraction))
    select((id +: few +: others).distinct, any("samples", "sample_rows"), Seq(id))
  }

  private def stack(input: Relation): Relation = {
    val from = new Over(input)
    import from._
    any[() => Relation](
      aggregate _,
      aggregate _,
      window _,
      window _,
      filter _,
      join _,
      subquery _,
      ratio _)()
  }

  final private class Over(input: Relation) {
    import input.{columns, unique}

    private def of(kinds: Kind*): Value =
      columns.filter(column => kinds.contains(column.kind)) match {
        case Seq() => Value(s"pmod(hash(${of(Exact: _*)}), 5)", Small)
        case found => any(found: _*)
      }

    private def exact = of(Exact: _*)
    private def number = of(Small, Whole, Fraction)

    /** With zeros among its values. */
    private def small = if (oneIn(3)) Value(s"pmod(hash($exact), 4)", Small) else of(Small)
    private def key = if (oneIn(2)) small else exact

    private def test: String =
      any(s"$small > 1", s"$exact IS NOT NULL", s"$number >= 0", s"hash($exact) % 3 <> 0")

    private def total: Value = {
      val (ordered, added) = (any(columns: _*), number)
      any(
        Value("count(*)", Whole),
        Value(s"count($ordered)", Whole),
        Value(s"sum($added)", if (added.kind == Fraction) Fraction else Whole),
        Value(s"${any("min", "max")}($ordered)", ordered.kind),
        Value(s"${any("min", "max")}(string($exact))", Text),
        Value(s"avg($added)", if (added.kind == Fraction) Fraction else Inexact),
        Value(s"${any("sum", "avg")}(abs(double(${of(Whole, Inexact)})))", Inexact),
        Value(s"stddev($small)", Inexact)
      )
    }

    private def grouped: Value = {
      val plain = total
      any(
        plain,
        plain,
        Value(s"$plain FILTER (WHERE $test)", plain.kind),
        Value(s"count(DISTINCT $exact)", Whole),
        Value(s"round(sum($number) / count(*), ${any(-1, 0, 2)})", Inexact),
        Value(s"median($number)", Inexact),
        Value(s"size(collect_set($exact))", Whole)
      )
    }

    def aggregate(): Relation = {
      val keys = if (oneIn(8)) Nil else some(2)(key)
      val by = if (keys.isEmpty) "" else keys.mkString("GROUP BY ", ", ", "")
      val rows = Value("count(*)", Whole)
      if (keys.nonEmpty && oneIn(4)) {
        val divisor = s"sum($small)"
        val share = Value(s"round(sum($number) / $divisor, 2)", Inexact)
        select(keys :+ rows :+ share, s"$input $by HAVING $divisor <> 0", keys)
      } else {
        val having = if (oneIn(4)) s"HAVING count($exact) > ${any(0, 1)}" else ""
        val beside =
          if (keys.nonEmpty && oneIn(4))
            Seq(Value(s"count(*) OVER (PARTITION BY ${keys.head})", Whole))
          else Nil
        select((keys ++ some(3)(grouped) ++ beside :+ rows).distinct, s"$input $by $having", keys)
      }
    }

    def window(): Relation = {
      def call = {
        val over = s"OVER (${if (oneIn(6)) "" else s"PARTITION BY $key"}"
        val order = s"ORDER BY $exact ${any("", "DESC", "NULLS LAST")}"
        val (folded, moved) = (total, any(columns: _*))
        val strict = s"$over $order, ${unique.mkString(", ")}"
        val amongPeers = Seq(
          Value(s"$folded $over)", folded.kind),
          Value(s"$folded $over $order)", folded.kind),
          Value(s"${any("rank", "dense_rank")}() $over $order)", Whole))
        val amongRows = Seq(
          Value(s"$folded $strict ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)", folded.kind),
          Value(s"lag($moved) $strict)", moved.kind),
          Value(s"row_number() $strict)", Small)
        )
        any(amongPeers ++ amongRows.filter(_ => unique.nonEmpty): _*)
      }
      select(columns ++ some(2)(call), s"$input", unique)
    }

    def filter(): Relation =
      if (unique.isEmpty || oneIn(2)) select(columns, s"$input WHERE $test", unique)
      else
        select(
          columns,
          s"(SELECT * FROM $input ORDER BY ${unique.mkString(", ")} LIMIT 200)",
          unique)

    /** The other side has a row for each key, so no row is repeated. */
    def join(): Relation = {
      val other = select(
        Seq(Value("k", Small), any(Value("max(word)", Text), Value("round(avg(d7), 1)", Fraction))),
        s"samples ${any("", "WHERE k > 1")} GROUP BY k")
      val kind = any("", "LEFT", "LEFT SEMI", "LEFT ANTI")
      val kept = columns ++ other.columns.filter(_ => kind.length <= "LEFT".length)
      val hint = any("", "", "/*+ MERGE(o) */", "/*+ SHUFFLE_HASH(o) */")
      val both =
        s"(SELECT $hint * FROM $input $kind JOIN $other o ON $small = o.${other.columns.head})"
      select(kept, both, unique)
    }

    def subquery(): Relation = {
      val few = "SELECT k FROM samples GROUP BY k HAVING max(word) > 'a' AND k < 4"
      val scalar = any(
        Value("(SELECT max(n) FROM (SELECT count(*) n, min(text) FROM samples GROUP BY k))", Whole),
        Value(s"(SELECT sum(d7) FROM samples s WHERE s.k = $small)", Fraction)
      )
      if (oneIn(2)) select(columns :+ scalar, s"$input", unique)
      else {
        val test = any(s"$small IN ($few)", s"EXISTS (SELECT * FROM ($few) f WHERE f.k = $small)")
        select(columns, s"$input WHERE $test", unique)
      }
    }

    /** The join drops each row that divides by zero. */
    def ratio(): Relation = {
      val divisor = small
      val shares = select(
        columns :+ Value(s"$divisor + 0", Small) :+ Value(s"round($number / $divisor, 2)", Inexact),
        s"$input",
        unique)
      val on = s"${shares.columns(columns.size)} = n.id"
      select(
        shares.columns,
        s"(SELECT /*+ BROADCAST(n) */ * FROM $shares JOIN range(1, 99) n ON $on)",
        shares.unique)
    }
  }
}

private object StackedQueries {
  sealed trait Kind
  case object Small extends Kind
  case object Whole extends Kind
  case object Fraction extends Kind
  case object Text extends Kind

  /** A double whose last bits are open, so it decides no key, order or test. */
  case object Inexact extends Kind

  private val Exact = Seq(Small, Whole, Fraction, Text)

  final case class Value(sql: String, kind: Kind) {
    override def toString: String = sql
  }

  /** No two rows are equal in all of `unique`, if that has any columns. */
  final case class Relation(sql: String, columns: Seq[Value], unique: Seq[Value]) {
    override def toString: String = s"($sql)"
  }

  private val Columns = Seq("many", "i8", "i16", "i32").map(Value(_, Whole)) ++
    Seq(Value("d15", Fraction), Value("text", Text), Value("day", Text), Value("f64", Inexact))
}

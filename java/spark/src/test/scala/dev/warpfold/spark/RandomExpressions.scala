package dev.warpfold.spark

import scala.util.Random

import dev.warpfold.spark.Samples._

/** SQL over the columns of [[Samples]], nested to some depth. */
final class RandomExpressions(random: Random) {
  private def pick[T](items: Seq[T]): T = items(random.nextInt(items.size))

  /** In a form, a `%` and a letter stand for an expression of that kind. */
  private def make(leaves: Seq[String], forms: String*)(depth: Int): String =
    if (depth <= 0 || random.nextInt(6) == 0) pick(leaves)
    else {
      val kinds = Map[Char, Int => String](
        'i' -> integer,
        'e' -> exact,
        'n' -> number,
        'b' -> test,
        's' -> text,
        'd' -> date)
      val filled = "%[a-z]".r.replaceAllIn(pick(forms), hole => kinds(hole.matched.last)(depth - 1))
      s"($filled)"
    }

  def integer(depth: Int): String = make(
    Integers ++ Seq("k", "many", "3", "1000L"),
    "%i + %i",
    "%i - %i",
    "%i * k",
    "%i div 7",
    "pmod(%i, 9)",
    "%i % nullif(%i, 0)",
    "%i ^ %i",
    "abs(%i)",
    "try_cast(%n AS INT)",
    "length(%s)",
    "month(%d)",
    "hour(at + INTERVAL 90 MINUTES * k)",
    "minute(date_trunc('minute', at))",
    "datediff(%d, %d)",
    "if(%b, %i, %i)",
    "hash(%e)"
  )(depth)

  def exact(depth: Int): String = make(
    Decimals ++ Seq("k", "i16", "0.25", "-1.5"),
    "%e + %e",
    "%i - %e",
    "try_multiply(%e, %e)",
    "%e * d7",
    "try_divide(%e, d15)",
    "round(%e, 1)",
    "bround(%e, -1)",
    "floor(%e)",
    "try_cast(%e AS DECIMAL(12, 4))",
    "coalesce(%e, %i)",
    "greatest(%e, %e)",
    "CASE WHEN %b THEN %e END"
  )(depth)

  def number(depth: Int): String = make(
    Numbers,
    "%n + %n",
    "%n * f32",
    "%n / nullif(f64, 0)",
    "try_divide(%n, odd)",
    "sqrt(%n)",
    "-f32",
    "float(%e)",
    "double(%e)",
    "least(%n, %n)",
    "%e",
    "%i")(depth)

  def test(depth: Int): String = make(
    Seq("flag", "k > 2", "word IS NULL", "d7 < 0", "day > '1970-02-01'", "text >= 'M'", "odd > 5"),
    "%b AND %b",
    "%b OR %b",
    "NOT %b",
    "%n < %n",
    "%e >= %e",
    "%i <=> %i",
    "%i IN (1, 2, 3, NULL)",
    "%s < %s",
    "%s LIKE '_%_a'",
    "contains(%s, 'a')",
    "%d <= at",
    "%n IS NOT NULL"
  )(depth)

  def text(depth: Int): String = make(
    Seq("word", "text", "pair.s", "'tea'"),
    "concat(%s, %s)",
    "substring(%s, k - 2, 3)",
    "trim('at', %s)",
    "coalesce(%s, %s)",
    "if(%b, %s, %s)")(depth)

  def date(depth: Int): String =
    make(Seq("day", "date(at)"), "date_add(%d, i8)", "trunc(%d, 'month')", "least(%d, %d)")(depth)

  def any(depth: Int): String =
    pick(Seq[Int => String](integer, exact, number, test, text, date))(depth)
}

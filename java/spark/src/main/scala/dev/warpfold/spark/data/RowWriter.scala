package dev.warpfold.spark.data

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.expressions.codegen._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Generated code that evaluates Spark's expressions, and puts their values in a batch. */
abstract class RowWriter {
  def write(row: InternalRow): Unit

  /** Writes a batch's rows until the target is full, through a row that the loop can inline. */
  def writeUntilFull(row: BatchRow, start: Int, end: Int): Unit
}

object RowWriter {
  private val BatchClass = classOf[BatchBuilder].getName
  private val ColumnClass = classOf[ColumnBuilder].getName

  /** The expressions are bound and deterministic. */
  def generate(expressions: Seq[Expression], into: BatchBuilder): RowWriter = {
    val ctx = new CodegenContext
    val batch = ctx.addReferenceObj("batch", into, BatchClass)
    val values = ctx.generateExpressions(expressions, SQLConf.get.subexpressionEliminationEnabled)
    val puts = values.zip(expressions).zipWithIndex.map { case ((value, expression), index) =>
      val column = ctx.addReferenceObj("column", into.column(index), ColumnClass)
      s"${value.code}\n${putCode(column, "place", value, expression.dataType)}"
    }
    val body = ctx.splitExpressionsWithCurrentInputs(puts, "put", Seq("int" -> "place"))
    val source =
      s"""
        |public Object generate(Object[] references) {
        |  return new SpecificRowWriter(references);
        |}
        |
        |final class SpecificRowWriter extends ${classOf[RowWriter].getName} {
        |  private Object[] references;
        |  ${ctx.declareMutableStates()}
        |
        |  public SpecificRowWriter(Object[] references) {
        |    this.references = references;
        |    ${ctx.initMutableStates()}
        |    int partitionIndex = 0;
        |    ${ctx.initPartition()}
        |  }
        |
        |  public void write(InternalRow ${ctx.INPUT_ROW}) {
        |    ${ctx.subexprFunctionsCode}
        |    int place = $batch.startRow();
        |    $body
        |    $batch.endRow();
        |  }
        |
        |  public void writeUntilFull(${classOf[BatchRow].getName} row, int start, int end) {
        |    for (int index = start; index < end && !$batch.isFull(); index++) {
        |      row.moveTo(index);
        |      write(row);
        |    }
        |  }
        |
        |  ${ctx.declareAddedFunctions()}
        |}
        |""".stripMargin
    val code = new CodeAndComment(source, ctx.getPlaceHolderToComments())
    val (generated, _) = CodeGenerator.compile(CodeFormatter.stripOverlappingComments(code))
    generated.generate(ctx.references.toArray).asInstanceOf[RowWriter]
  }

  /** Java that puts an evaluated value in a [[ColumnBuilder]]. */
  def putCode(column: String, place: String, value: ExprCode, dataType: DataType): String = {
    val kind = dataType match {
      case _: DecimalType => "Decimal"
      case _: StringType => "UTF8String"
      case BinaryType => "Binary"
      case _: ArrayType => "Array"
      case _: StructType => "Struct"
      case primitive => CodeGenerator.primitiveTypeName(primitive)
    }
    s"if (${value.isNull}) $column.putNull($place); else $column.put$kind($place, ${value.value});"
  }
}

package dev.warpfold.spark

import java.nio.file.{Files, Path}

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.aggregate.First
import org.apache.xbean.asm9._
import org.junit.jupiter.api.{Tag, Test}
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.io.TempDir

import dev.warpfold.spark.SparkSuite._

/** Under a Spark that it does not fit, the plugin warns once and changes nothing. */
@Tag("long")
class OtherSparksTest {
  @Test
  def anUntestedSparkKeepsItsPlans(@TempDir folder: Path): Unit = {
    Files.writeString(folder.resolve("spark-version-info.properties"), "version=9.1.0\n")
    check(folder, "this is Spark 9.1.0")
  }

  @Test
  def aBuildThatLacksAMethodKeepsItsPlans(@TempDir folder: Path): Unit = {
    rebuild(classOf[First], folder)(new ClassVisitor(Opcodes.ASM9, _) {
      override def visitMethod(flags: Int, name: String, of: String, s: String, e: Array[String]) =
        if (name == "ignoreNulls") null else super.visitMethod(flags, name, of, s, e)
    })
    check(folder, "First.ignoreNulls")
  }

  @Test
  def aBuildThatWantsAnotherMethodKeepsItsPlans(@TempDir folder: Path): Unit = {
    val exchange = Class.forName("org.apache.spark.sql.execution.exchange.ShuffleExchangeLike")
    rebuild(exchange, folder)(new ClassVisitor(Opcodes.ASM9, _) {
      override def visitEnd(): Unit =
        visitMethod(Opcodes.ACC_PUBLIC | Opcodes.ACC_ABSTRACT, "vendorId", "()I", null, null)
    })
    check(folder, "WarpfoldExchangeExec.vendorId")
  }

  private def rebuild(original: Class[_], folder: Path)(change: ClassWriter => ClassVisitor) = {
    val writer = new ClassWriter(0)
    new ClassReader(original.getName).accept(change(writer), 0)
    val file = folder.resolve(original.getName.replace('.', '/') + ".class")
    Files.createDirectories(file.getParent)
    Files.write(file, writer.toByteArray)
  }

  private def check(folder: Path, cause: String): Unit = {
    val warnings =
      OtherSparks.run("unchanged", folder, 1).split('\n').filter(_.contains("warpfold is off"))
    assertEquals(List(true), warnings.map(_.contains(cause)).toList, warnings.mkString)
  }
}

object OtherSparks extends OwnSession {
  def unchanged(spark: SparkSession): Unit = for (session <- Seq(spark, spark.newSession())) {
    val run = new Run(session.sql("SELECT id % 2, round(avg(id), 1) FROM range(9) GROUP BY 1"))
    assertEquals(2, run.outcome.get.size)
    assertFalse(run.plan.toString.matches("(?s).*(Warpfold|KeptInSpark).*"), run.plan.toString)
  }
}

package dev.warpfold.spark

import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration._

import org.apache.spark.TaskContext
import org.junit.jupiter.api.Assertions._
import org.junit.jupiter.api.Test

import dev.warpfold.spark.runtime.GpuTurns

class GpuTurnsTest extends SparkSuite {
  @Test
  def aLargeGpuHasAShareForEachTask(): Unit =
    assertEquals(8L << 30, new GpuTurns(128L << 30, 16).share)

  @Test
  def tasksTakeTurnsOnASmallOne(): Unit = {
    val outcome = spark.sparkContext.parallelize(Seq(1), 1).map { _ =>
      val (turns, task) = (new GpuTurns(7L << 29, 16), TaskContext.get())
      val first = List.fill(3)(turns.take(task))
      val fourth = Future(turns.take(task))
      Thread.sleep(200)
      val waited = !fourth.isCompleted
      turns.giveBack()
      (turns.share, first :+ waited :+ Await.result(fourth, 1.minute))
    }
    assertEquals((1L << 30, List.fill(5)(true)), outcome.first())
  }
}

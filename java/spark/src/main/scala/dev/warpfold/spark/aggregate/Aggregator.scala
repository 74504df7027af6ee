package dev.warpfold.spark.aggregate

import dev.warpfold.spark.data.Batch
import dev.warpfold.spark.exec.Input
import dev.warpfold.spark.runtime.OperatorTask

/**
 * Aggregates one task's batches, in one [[Round]] or for a partial stage in several. What cannot
 * fit the backend's memory even by spilling goes on in Spark's own aggregate.
 */
final private[aggregate] class Aggregator(
    steps: StageSteps,
    fallback: SparkAggregate,
    task: OperatorTask) {
  private var hasRows = false
  private var isPassingOn = false

  def run(batches: Iterator[Batch]): Iterator[Batch] = {
    val input = new Input(batches, task.batchRows)
    val groups = Iterator.continually(input).takeWhile(_.hasNext).flatMap { _ =>
      hasRows = true
      if (isPassingOn) input.flatMap(passOn) else round(input)
    }
    groups ++ {
      steps.raisePostponed()
      if (hasRows || steps.stage.keys.nonEmpty) Nil else Seq(steps.ofNoRows)
    }
  }

  private def round(input: Input): Iterator[Batch] = {
    val round = new Round(steps, task)
    val ending = round.take(input)
    val groups = task.timedEach(task.timed(round.drain(finishes = ending != Round.TooLarge)))
    if (ending == Round.TooLarge) {
      fallback.run(groups.flatMap(_.onHost(task.batchRows)), task.handedBack(input.onHost))
    } else {
      groups ++ {
        isPassingOn = round.wasNotWorthIt
        Nil
      }
    }
  }

  private def passOn(batch: Batch): Iterator[Batch] = {
    task.count("passedRows", batch.rows.toLong)
    task.timedEach(task.timed(steps.passOn(batch, task)))
  }
}

package dev.warpfold.spark.shim

import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec

final class Shim43 extends Shim42 {
  override def isPipelined(exchange: ShuffleExchangeExec): Boolean = exchange.pipelined
}

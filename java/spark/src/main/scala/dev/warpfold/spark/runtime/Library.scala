package dev.warpfold.spark.runtime

import java.nio.file.Path

import org.apache.spark.{SparkConf, SparkEnv, TaskContext}
import org.apache.spark.sql.warpfold.Internals
import org.slf4j.LoggerFactory

import dev.warpfold.{Backend, CudaFatalException, Warpfold}
import dev.warpfold.spark.Settings

/** The library in an executor. It starts with the first task, so a driver never loads it. */
object Library {
  private val log = LoggerFactory.getLogger(getClass)
  private val Sizes = Set("memoryLimit", "cpuMemoryLimit", "hostSpillLimit")

  private val MostCauses = 20
  private val GpuFailed = 20

  @volatile private var started: Option[Backend] = None

  def start(task: TaskContext): Backend = started.getOrElse(synchronized {
    started.getOrElse {
      val gpus = task.resources().get("gpu").toList.flatMap(_.addresses)
      val (decided, defaults) = properties(SparkEnv.get.conf, gpus, Internals.isExecutorProcess)
      for ((name, value) <- defaults if !isSet(name)) System.setProperty(s"warpfold.$name", value)
      // Spark knows nothing of such memory.
      if (!isSet("hostSpillLimit")) System.setProperty("warpfold.hostSpillLimit", "0")
      for ((name, value) <- decided) System.setProperty(s"warpfold.$name", value)
      val backend = Warpfold.backend()
      log.info("warpfold runs on {}", Warpfold.describe())
      started = Some(backend)
      backend
    }
  })

  /** Every later task would fail in this process, so Spark must start another in its place. */
  def exitIfFatal(error: Throwable): Unit = {
    val causes = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).take(MostCauses)
    if (Internals.isExecutorProcess && causes.exists(_.isInstanceOf[CudaFatalException])) {
      log.error("the executor stops, because its GPU has failed", error)
      // Shutting down waits for the tasks, this one among them.
      new Thread(() => System.exit(GpuFailed), "warpfold-exit").start()
    }
  }

  /**
   * The settings that Spark decides, and those that it only suggests. A local master has no
   * container, so there the library goes by the machine's memory.
   */
  def properties(
      conf: SparkConf,
      gpus: Seq[String],
      isExecutor: Boolean): (Map[String, String], Map[String, String]) = {
    val configured = conf.getAllWithPrefix(Settings.Prefix).toMap.collect {
      case (name, _) if Sizes(name) => name -> conf.getSizeAsBytes(Settings.Prefix + name).toString
      case (name, value) if !Settings.isOfPlugin(name) => name -> value
    }
    val assigned = gpus.take(1).map("device" -> _).toMap
    // Spark already runs a task on each core.
    val threads = "threads" -> conf.getDouble("spark.task.cpus", 1).ceil.toInt.toString
    val container = new Container(conf)
    val limit = "cpuMemoryLimit" -> container.nativeBytes.toString
    val mayTakeGpu = gpus.nonEmpty || configured.contains("device") || container.hasRoomForGpu
    val ofExecutor = Map(threads, limit) ++ Some("backend" -> "cpu").filterNot(_ => mayTakeGpu)
    (assigned ++ configured, if (isExecutor) ofExecutor else Map(threads))
  }

  /** One of Spark's local directories, unless the library's settings name another. */
  def spillDirectory(task: TaskContext): Option[Path] = {
    val directories = Internals.localDirectories
    val own = directories((task.taskAttemptId() % directories.length).toInt).toPath
    Some(own).filterNot(_ => isSet("spillDir"))
  }

  private def isSet(name: String): Boolean = {
    val variable = "WARPFOLD_" + name.replaceAll("([A-Z])", "_$1").map(_.toUpper)
    sys.props.get(s"warpfold.$name").orElse(sys.env.get(variable)).exists(_.nonEmpty)
  }
}

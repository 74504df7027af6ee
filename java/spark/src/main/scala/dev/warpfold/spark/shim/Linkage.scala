package dev.warpfold.spark.shim

import scala.collection.mutable

import org.apache.xbean.asm9._
import org.apache.xbean.asm9.Opcodes._

/**
 * Finds what the plugin needs and this build of Spark lacks. The JVM would say so only on reaching
 * that code, perhaps in a task, when it is too late to leave the plan alone. It reads class files,
 * and loads none.
 */
final class Linkage(loader: ClassLoader) {
  import Linkage._

  private val outlines = mutable.Map.empty[String, Option[Outline]]

  /** Of these classes, and of the plugin's others that they lead to. */
  def missing(roots: String*): Seq[String] = {
    val reached = mutable.LinkedHashSet(roots.map(_.replace('.', '/')): _*)
    val (waiting, found) = (mutable.Queue(reached.toList: _*), mutable.SortedSet.empty[String])
    while (waiting.nonEmpty) {
      val name = waiting.dequeue()
      val uses = outline(name).toList.flatMap(_.uses)
      found ++= unimplemented(name) ++ uses.filterNot(exists).map(_.toString)
      waiting ++= uses.map(_.owner).filter(owner => isOfPlugin(owner) && reached.add(owner))
    }
    found.toList
  }

  private def exists(use: Use): Boolean = outline(use.owner).exists { owner =>
    val declarers = if (use.member.startsWith("<init>")) Set(owner) else owner.lineage
    use.member.isEmpty ||
    use.isInterface.forall(_ == owner.is(ACC_INTERFACE)) &&
    (declarers.exists(_.members.contains(use.member)) || owner.inheritsFromJava(use.member))
  }

  private def unimplemented(name: String): Seq[String] = outline(name) match {
    case None => Seq(name)
    case Some(own) if own.is(ACC_ABSTRACT) => Nil
    case Some(own) =>
      val (open, filled) = own.lineage.toList.flatMap(_.members).partition(_._2)
      val lacking = open.map(_._1).toSet -- filled.map(_._1)
      lacking.filterNot(own.inheritsFromJava).map(member => s"$name.$member").toList
  }

  private def outline(name: String): Option[Outline] = outlines.getOrElseUpdate(
    name,
    Option(loader.getResourceAsStream(s"$name.class")).map { in =>
      try new Outline(new ClassReader(in))
      finally in.close()
    })

  final private class Outline(reader: ClassReader) extends ClassVisitor(ASM9) {
    private val parents = reader.getSuperName +: reader.getInterfaces.toList

    /** Each name with its descriptor, and whether it is abstract. */
    val members: mutable.Map[String, Boolean] = mutable.Map.empty
    reader.accept(this, ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG)

    def is(flag: Int): Boolean = (reader.getAccess & flag) != 0

    /** With its ancestors, but for Java's own, whose files may be too new to read. */
    lazy val lineage: Set[Outline] =
      parents.filterNot(isOfJava).flatMap(outline).flatMap(_.lineage).toSet + this

    def inheritsFromJava(member: String): Boolean =
      lineage.flatMap(_.parents).filter(isOfJava).exists { parent =>
        Class.forName(parent.replace('/', '.')).getMethods.exists { method =>
          method.getName + Type.getMethodDescriptor(method) == member
        }
      }

    /** What its constant pool names, of Spark, Scala and the plugin. */
    def uses: Seq[Use] = {
      val text = new Array[Char](reader.getMaxStringLength)
      def member(at: Int, isInterface: Option[Boolean]) = {
        val signature = reader.getItem(reader.readUnsignedShort(at + 2))
        val name = reader.readUTF8(signature, text) + reader.readUTF8(signature + 2, text)
        Use(reader.readClass(at, text), name, isInterface)
      }
      val items = (1 until reader.getItemCount).map(reader.getItem).filter(_ > 0)
      val all = items.map(at => (reader.readByte(at - 1), at)).collect {
        case (ClassTag, at) => Use(reader.readUTF8(at, text), "", None)
        case (FieldTag, at) => member(at, None)
        case (MethodTag, at) => member(at, Some(false))
        case (InterfaceMethodTag, at) => member(at, Some(true))
      }
      all.filter(use => Checked.exists(use.owner.startsWith))
    }

    override def visitField(
        flags: Int,
        name: String,
        of: String,
        s: String,
        v: Any): FieldVisitor = {
      members(name + of) = false
      null
    }

    override def visitMethod(
        flags: Int,
        name: String,
        descriptor: String,
        signature: String,
        exceptions: Array[String]): MethodVisitor = {
      members(name + descriptor) = (flags & ACC_ABSTRACT) != 0
      null
    }
  }
}

private object Linkage {
  final private val ClassTag = 7
  final private val FieldTag = 9
  final private val MethodTag = 10
  final private val InterfaceMethodTag = 11

  private val Plugin = Seq("dev/warpfold/spark/", "org/apache/spark/sql/warpfold/")
  private val Checked = Plugin ++ Seq("org/apache/spark/", "scala/")

  /** Of a class, or of one of its members. */
  final private case class Use(owner: String, member: String, isInterface: Option[Boolean]) {
    override def toString: String = if (member.isEmpty) owner else s"$owner.$member"
  }

  private def isOfPlugin(name: String) = Plugin.exists(name.startsWith)
  private def isOfJava(name: String) = name.startsWith("java/")
}

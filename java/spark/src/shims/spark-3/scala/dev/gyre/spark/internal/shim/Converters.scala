package dev.gyre.spark.internal.shim

import scala.collection.convert.{DecorateAsJava, DecorateAsScala}

/** `asJava` and `asScala`, as Scala 2.12 has them. */
private[gyre] object Converters extends DecorateAsJava with DecorateAsScala

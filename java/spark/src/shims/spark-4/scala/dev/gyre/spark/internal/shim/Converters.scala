package dev.gyre.spark.internal.shim

import scala.collection.convert.{AsJavaExtensions, AsScalaExtensions}

/** `asJava` and `asScala`, as Scala 2.13 has them. */
private[gyre] object Converters extends AsJavaExtensions with AsScalaExtensions

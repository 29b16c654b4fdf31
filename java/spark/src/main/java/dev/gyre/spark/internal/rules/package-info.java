/** What Gyre adds to a session's planning. Not a public API. */
package dev.gyre.spark.internal.rules;

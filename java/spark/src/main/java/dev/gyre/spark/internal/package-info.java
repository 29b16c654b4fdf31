/** Shared among Gyre's own modules. Not an API: any release may change it. */
package dev.gyre.spark.internal;

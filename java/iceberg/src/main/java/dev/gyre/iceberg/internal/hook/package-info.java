/** Makes stock Iceberg accept a new file format. Not an API: it may change in any release. */
package dev.gyre.iceberg.internal.hook;

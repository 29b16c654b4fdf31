/** What the format models of all engines share. Not an API: it may change in any release. */
package dev.gyre.iceberg.internal;

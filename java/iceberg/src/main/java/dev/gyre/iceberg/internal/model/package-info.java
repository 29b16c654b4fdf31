/** Format models: how to register one, and those for generic records. Not a public API. */
package dev.gyre.iceberg.internal.model;

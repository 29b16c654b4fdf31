package dev.gyre.iceberg.internal.schema;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Which field each name has stood for in a table. Iceberg keeps one name mapping, and moves a name
 * to whichever field takes it next. This undoes such moves.
 */
final class NameHistory {
  private static final int ROOT = -1;

  /** A name inside the field with the id {@code parent}. */
  private record Name(int parent, String text) {
    Name folded() {
      return new Name(parent, text.toLowerCase(Locale.ROOT));
    }
  }

  private final NavigableMap<Integer, Map<Name, Integer>> bySchemaId = new TreeMap<>();
  private final Map<Name, Integer> mapped = new HashMap<>();

  NameHistory(Collection<Schema> schemas, @Nullable NameMapping tableMapping) {
    schemas.forEach(schema -> bySchemaId.put(schema.schemaId(), names(schema)));
    if (tableMapping != null) {
      addNames(ROOT, tableMapping.asMappedFields(), mapped);
    }
  }

  int lastSchemaId() {
    return bySchemaId.lastKey();
  }

  /** Returns a name that two fields have had, if there is one. */
  Optional<String> reusedName() {
    Map<Name, Integer> first = new HashMap<>();
    return bySchemaId.values().stream()
        .flatMap(names -> names.entrySet().stream())
        .filter(
            each ->
                !first
                    .computeIfAbsent(each.getKey().folded(), unused -> each.getValue())
                    .equals(each.getValue()))
        .map(each -> each.getKey().text())
        .findFirst();
  }

  /** Whether files that were added under two schemas are read alike. */
  boolean agree(int schemaId, int otherId) {
    return idsAt(schemaId).equals(idsAt(otherId));
  }

  /** Returns the mapping for a file that was added under a schema. */
  NameMapping mappingAt(int schemaId) {
    Map<Name, Integer> ids = idsAt(schemaId);
    Map<Integer, List<Name>> byParent = ids.keySet().stream().collect(groupingBy(Name::parent));
    return NameMapping.of(fields(ROOT, byParent, ids));
  }

  private Map<Name, Integer> idsAt(int schemaId) {
    Map<Name, Integer> ids = new HashMap<>();
    Set<Integer> named = new HashSet<>();
    for (Map<Name, Integer> names : bySchemaId.headMap(schemaId, true).values()) {
      ids.putAll(names);
      named.addAll(names.values());
    }
    Set<Name> taken = ids.keySet().stream().map(Name::folded).collect(toSet());
    // A field still answered to its older names, back to when the mapping was made.
    if (!mapped.isEmpty()) {
      ids.keySet().retainAll(mapped.keySet());
      ids.putAll(bySchemaId.getOrDefault(schemaId, Map.of()));
    }
    // As with Parquet, a field that is added later finds a column that no field had.
    for (Map<Name, Integer> names : bySchemaId.tailMap(schemaId, false).values()) {
      names.forEach(
          (name, id) -> {
            if (named.add(id) && taken.add(name.folded())) {
              ids.put(name, id);
            }
          });
    }
    // What no schema explains was mapped by the user.
    mapped.forEach(
        (name, id) -> {
          if (bySchemaId.values().stream().noneMatch(names -> id.equals(names.get(name)))) {
            ids.put(name, id);
          }
        });
    return ids;
  }

  private static Map<Name, Integer> names(Schema schema) {
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    Map<Name, Integer> names = new HashMap<>();
    TypeUtil.indexById(schema.asStruct())
        .forEach(
            (id, field) -> names.put(new Name(parents.getOrDefault(id, ROOT), field.name()), id));
    return names;
  }

  private static void addNames(int parent, @Nullable MappedFields fields, Map<Name, Integer> ids) {
    for (MappedField field : fields == null ? List.<MappedField>of() : fields.fields()) {
      if (field.id() != null) {
        field.names().forEach(name -> ids.put(new Name(parent, name), field.id()));
        addNames(field.id(), field.nestedMapping(), ids);
      }
    }
  }

  private static MappedFields fields(
      int parent, Map<Integer, List<Name>> byParent, Map<Name, Integer> ids) {
    List<MappedField> fields = new ArrayList<>();
    byParent.getOrDefault(parent, List.of()).stream()
        .collect(groupingBy(ids::get, mapping(Name::text, toList())))
        .forEach((id, names) -> fields.add(MappedField.of(id, names, fields(id, byParent, ids))));
    return MappedFields.of(fields);
  }
}

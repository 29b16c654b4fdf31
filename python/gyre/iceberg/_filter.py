"""PyIceberg's row filters as native ones.

They keep the rows that PyIceberg keeps of a Parquet file, so that a mixed table has one meaning.
"""

from collections.abc import Sequence
from typing import Any

from pyiceberg import expressions as e
from pyiceberg.expressions.visitors import BooleanExpressionVisitor, visit
from pyiceberg.schema import Schema
from pyiceberg.types import DoubleType, FloatType

from gyre.iceberg._types import literal

Filter = tuple[str, Sequence[Any]]
"""`and`, `or` or `not` with its filters, or a test with a path of names and then its values."""

_TESTS: dict[type, str] = {
    e.BoundIsNull: "is_null",
    e.BoundIsNaN: "is_nan",
    e.BoundIn: "in",
    e.BoundEqualTo: "=",
    e.BoundLessThan: "<",
    e.BoundLessThanOrEqual: "<=",
    e.BoundGreaterThan: ">",
    e.BoundGreaterThanOrEqual: ">=",
    e.BoundStartsWith: "starts_with",
}


def translate(bound: e.BooleanExpression, schema: Schema) -> tuple[Filter, set[str]]:
    """Returns the filter, and the top-level columns that it tests."""
    translator = _Translator(schema)
    return visit(bound, translator), translator.columns


def _joined(operator: str, *parts: Filter) -> Filter:
    """Flattens chains, whose depth the native scan limits."""
    return operator, [
        each for part in parts for each in (part[1] if part[0] == operator else [part])
    ]


class _Translator(BooleanExpressionVisitor[Filter]):
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.columns: set[str] = set()

    def visit_true(self) -> Filter:
        return "and", []

    def visit_false(self) -> Filter:
        return "or", []

    def visit_not(self, child_result: Filter) -> Filter:
        return "not", [child_result]

    def visit_and(self, left_result: Filter, right_result: Filter) -> Filter:
        return _joined("and", left_result, right_result)

    def visit_or(self, left_result: Filter, right_result: Filter) -> Filter:
        return _joined("or", left_result, right_result)

    def visit_unbound_predicate(self, predicate: e.UnboundPredicate) -> Filter:
        raise TypeError(f"Not a bound predicate: {predicate}")

    def visit_bound_predicate(self, predicate: e.BoundPredicate) -> Filter:
        if type(predicate) not in _TESTS:
            return self.visit_not(self._test(~predicate))
        return self._test(predicate)

    def _test(self, predicate: Any) -> Filter:
        if not isinstance(predicate.term, e.BoundReference):
            raise NotImplementedError(f"Gyre cannot test {predicate.term}, which is not a column")
        test, kind = _TESTS[type(predicate)], predicate.term.field.field_type
        path = self._path(predicate.term)
        self.columns.add(path[0])
        if isinstance(predicate, e.BoundSetPredicate):
            values = list(predicate.literals)
        else:
            values = [predicate.literal] if isinstance(predicate, e.BoundLiteralPredicate) else []
        plain: Filter = (test, [path, *(literal(each.value, kind) for each in values)])
        if test == "in":  # For Arrow it is false for a null, and so its opposite is true.
            return "and", [plain, ("not", [("is_null", [path])])]
        if test in (">", ">=") and isinstance(kind, FloatType | DoubleType):
            return "and", [plain, ("not", [("is_nan", [path])])]  # For Arrow no NaN is greater.
        return plain

    def _path(self, reference: e.BoundReference) -> list[str]:
        """Goes by position, since a name may hold a dot."""
        names, parent = [], self._schema.as_struct()
        step: Any = reference.accessor
        while step is not None:
            field = parent.fields[step.position]
            names.append(field.name)
            parent, step = field.field_type, step.inner
        return names

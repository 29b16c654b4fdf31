"""Reads Vortex files with whichever release of the reference this interpreter has.

As a program it answers pickled calls of `read` on its standard streams, so that tests can
use a release from another environment, and so that an abort fails one test and not the run.
"""

import operator
import pickle
import sys

import pyarrow as pa
import vortex
import vortex.expr


def literal(arrow_type: pa.DataType, value: object) -> object:
    """A literal of exactly the column's type, which the reference's comparisons need."""
    if arrow_type == pa.uuid():
        return value
    if hasattr(vortex.expr, "get_item"):
        dtype = vortex.DType.from_arrow(arrow_type)
        return vortex.expr.literal(dtype, vortex.scalar(value, dtype=dtype))
    return vortex.expr.literal(vortex.array(pa.array([value], arrow_type)).dtype, value)


def expression(names: list[str], test: str, arrow_type: pa.DataType, value: object) -> object:
    column = vortex.expr.column(names[0])
    for name in names[1:]:
        column = vortex.expr.get_item(name, column)
    if test in ("is_null", "is_not_null"):
        return getattr(vortex.expr, test)(column)
    return getattr(operator, test)(column, literal(arrow_type, value))


def read(path: str, columns: list[str] | None, condition: tuple | None) -> pa.Buffer:
    """The rows that meet the condition, as an Arrow stream. A bare root becomes a column."""
    file = vortex.open(path)
    if isinstance(file.dtype, vortex.StructDType):
        table = file.to_arrow(
            columns, expr=expression(*condition) if condition else None
        ).read_all()
    else:
        table = pa.table(
            {"root": pa.chunked_array([part.to_arrow_array() for part in file.scan()])}
        )
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue()


def serve() -> None:
    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        try:
            answer = read(*request)
        except BaseException as failure:  # A Rust panic is no `Exception`.
            answer = RuntimeError(f"{type(failure).__name__}: {failure}")
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()

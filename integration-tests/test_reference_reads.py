"""The reference reads what `gyre convert` writes: its current release, and its oldest.

GYRE_BIN names a binary other than `dist/bin/gyre`, and GYRE_CORPUS a corpus beyond the fixtures.
"""

import csv
import datetime
import decimal
import operator
import os
import pickle
import random
import re
import struct
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_compare import assert_same, assert_same_table

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
GYRE = os.environ.get("GYRE_BIN", ROOT / "dist" / "bin" / "gyre")
CORPUS = Path(os.environ.get("GYRE_CORPUS", ROOT / "fixtures" / "corpus"))
OLDEST_RELEASE = "0.36.1"
OLDEST_EDITION = ["--edition", "core2025.05.0"]
MODES = {"default": [], "light": ["--light"], "compact": ["--compact"]}

with (CORPUS / "MANIFEST.tsv").open() as manifest:
    TABLES = sorted({line["expected"] for line in csv.DictReader(manifest, delimiter="\t")})

# The reference cannot give these types to Arrow, whoever wrote them.
BEYOND_THE_REFERENCE = {"union", "dtype_geometry", "dtype_unknown_extension"}
# Gyre refuses a type that is newer than the edition, and names the id that it needs.
NEWER_TYPES = {
    "fixed_size_list": "vortex.fixed_size_list",
    "map<": "vortex.map",
    "arrow.uuid": "vortex.uuid",
    "arrow.json": "vortex.json",
    "arrow.parquet.variant": "vortex.parquet.variant",
}


class Reference:
    """A release of the reference, in a process of its own."""

    def __init__(self, python: str | Path) -> None:
        self._command = [python, HERE / "reference_reader.py"]
        self._process: subprocess.Popen | None = None

    def read(
        self, path: Path, columns: list[str] | None, condition: tuple | None = None
    ) -> pa.Table:
        if self._process is None:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        pickle.dump((str(path), columns, condition), self._process.stdin)
        self._process.stdin.flush()
        try:
            answer = pickle.load(self._process.stdout)
        except EOFError:
            self.close()
            pytest.fail(f"The reference aborted on {path} with the condition {condition}")
        if isinstance(answer, Exception):
            pytest.fail(f"The reference failed on {path} with the condition {condition}: {answer}")
        return pa.ipc.open_stream(answer).read_all()

    def close(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None


@pytest.fixture(scope="module")
def current() -> Iterator[Reference]:
    reference = Reference(sys.executable)
    yield reference
    reference.close()


@pytest.fixture(scope="module")
def oldest() -> Iterator[Reference]:
    venv = ROOT / ".tools" / f"vortex-{OLDEST_RELEASE}"
    if not (venv / "installed").exists():
        packages = [f"vortex-data=={OLDEST_RELEASE}", f"pyarrow=={pa.__version__}"]
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--system-certs"]
        subprocess.run([*install, "--python", venv, *packages], check=True)
        (venv / "installed").touch()
    reference = Reference(venv / "bin" / "python")
    yield reference
    reference.close()


def run_convert(source: Path, target: Path, flags: list[str]) -> subprocess.CompletedProcess:
    command = [GYRE, "convert", source, target, "--force", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def convert(source: Path | pa.Table, directory: Path, flags: list[str]) -> Path:
    if isinstance(source, pa.Table):
        table, source = source, directory / "source.arrow"
        with pa.ipc.new_file(source, table.schema) as writer:
            writer.write_table(table)
    result = run_convert(source, directory / "written.vortex", flags)
    assert result.returncode == 0, result.stderr
    return directory / "written.vortex"


def is_beyond_the_oldest(field: pa.Field) -> bool:
    """Release 0.36.1 gives Arrow no time zone and no decimal above 38 digits, from any file."""
    digits = re.findall(r"decimal\d+\((\d+)", str(field.type))
    return "tz=" in str(field.type) or any(int(count) > 38 for count in digits)


def assert_reads_back(reference: Reference, table: str, directory: Path, flags: list[str]) -> None:
    expected = pa.ipc.open_file(CORPUS / table).read_all()
    columns = None
    if flags == OLDEST_EDITION and any(map(is_beyond_the_oldest, expected.schema)):
        columns = [field.name for field in expected.schema if not is_beyond_the_oldest(field)]
        expected = expected.select(columns)
    actual = reference.read(convert(CORPUS / table, directory, flags), columns)
    if (expected.schema.metadata or {}).get(b"corpus.root") == b"column":
        assert_same(actual["root"], expected.column(0), "the root")
    else:
        assert_same_table(actual, expected)


def has_nullable_struct_with_required_fields(field: pa.Field) -> bool:
    """Release 0.36.1 can read the nulls of these in no form, so its edition refuses the type."""
    children = [field.type.field(index) for index in range(field.type.num_fields)]
    has_required = not all(child.nullable for child in children)
    if pa.types.is_struct(field.type) and field.nullable and has_required:
        return True
    return any(map(has_nullable_struct_with_required_fields, children))


READABLE_TABLES = [table for table in TABLES if Path(table).stem not in BEYOND_THE_REFERENCE]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("table", READABLE_TABLES)
def test_the_current_release_reads(
    current: Reference, table: str, mode: str, tmp_path: Path
) -> None:
    assert_reads_back(current, table, tmp_path, MODES[mode])


@pytest.mark.parametrize("table", READABLE_TABLES)
def test_the_oldest_release_reads_its_edition(
    oldest: Reference, table: str, tmp_path: Path
) -> None:
    whole = pa.ipc.open_file(CORPUS / table).read_all()
    described = " ".join(f"{field.type} {field.metadata}" for field in whole.schema)
    needed = [needs for name, needs in NEWER_TYPES.items() if name in described]
    if any(map(has_nullable_struct_with_required_fields, whole.schema)):
        needed.append("core2025.06.0")
    if needed:
        result = run_convert(CORPUS / table, tmp_path / "refused.vortex", OLDEST_EDITION)
        assert any(needs in result.stderr for needs in needed), result.stderr
        assert not list(tmp_path.iterdir())
    else:
        assert_reads_back(oldest, table, tmp_path, OLDEST_EDITION)


# Every encoder that is not a type's plain one, but for `vortex.patched`, which 0.97 does not load.
CHOICES = [f"fastlanes.{name}" for name in ("bitpacked", "delta", "for", "rle")] + [
    f"vortex.{name}"
    for name in (
        *("alp", "alprd", "bytebool", "chunked", "constant", "datetimeparts", "decimal_byte_parts"),
        *("dict", "fsst", "listview", "masked", "onpair", "pco", "runend", "sequence", "sparse"),
        *("varbinview", "zigzag", "zstd", "zstd_buffers"),
    )
]


@pytest.mark.parametrize("encoding", CHOICES)
def test_the_current_release_reads_each_encoder(
    current: Reference, encoding: str, tmp_path: Path
) -> None:
    rng = random.Random(3)
    numbers = [
        rng.choice([None, 0, 7, 7, 7, rng.randrange(10 ** rng.randrange(9))]) for _ in range(1500)
    ]

    def column(kind: pa.DataType, value: Callable[[int], object]) -> pa.Array:
        return pa.array([None if number is None else value(number) for number in numbers], kind)

    table = pa.table(
        {
            "row": pa.array(range(len(numbers))),
            "same": pa.array([5] * len(numbers)),
            "same_or_null": column(pa.int8(), lambda n: 5),
            "flag": column(pa.bool_(), bool),
            "unsigned": column(pa.uint32(), int),
            "signed": column(pa.int64(), lambda n: 3 - n),
            "price": column(pa.float64(), lambda n: n / 100 if n else -0.0),
            "real": column(pa.float32(), lambda n: n**0.5),
            "money": column(pa.decimal128(20, 2), lambda n: decimal.Decimal(n) / 100),
            "at": column(pa.timestamp("ms", "UTC"), lambda n: (n - 9) * 977),
            "text": column(pa.string(), lambda n: f"né {n} " * (n % 5)),
            "list": column(pa.list_(pa.int32()), lambda n: [n] * (n % 3)),
        }
    )
    flags = [f"--encodings={name}={encoding}" for name in table.column_names]
    path = convert(table, tmp_path, ["--edition", "none", *flags])
    # The footer lists just the ids in use, each with a NUL after it.
    assert f"{encoding}\0".encode() in path.read_bytes()
    assert_same_table(current.read(path, None), table)


ZONE = 8192
NAN, INFINITY = float("nan"), float("inf")
PREFIX = "p" * 63


def awkward_zones() -> dict[str, tuple[pa.DataType, list[list]]]:
    """For each column, the values that each of its zones draws from."""
    day, cents = (
        datetime.datetime(2020, 1, 1),
        lambda text: [decimal.Decimal(t) for t in text.split()],
    )
    floats = [[1.5, 2.0, NAN], [-0.0], [0.0, None], [-INFINITY, -NAN, 7.0], [NAN]]
    return {
        "i64": (pa.int64(), [[1, 2], [None], [-(2**63), 0, None], [2**63 - 1], [5]]),
        "u64": (pa.uint64(), [[1, 2], [2**63], [2**64 - 1, 3], [0, None], [2**63 - 1]]),
        "u8": (pa.uint8(), [[127], [128, 200], [0, 255], [None], [1]]),
        "f64": (pa.float64(), floats),
        "f32": (pa.float32(), floats),
        "flag": (pa.bool_(), [[True], [False], [True, None], [None], [False, True]]),
        "text": (
            pa.string(),
            [
                ["", "a"],
                [PREFIX + "éa", PREFIX + "éb"],
                ["\U0010ffff" * 17],
                ["\uffff", None],
                [PREFIX + "\x7f!"],
            ],
        ),
        "bytes": (
            pa.binary(),
            [[b"", b"\x00"], [b"\xff" * 65], [b"a" + b"\xff" * 70], [b"\x80", None], [b"b"]],
        ),
        "money": (
            pa.decimal128(20, 2),
            [
                cents("-0.01 0.00"),
                cents("1.00"),
                cents("999999999999999999.99"),
                [None],
                cents("-5.50"),
            ],
        ),
        "at": (
            pa.timestamp("us"),
            [[day], [day.replace(year=1950)], [None], [day.replace(second=1), None], [day]],
        ),
        "id": (
            pa.uuid(),
            [
                [uuid.UUID(int=n << 120) for n in pair]
                for pair in ((0, 1), (127, 127), (128, 255), (5, 200), (9, 9))
            ],
        ),
    }


@pytest.fixture(scope="module")
def columns() -> dict[str, tuple[pa.DataType, list]]:
    rng = random.Random(1)
    drawn = {}
    for name, (kind, zones) in awkward_zones().items():
        values = [value for zone in zones for value in rng.choices(zone, k=ZONE)]
        drawn[name] = (kind, values[:-100])
    return drawn


def sort_key(value: object) -> object:
    """The reference orders floats as IEEE 754's total order does, and text as bytes."""
    if isinstance(value, float):
        (bits,) = struct.unpack("<q", struct.pack("<d", value))
        return bits if bits >= 0 else bits ^ (2**63 - 1)
    return value.encode() if isinstance(value, str) else value


def assert_filters(
    reference: Reference,
    path: Path,
    names: list[str],
    kind: pa.DataType,
    values: list,
    null_tests: bool,
) -> None:
    rows_by_key: dict[object, list[int]] = {}
    for row, value in enumerate(values):
        rows_by_key.setdefault(sort_key(value), []).append(row)

    def check(test: str, value: object, keeps: Callable[[object], bool]) -> None:
        actual = reference.read(path, ["row"], (names, test, kind, value))["row"]
        expected = sorted(row for key, rows in rows_by_key.items() if keeps(key) for row in rows)
        assert actual.equals(pa.chunked_array([expected], pa.int32())), (names, test, value)

    for key, rows in rows_by_key.items():
        # The reference's Python API takes no integer literal beyond the signed 64-bit range.
        if key is None or (isinstance(key, int) and key >= 2**63):
            continue
        for test in ("eq", "ne", "lt", "ge", "gt"):
            compare = getattr(operator, test)
            check(
                test,
                values[rows[0]],
                lambda other, c=compare, k=key: other is not None and c(other, k),
            )
    if null_tests:
        check("is_null", None, lambda key: key is None)
        check("is_not_null", None, lambda key: key is not None)


def numbered(column: pa.Array) -> pa.Table:
    return pa.table({"row": pa.array(range(len(column)), pa.int32()), "c": column})


@pytest.mark.parametrize("edition", ["core2026.08.3", "core2025.10.0"])
@pytest.mark.parametrize("name", awkward_zones())
def test_filters_of_the_current_release(
    current: Reference, columns: dict, name: str, edition: str, tmp_path: Path
) -> None:
    kind, values = columns[name]
    # UUIDs came after the old kind of zone map, so theirs are tried in the compact mode instead.
    flags = ["--compact"] if (name, edition) == ("id", "core2025.10.0") else ["--edition", edition]
    path = convert(numbered(pa.array(values, kind)), tmp_path, flags)
    assert_filters(current, path, ["c"], kind, values, null_tests=True)


@pytest.mark.parametrize("name", ["i64", "u64", "u8", "f64", "flag", "text", "bytes"])
def test_filters_of_the_oldest_release(
    oldest: Reference, columns: dict, name: str, tmp_path: Path
) -> None:
    kind, values = columns[name]
    path = convert(numbered(pa.array(values, kind)), tmp_path, OLDEST_EDITION)
    assert_filters(oldest, path, ["c"], kind, values, null_tests=False)


@pytest.mark.parametrize("release", ["current", "oldest"])
def test_bloom_filters_and_wide_dictionary_codes(
    release: str, request: pytest.FixtureRequest, tmp_path: Path
) -> None:
    rng = random.Random(3)
    readings = [rng.random() for _ in range(80_000)]
    table = numbered(pa.array([*rng.choices(readings, k=300_000), None]))
    edition = OLDEST_EDITION if release == "oldest" else []
    path = convert(table, tmp_path, ["--bloom-filter", "c", *edition])
    assert path.stat().st_size < 2_200_000, "the values are not in one dictionary"
    assert_same_table(request.getfixturevalue(release).read(path, None), table)


@pytest.mark.parametrize("nullable", [False, True])
def test_filters_on_a_field_under_null_structs(
    current: Reference, nullable: bool, tmp_path: Path
) -> None:
    rows = range(3 * ZONE)
    hidden = [row // ZONE == 1 or row == 2 * ZONE + 5 for row in rows]
    stored = [-1 if hidden[row] else row // 4000 for row in rows]
    field = pa.field("x", pa.int64(), nullable)
    column = pa.StructArray.from_arrays([pa.array(stored)], fields=[field], mask=pa.array(hidden))
    values = [None if hidden[row] else stored[row] for row in rows]
    assert_filters(
        current,
        convert(numbered(column), tmp_path, []),
        ["c", "x"],
        field.type,
        values,
        null_tests=True,
    )


@pytest.mark.parametrize("content", ["noise", "words", "shared lines"])
def test_blobs_are_no_larger_than_in_zstd_parquet(content: str, tmp_path: Path) -> None:
    rng = random.Random(2)
    words = [rng.randbytes(rng.randint(1, 5)).hex().encode() for _ in range(2000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    lines = [rng.randbytes(rng.randint(10, 40)).hex().encode() for _ in range(500)]

    def blob() -> bytes:
        if content == "words":
            return b" ".join(rng.choices(words, weights, k=20_000))[:90_000]
        if content == "shared lines":
            return b"\n".join(rng.choices(lines, k=3000))[:90_000]
        return rng.randbytes(90_000)

    blobs = [blob() for _ in range(60)]
    table = numbered(pa.array(blobs))
    pq.write_table(table, tmp_path / "blobs.parquet", compression="zstd")
    size = convert(table, tmp_path, []).stat().st_size
    assert size <= 1.1 * (tmp_path / "blobs.parquet").stat().st_size

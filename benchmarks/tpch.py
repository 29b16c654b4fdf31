"""TPC-H data, and the queries on lineitem that the demo and the benchmark share."""

import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER_JARS = ROOT / "benchmarks" / "build" / "peers"
TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")

_NUMBERS = [
    "l_orderkey",
    "l_partkey",
    "l_suppkey",
    "l_linenumber",
    "l_quantity",
    "l_extendedprice",
    "l_discount",
    "l_tax",
    "l_shipdate",
    "l_commitdate",
    "l_receiptdate",
]
_TEXTS = ["l_returnflag", "l_linestatus", "l_shipinstruct", "l_shipmode", "l_comment"]

# The lengths keep statistics from answering the query, so every value is decoded and used.
_EVERY_COLUMN = [f"max({c})" for c in _NUMBERS] + [f"max(octet_length({c}))" for c in _TEXTS]
SCAN = f"SELECT {', '.join(_EVERY_COLUMN)} FROM lineitem"
QUERY_6 = """
    SELECT sum(l_extendedprice * l_discount) FROM lineitem
    WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
      AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"""
NEEDLE = "SELECT * FROM lineitem WHERE l_partkey = 77777"
POINT = "SELECT * FROM lineitem WHERE l_orderkey = 1000003"
LIKE = "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%special requests%'"


def queries() -> dict[str, str]:
    """All 22, as Spark's own tests have them."""
    with zipfile.ZipFile(next(PEER_JARS.glob("spark-sql_*-tests.jar"))) as jar:
        return {f"Query {n}": jar.read(f"tpch/q{n}.sql").decode() for n in range(1, 23)}


def generate(scale: float, tables: tuple[str, ...] = TABLES) -> Path:
    """Returns a folder with `<table>.parquet` for each table, made on first use."""
    folder = ROOT / ".tools" / "data" / f"tpch-{scale:g}"
    missing = [table for table in tables if not (folder / f"{table}.parquet").exists()]
    if missing:
        generator = Path(sys.executable).parent / "tpchgen-cli"
        arguments = [f"--scale-factor={scale}", f"--tables={','.join(missing)}"]
        subprocess.run([generator, "parquet", *arguments, f"--output-dir={folder}"], check=True)
    return folder

"""A variant column of JSON logs in plain files, beside Spark's shredded Parquet."""

from collections.abc import Iterator

from in_spark import query
from report import Row, publish_rows
from warehouse import FORMATS, Warehouse, open_warehouse

ROWS = 2_000_000
SHREDDED_PARQUET = {
    "spark.sql.variant.writeShredding.enabled": "true",
    "spark.sql.variant.inferShreddingSchema": "true",
    "spark.sql.variant.pushVariantIntoScan": "true",
    "spark.sql.parquet.compression.codec": "zstd",
}
# `to_json` leaves out the fields that are null.
LOGS = f"""
    SELECT parse_json(to_json(named_struct(
      'time', 1760000000000 + id * 40 + pmod(hash(id, 1), 40),
      'level', IF(failed, 'ERROR', IF(pmod(hash(id, 2), 10) = 0, 'WARN', 'INFO')),
      'service', concat('service-', int(pow(pmod(hash(id, 3), 1000) / 1000, 3) * 40)),
      'trace', substr(md5(string(id DIV 4)), 1, 16),
      'request', named_struct(
        'method', elt(1 + pmod(hash(id, 4), 4), 'GET', 'GET', 'POST', 'PUT'),
        'path', concat('/api/v2/items/', pmod(hash(id, 5), 50000)),
        'status', IF(failed, 500, 200),
        'millis', pmod(hash(id, 6), 1000) * pmod(hash(id, 7), 100) / 100),
      'user', IF(pmod(hash(id, 8), 5) = 0, NULL, named_struct('id', pmod(hash(id, 9), 200000))),
      'tags', slice(array('web', 'eu', 'canary'), 1, pmod(hash(id, 10), 4)),
      'error', IF(failed, concat('Timed out after ', pmod(hash(id, 11), 9000), ' ms'), NULL)
    ))) AS log
    FROM (SELECT id, pmod(hash(id), 50) = 0 AS failed FROM range(0, {ROWS}, 1, 2))"""
QUERIES = {
    "Group by one path, add up another": """
        SELECT log:service::string, sum(log:request.status::bigint) FROM {side}_logs GROUP BY 1""",
    "Filter on one path, take the maximum of another": """
        SELECT max(log:request.millis::double) FROM {side}_logs
        WHERE log:level::string = 'ERROR'""",
}


def variants(warehouse: Warehouse) -> Iterator[Row]:
    logs, sizes = warehouse.spark.sql(LOGS), []
    for side in FORMATS:
        folder = warehouse.folder / side
        logs.write.format(side).save(str(folder))
        warehouse.spark.read.format(side).load(str(folder)).createTempView(f"{side}_logs")
        sizes.append(sum(file.stat().st_size for file in folder.glob("part-*")))
    yield Row.sized("Size", *sizes)
    for name, sql in QUERIES.items():
        yield Row.timed(name, *query(warehouse, name, sql, warm_seconds=5, runs=9))


def main() -> None:
    with open_warehouse(memory="8g", overrides=SHREDDED_PARQUET) as warehouse:
        publish_rows("variants", "Parquet", variants(warehouse))


if __name__ == "__main__":
    main()

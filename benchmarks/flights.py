"""A real table at a size that is worth timing, and a dashboard's queries on it."""

import real_tables
from pyspark.sql import DataFrame, SparkSession

TOTALS = {
    "Delays by carrier": """
        SELECT carrier, count(*), avg(dep_delay), max(arr_delay) FROM flights GROUP BY ALL""",
    "Routes in summer": """
        SELECT origin, dest, count(*), sum(distance), avg(air_time) FROM flights
        WHERE month BETWEEN 6 AND 8 GROUP BY ALL""",
    "Late flights by month and airport": """
        SELECT month, origin, count_if(arr_delay > 15), count(dep_time),
          sum(CASE WHEN arr_delay - dep_delay > 0 THEN arr_delay - dep_delay ELSE 0 END)
        FROM flights WHERE distance > 500 GROUP BY ALL""",
    "Speed by hour of the day": """
        SELECT hour(time_hour), round(avg(distance / air_time), 6), min(air_time) FROM flights
        WHERE origin != 'LGA' GROUP BY ALL""",
    "Planes that match a pattern": """
        SELECT dest, count(*), sum(air_time) FROM flights
        WHERE tailnum RLIKE '^N[0-9]+(UA|DL)$' GROUP BY ALL""",
    "Totals of one airport": """
        SELECT count(*), sum(distance), avg(arr_delay), max(dep_delay), min(tailnum) FROM flights
        WHERE origin = 'JFK' AND dep_delay > 0""",
}


def over_years(spark: SparkSession, years: int) -> DataFrame:
    """The flights from New York in 2013, once for each of this many years."""
    spark.read.parquet(str(real_tables.generate()["flights"])).createTempView("one_year")
    return spark.sql(f"""
        SELECT /*+ BROADCAST(one_year) */ year + id AS year, one_year.* EXCEPT (year, time_hour),
          time_hour + make_interval(int(id)) AS time_hour
        FROM range(0, {years}, 1, 2) CROSS JOIN one_year""")

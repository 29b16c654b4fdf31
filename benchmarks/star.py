"""A star schema made from TPC-H's tables, and reports that join its facts to their dimensions."""

# Each table, as a query of the generated ones.
TABLES = {
    "sales": """
        SELECT l_orderkey AS order_id, o_custkey AS customer_id, l_partkey AS product_id,
          l_suppkey AS vendor_id, int(date_format(o_orderdate, 'yyyyMMdd')) AS day_id,
          int(l_quantity) AS quantity, int(l_discount * 100) AS discount,
          bigint(l_extendedprice * 100) AS price,
          bigint(l_extendedprice * (1 - l_discount) * 100) AS revenue,
          bigint(l_extendedprice * 60) AS cost, l_shipmode AS carrier
        FROM lineitem JOIN orders ON l_orderkey = o_orderkey SORT BY l_orderkey""",
    "days": """
        SELECT DISTINCT int(date_format(o_orderdate, 'yyyyMMdd')) AS day_id,
          year(o_orderdate) AS year, month(o_orderdate) AS month, weekofyear(o_orderdate) AS week
        FROM orders""",
    "customers": """
        SELECT c_custkey AS customer_id, n_name AS nation, r_name AS region,
          n_name || c_custkey % 10 AS city
        FROM customer JOIN nation ON c_nationkey = n_nationkey
        JOIN region ON n_regionkey = r_regionkey""",
    "vendors": """
        SELECT s_suppkey AS vendor_id, n_name AS nation, r_name AS region,
          n_name || s_suppkey % 10 AS city
        FROM supplier JOIN nation ON s_nationkey = n_nationkey
        JOIN region ON n_regionkey = r_regionkey""",
    "products": """
        SELECT p_partkey AS product_id, p_mfgr AS maker, p_brand AS brand, p_size AS size
        FROM part""",
}

_DAYS = "JOIN days USING (day_id)"
_CUSTOMERS = "JOIN customers c USING (customer_id)"
_VENDORS = "JOIN vendors v USING (vendor_id)"
_PRODUCTS = "JOIN products USING (product_id)"

QUERIES = {
    "Discounts in a year": f"""
        SELECT sum(price * discount) FROM sales {_DAYS}
        WHERE year = 1995 AND discount BETWEEN 2 AND 4 AND quantity < 25""",
    "Discounts in a week": f"""
        SELECT sum(price * discount) FROM sales {_DAYS}
        WHERE year = 1996 AND week = 11 AND discount > 4""",
    "A brand in a region": f"""
        SELECT year, size, sum(revenue) FROM sales {_PRODUCTS} {_VENDORS} {_DAYS}
        WHERE brand = 'Brand#23' AND v.region = 'EUROPE' GROUP BY ALL""",
    "One size of a brand": f"""
        SELECT year, sum(revenue) FROM sales {_PRODUCTS} {_VENDORS} {_DAYS}
        WHERE brand = 'Brand#41' AND size = 17 AND v.region = 'ASIA' GROUP BY ALL""",
    "Trade within a region": f"""
        SELECT c.nation, v.nation, year, sum(revenue) FROM sales {_CUSTOMERS} {_VENDORS} {_DAYS}
        WHERE c.region = 'AFRICA' AND v.region = 'AFRICA' AND year < 1998 GROUP BY ALL""",
    "Trade within a nation": f"""
        SELECT c.city, v.city, year, sum(revenue) FROM sales {_CUSTOMERS} {_VENDORS} {_DAYS}
        WHERE c.nation = 'PERU' AND v.nation = 'PERU' GROUP BY ALL""",
    "Two cities in a month": f"""
        SELECT c.city, sum(revenue) FROM sales {_CUSTOMERS} {_DAYS}
        WHERE c.city IN ('JAPAN2', 'KENYA7') AND year = 1997 AND month = 3 GROUP BY ALL""",
    "Profit of two makers": f"""
        SELECT year, c.nation, sum(revenue - cost)
        FROM sales {_CUSTOMERS} {_VENDORS} {_PRODUCTS} {_DAYS}
        WHERE c.region = 'AMERICA' AND v.region = 'AMERICA'
          AND maker IN ('Manufacturer#2', 'Manufacturer#5') GROUP BY ALL""",
    "Profit of a brand by city": f"""
        SELECT year, v.city, sum(revenue - cost)
        FROM sales {_CUSTOMERS} {_VENDORS} {_PRODUCTS} {_DAYS}
        WHERE c.region = 'ASIA' AND v.nation = 'CANADA' AND brand = 'Brand#12'
          AND year >= 1996 GROUP BY ALL""",
    "All sales by year and carrier": f"""
        SELECT year, carrier, sum(revenue) FROM sales {_DAYS} GROUP BY ALL""",
}

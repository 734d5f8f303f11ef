-- Three formats in one query. Run it from the top of the checkout:
--   cargo run --release -- -f examples/tour.hql
-- The tables are temporary, so none is left in your warehouse.

-- Delimited text, with a map and a struct in each line.
CREATE TEMPORARY EXTERNAL TABLE orders (
  id INT, customer_id INT, placed TIMESTAMP, items MAP<STRING,INT>, ship_to STRUCT<city:STRING,postcode:STRING>
)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':'
LOCATION 'fixtures/orders';

-- JSON, declared as for Hive or Athena.
CREATE TEMPORARY EXTERNAL TABLE customers (id INT, name STRING, contact STRUCT<country:STRING,channels:ARRAY<STRING>>)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 'fixtures/customers';

CREATE TEMPORARY EXTERNAL TABLE products (sku STRING, title STRING, price DECIMAL(6,2), tags ARRAY<STRING>)
STORED AS PARQUET
LOCATION 'fixtures/products';

SELECT id, items, ship_to.city FROM orders;

-- Join all three, and write the result as ORC.
CREATE TEMPORARY TABLE spending STORED AS ORC AS
SELECT c.name, c.contact.country, p.tags[0] AS kind, sum(line.quantity * p.price) AS total
FROM (SELECT customer_id, sku, quantity FROM orders LATERAL VIEW explode(items) item AS sku, quantity) line
JOIN customers c ON c.id = line.customer_id
JOIN products p ON p.sku = line.sku
GROUP BY c.name, c.contact.country, p.tags[0];

SELECT * FROM spending ORDER BY total DESC;

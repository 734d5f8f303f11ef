-- Join keys, join order, the side that is held, and subqueries as joins.
-- departs: EXPLAIN prints hivelet's plans
CREATE TABLE sales AS SELECT n AS id, n % 100 AS item, n % 20 AS shop FROM (SELECT posexplode(split(space(1999), ' ')) AS (n, blank)) t;
CREATE TABLE items AS SELECT DISTINCT item AS id, item * 3 AS price FROM sales;
CREATE TABLE shops AS SELECT DISTINCT shop AS id, shop % 4 AS region FROM sales;
EXPLAIN SELECT sum(price) FROM items i, shops h, sales s WHERE s.item = i.id AND s.shop = h.id AND region = 1;
EXPLAIN SELECT s.id FROM sales s, items i WHERE s.item = i.id AND price = 3 AND shop = 1 OR s.item = i.id AND price = 6 AND shop = 2;
EXPLAIN SELECT s.id FROM sales s FULL JOIN items i ON s.item = i.id WHERE price > 10;
EXPLAIN SELECT s.id FROM sales s JOIN items i ON s.item = i.id WHERE s.shop IN (SELECT id FROM shops WHERE region = 1);
EXPLAIN SELECT id FROM items WHERE id NOT IN (SELECT item FROM sales);
EXPLAIN SELECT id, (SELECT count(*) FROM sales s WHERE s.shop = h.id) FROM shops h;

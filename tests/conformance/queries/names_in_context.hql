-- What a name means in HAVING and inside a window function, and what a union's columns are headed.
CREATE TABLE t AS SELECT explode(array(1, 2, 3)) AS id;
SELECT id + 1 AS id FROM t GROUP BY id + 1 HAVING id + 1 > 2 ORDER BY id;
SELECT id, sum(id - lag(id, 1, 0)) OVER (ORDER BY id), max(lead(id)) OVER (ORDER BY id DESC) FROM t ORDER BY id;
SET hive.cli.print.header=true;
SELECT id FROM t WHERE id = 1 UNION ALL SELECT id FROM t WHERE id = 9;
SELECT id + 1 FROM t WHERE id = 1 UNION ALL SELECT id FROM t WHERE id = 9 LIMIT 1;
SELECT q.id FROM (SELECT id FROM t UNION ALL SELECT id FROM t) q UNION SELECT id FROM t ORDER BY id;

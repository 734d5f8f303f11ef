-- Subqueries that read the outer row from below aggregates, limits, windows, unions and other subqueries.
-- departs: needs Hive 3 or the cost-based optimiser
CREATE TABLE t (k INT, v INT);
INSERT INTO t VALUES (1, 10), (1, 20), (2, 20), (3, NULL), (NULL, 40);
SELECT 'running', k, v, (SELECT count(*) FROM t b WHERE b.v <= a.v) FROM t a ORDER BY k NULLS FIRST, v;
SELECT 'no group', k, (SELECT count(v) + a.k FROM t b WHERE b.k = a.k + 1) FROM t a ORDER BY k NULLS FIRST;
SELECT 'having', k FROM t a WHERE EXISTS (SELECT count(*) FROM t b WHERE b.k = a.k + 2 HAVING count(*) = 0) ORDER BY k NULLS FIRST;
SELECT 'top', k, (SELECT v FROM t b WHERE b.k = a.k ORDER BY v DESC LIMIT 1) FROM t a ORDER BY k NULLS FIRST;
SELECT 'window', k FROM t a WHERE 2 IN (SELECT row_number() OVER (ORDER BY v) FROM t b WHERE b.k = a.k);
SELECT 'union', k, v FROM t a WHERE v IN (SELECT b.v FROM t b WHERE b.k > a.k UNION ALL SELECT 40) ORDER BY v;
SELECT 'nested', k, v FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.k = a.k AND EXISTS (SELECT 1 FROM t c WHERE c.v = b.v AND c.k > a.k)) ORDER BY v;
SELECT 'quantified', v, v > ANY (SELECT v FROM t), v >= ALL (SELECT v FROM t WHERE k < 3), v < ALL (SELECT v FROM t WHERE k > 9) FROM t ORDER BY v NULLS FIRST;
SELECT 'not in', k, v, v NOT IN (SELECT b.v FROM t b WHERE b.k = a.k + 1) FROM t a ORDER BY k NULLS FIRST, v;
SELECT 'pair', k, v FROM t WHERE (k, v) IN (SELECT k, max(v) FROM t GROUP BY k) ORDER BY k;
SELECT 'qualify', k, v FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY v DESC) = 1 ORDER BY k NULLS FIRST;

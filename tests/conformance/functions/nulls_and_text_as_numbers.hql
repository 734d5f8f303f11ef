-- A bare NULL in arithmetic is a DOUBLE, and a sum of text that holds no number is 0.0.
SELECT coalesce(NULL + 1, 5), coalesce(2L * NULL, 5), coalesce(NULL % 2, 5), coalesce(pmod(NULL, 2), 5), coalesce(NULL & 1, 5);
CREATE TABLE t AS SELECT stack(6, 1, 'n/a', 1, 'none', 2, '1.5', 2, 'x', 2, '1.50', 3, CAST(NULL AS STRING)) AS (k, s);
SELECT k, sum(s), avg(s), sum(DISTINCT s) FROM t GROUP BY k;

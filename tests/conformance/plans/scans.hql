-- What a scan reads: partitions, columns and fields, through views and joins.
-- departs: EXPLAIN prints hivelet's plans
CREATE TABLE visits (id INT, page STRING, client STRUCT<os:STRING,geo:STRUCT<city:STRING,zip:INT>>) PARTITIONED BY (day STRING);
INSERT INTO visits PARTITION (day) SELECT 1, 'home', named_struct('os', 'linux', 'geo', named_struct('city', 'Ghent', 'zip', 9000)), day
FROM (SELECT explode(array('01', '02', '03')) AS day) days;
CREATE VIEW located AS SELECT id, upper(page) AS page, client.geo AS geo, day FROM visits;
EXPLAIN SELECT geo.city FROM located WHERE day > '01' AND page = 'HOME' AND 1 + 1 = 2;
EXPLAIN SELECT count(*) FROM visits WHERE day = '01' AND id = 1 OR day = '03' AND id = 2;
EXPLAIN SELECT a.id, b.page FROM visits a LEFT JOIN visits b ON a.day = b.day WHERE a.day = '02';
EXPLAIN SELECT page, sum(id * 2), max(id * 2 + 1) FROM visits GROUP BY page HAVING page <> 'home' ORDER BY 2 DESC LIMIT 3;
EXPLAIN SELECT id FROM (SELECT id, day, rank() OVER (PARTITION BY day ORDER BY id) AS n FROM visits) t WHERE day = '03' AND n = 1;
EXPLAIN SELECT id FROM (SELECT id, 'old' AS age FROM visits UNION ALL SELECT id, 'new' AS age FROM visits) t WHERE age = 'new';

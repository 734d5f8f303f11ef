-- A view keeps its query with the names spelt out, so it means the same after its table gains a column.
CREATE TABLE t (id INT, s STRING, st STRUCT<a:INT,b:INT>);
INSERT INTO t SELECT 1, 'a', named_struct('a', 1, 'b', 2);
CREATE VIEW plain AS SELECT DISTINCT * FROM (SELECT id + 1, s FROM t x WHERE X.id > 0) q;
SHOW CREATE TABLE plain;
CREATE VIEW renamed (a, b) AS SELECT st.a, upper(S) FROM t;
SHOW CREATE TABLE renamed;
CREATE VIEW grouped AS SELECT t.id AS Key, count(*) n FROM t JOIN default.t AS u ON t.id = u.id GROUP BY t.id ORDER BY Key;
SHOW CREATE TABLE grouped;
CREATE VIEW doubled AS WITH c AS (SELECT * FROM t) SELECT q.*, e
FROM (SELECT * FROM c UNION ALL SELECT 2, 'b', st FROM t) q LATERAL VIEW explode(array(7)) l AS e;
SHOW CREATE TABLE doubled;
ALTER TABLE t ADD COLUMNS (e STRING);
SELECT * FROM doubled ORDER BY id;

-- The folder of NULL can be renamed, and TRUNCATE of partitions that are not there is no error.
CREATE TABLE p (x INT) PARTITIONED BY (k STRING, n INT);
SET hive.exec.default.partition.name=none;
INSERT INTO p PARTITION (k, n) SELECT 1, '', cast(NULL AS INT);
TRUNCATE TABLE p PARTITION (k='absent');
SHOW PARTITIONS p;
SELECT * FROM p;

-- departs: a partition from before a change of columns reads by name where its files have names, and loses nothing to an append.
CREATE TABLE p (a STRING, b STRING, c STRING) PARTITIONED BY (n INT) STORED AS PARQUET;
INSERT INTO p VALUES ('a', 'b', 'c', 1);
ALTER TABLE p REPLACE COLUMNS (a STRING, c STRING);
SELECT * FROM p;

-- The SerDe is left to be found from the input format, as in the DDL that Hive 1 and Athena print.
CREATE TABLE o (a INT, b STRING, c STRING) PARTITIONED BY (n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.orc.OrcInputFormat' OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat';
INSERT INTO o VALUES (1, 'b', 'c', 1);
ALTER TABLE o CHANGE c c STRING AFTER a;
ALTER TABLE o CHANGE a z STRING;
SELECT z, b, c FROM o;
INSERT INTO o VALUES ('two', 'c', 'b', 1);
SELECT z, b, c FROM o;

CREATE TABLE j (a INT) PARTITIONED BY (n INT) STORED AS JSONFILE;
INSERT INTO j VALUES (1, 1);
ALTER TABLE j CHANGE a z INT;
ALTER TABLE j ADD COLUMNS (b STRING);
INSERT INTO j VALUES (2, 'b', 1);
SELECT z, b FROM j;

CREATE TABLE r (a INT, b INT) PARTITIONED BY (n INT) STORED AS RCFILE;
INSERT INTO r VALUES (1, 1, 1);
ALTER TABLE r CHANGE a a BIGINT;
INSERT INTO r VALUES (5000000000, 2, 1);
ALTER TABLE r CHANGE b b STRING;
INSERT INTO r VALUES (3, 'three', 2);
SELECT a, b FROM r;
-- expect: error INSERT OVERWRITE the partition
INSERT INTO r VALUES (4, 'four', 1);

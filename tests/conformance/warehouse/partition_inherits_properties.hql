-- Partition values take their column's form, and an old partition takes the properties that it lacks from its table.
CREATE TABLE lots (id INT, name STRING) PARTITIONED BY (lot STRING, day DATE);
LOAD DATA LOCAL INPATH '${hivevar:DATA}/new_ferries.csv' INTO TABLE lots PARTITION (lot=02, day='2020-1-2');
SHOW PARTITIONS lots;
ALTER TABLE lots SET SERDEPROPERTIES ('field.delim'=',');
SELECT * FROM lots;
ALTER TABLE lots DROP PARTITION (lot='none');
SHOW TBLPROPERTIES lots('none');
CREATE TABLE headed (id INT) TBLPROPERTIES ('skip.header.line.count'='1', 'serialization.null.format'='x');
CREATE TABLE twin LIKE headed;
SHOW TBLPROPERTIES twin('skip.header.line.count');
SHOW TBLPROPERTIES twin('serialization.null.format');
SET hive.cli.print.header=true;
DESCRIBE lots name;
SHOW PARTITIONS lots;
SET never.set;

-- The names that unnamed results get.
CREATE EXTERNAL TABLE players (id INT, name STRING, section_id INT, instrument STRING, fee INT, mentor INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:DATA}/players';
CREATE EXTERNAL TABLE sections (id INT, title STRING, tier INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${hivevar:DATA}/sections';
set hive.cli.print.header=true;
select row_number() over (order by id), rank() over (order by id), sum(id) over (order by id) + 1, lag(id) over (order by id) from sections limit 1;
select id, row_number() over (order by id) from sections limit 1;
select id, sum(id) over (order by id) from sections limit 1;
select s.id, count(*) from sections s group by s.id limit 1;
select * from sections s join players p on s.id = p.section_id where p.id = 1;
with c as (select id from sections) select * from c limit 1;
select transform(id) using 'cat' from sections limit 1;
select * from sections order by id limit 1;
select cast(id as string), cast(id as int), (title) from sections limit 1;

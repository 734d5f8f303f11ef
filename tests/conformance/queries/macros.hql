-- A macro casts its arguments, keeps the macros that it calls, and hides a function of the same name.
CREATE TEMPORARY MACRO label(n INT, prefix STRING) concat(prefix, n + 1);
CREATE TEMPORARY MACRO answer() 42;
CREATE TEMPORARY MACRO outer_one(x DOUBLE) label(1, x);
SELECT label(n, 'a'), answer(), label('7', 1), label(1.9, NULL) FROM (SELECT explode(array(1, 2)) AS n) t;
CREATE TEMPORARY MACRO label(n INT) n * n;
SELECT label(3), outer_one(2), label(label(2));
CREATE TEMPORARY MACRO upper(s STRING) lower(s);
SELECT upper('aB');
SHOW FUNCTIONS LIKE 'answer';
DROP TEMPORARY MACRO IF EXISTS absent;
DROP TEMPORARY MACRO answer;
-- expect: error answer
SELECT answer();

-- Operators, casts and rounding over pairs of types at their limits, and the types of their results.
CREATE EXTERNAL TABLE edges (id INT, t TINYINT, s SMALLINT, i INT, b BIGINT, f FLOAT, d DOUBLE, m DECIMAL(9,3), w DECIMAL(38,10), x STRING, c CHAR(6), v VARCHAR(8), o BOOLEAN, dt DATE, ts TIMESTAMP, ds STRING, y BINARY, ai ARRAY<INT>, sa ARRAY<STRING>, mp MAP<STRING,INT>, st STRUCT<p:INT,q:STRING>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' COLLECTION ITEMS TERMINATED BY '\073' MAP KEYS TERMINATED BY ':' LOCATION '${hivevar:DATA}/edges';
SELECT 1, t + s, t + b, t + x, t + c, s + t, s + s, s + w, i + x, b + i, b + f FROM edges;
SELECT 2, b + m, b + c, f + t, f + s, f + b, f + x, f + c, d + t, d + s, d + f FROM edges;
SELECT 3, d + d, m + t, m + i, m + b, m + f, m + d, m + w, m + x, w + i, w + f FROM edges;
SELECT 4, w + m, w + x, w + c, x + s, x + b, x + x, t - s, t - b, t - d, t - m FROM edges;
SELECT 5, s - t, s - i, s - f, i - f, i - m, b - t, b - i, b - b, f - m, f - x FROM edges;
SELECT 6, d - s, d - d, m - t, m - s, m - b, m - m, m - c, w - f, w - m, w - c FROM edges;
SELECT 7, x - i, x - m, x - w, x - c, t * s, s * i, s * b, s * w, i * d, i * c FROM edges;
SELECT 8, b * t, b * s, b * w, b * c, f * t, f * i, f * b, f * c, d * s, d * i FROM edges;
SELECT 9, d * b, d * w, d * c, m * t, m * f, w * f, w * w, x * d, x * w, x * c FROM edges;
SELECT 10, t / t, t / m, s / t, s / m, s / w, i / s, i / b, i / f, i / m, b / s FROM edges;
SELECT 11, b / b, b / x, b / c, f / w, f / x, f / c, d / i, d / b, d / w, d / x FROM edges;
SELECT 12, d / c, m / t, m / f, m / m, m / x, w / m, w / c, x / t, x / d, x / w FROM edges;
SELECT 13, t % t, t % s, t % b, t % m, t % x, s % i, s % m, s % w, s % c, i % t FROM edges;
SELECT 14, i % s, i % b, i % f, b % m, b % x, b % c, f % s, f % b, f % w, f % x FROM edges;
SELECT 15, d % t, d % f, m % t, m % i, w % t, w % f, w % x, w % c, x % i, x % b FROM edges;
SELECT 16, pmod(t, f), pmod(t, d), pmod(i, i), pmod(b, i), pmod(f, m), pmod(d, f), pmod(m, t), pmod(m, i), pmod(m, d), pmod(m, m) FROM edges;
SELECT 17, pmod(x, f), pmod(x, d), pmod(x, m), t & s, t & b, i & b, t | s, b ^ s, b ^ b, t = t FROM edges;
SELECT 18, t = s, t = i, t = m, t = v, t = ts, s = i, s = b, s = f, s = m, s = w FROM edges;
SELECT 19, s = c, s = o, i = i, i = f, i = d, i = w, i = x, i = ts, b = b, b = c FROM edges;
SELECT 20, b = v, f = d, f = x, f = c, f = v, d = w, d = x, m = c, m = v, x = c FROM edges;
SELECT 21, x = v, c = c, c = ts, v = o, o = ts, t < s, t < b, t < c, t < v, t < o FROM edges;
SELECT 22, s < f, s < c, s < v, s < o, i < b, b < b, b < o, b < ts, f < f, f < w FROM edges;
SELECT 23, f < v, f < ts, d < x, d < o, m < x, m < c, m < o, x < x, x < o, c < c FROM edges;
SELECT 24, c < v, c < o, v < ts, o < ts, dt = ts, dt = ds, i = '12', t = 1.5, x = 12, dt = '2022-08-05' FROM edges;
SELECT 25, dt = '2022-08-05 10:00:00', i = NULL, dt <=> ts, c <=> '7 ', i <=> '12', ts >= ds, f >= 1.1, c >= '7 ', c >= '7', i >= '12' FROM edges;
SELECT 26, t >= 300, m >= 1.5, m >= 1.50001, b >= '9223372036854775806', i >= NULL, o >= 'true', dt != ts, ts != ds, y != y, f != f FROM edges;
SELECT 27, m != 1.50001, b != '9223372036854775806', x != 12, ts != '2024-02-29', i != NULL, dt > ts, d > f, d > 0, f > 1.1, t > 300 FROM edges;
SELECT 28, t > 1.5, m > 12, b > '9223372036854775806', dt <= ds, ts <= ds, f <= f, d <= f, d <= 0, c <= '7 ', i <= '12' FROM edges;
SELECT 29, i <= '12.0', m <= 1.50001, dt <= '2022-08-05', i <= NULL, f <= '1.1', m <= '1.5', cast(t AS BIGINT), cast(t AS DOUBLE), cast(t AS VARCHAR(5)), cast(t AS TIMESTAMP) FROM edges;
SELECT 30, cast(s AS SMALLINT), cast(s AS BIGINT), cast(s AS DECIMAL(5,2)), cast(i AS SMALLINT), cast(i AS FLOAT), cast(i AS DOUBLE), cast(i AS DECIMAL(5,2)) FROM edges;
SELECT 31, cast(i AS DECIMAL(38,18)), cast(b AS TINYINT), cast(b AS SMALLINT), cast(b AS FLOAT), cast(b AS DOUBLE), cast(b AS DECIMAL(5,2)), cast(b AS STRING), cast(f AS DOUBLE) FROM edges;
SELECT 32, cast(f AS STRING), cast(f AS CHAR(4)), cast(d AS DECIMAL(5,2)), cast(d AS DECIMAL(38,18)), cast(d AS STRING), cast(d AS CHAR(4)), cast(d AS VARCHAR(5)) FROM edges;
SELECT 33, cast(d AS BOOLEAN), cast(m AS TINYINT), cast(m AS DOUBLE), cast(m AS BOOLEAN), cast(m AS TIMESTAMP), cast(w AS BIGINT), cast(w AS DECIMAL(38,18)), cast(w AS VARCHAR(5)) FROM edges;
SELECT 34, cast(w AS TIMESTAMP), cast(x AS FLOAT), cast(x AS DECIMAL), cast(x AS STRING), cast(x AS VARCHAR(5)), cast(x AS BOOLEAN), cast(c AS FLOAT), cast(c AS DOUBLE) FROM edges;
SELECT 35, cast(c AS STRING), cast(c AS TIMESTAMP), cast(v AS BIGINT), cast(v AS DECIMAL(38,18)), cast(v AS DECIMAL), cast(v AS VARCHAR(5)), cast(v AS TIMESTAMP), cast(o AS INT) FROM edges;
SELECT 36, cast(o AS DOUBLE), cast(o AS STRING), cast(o AS BOOLEAN), cast(ts AS SMALLINT), cast(ts AS INT), cast(ts AS BIGINT), cast(ts AS FLOAT), cast(ts AS DOUBLE) FROM edges;
SELECT 37, cast(ts AS DECIMAL(5,2)), cast(ts AS STRING), cast(ts AS VARCHAR(5)), cast(ts AS BOOLEAN), cast(ds AS SMALLINT), cast(ds AS BIGINT), cast(ds AS FLOAT) FROM edges;
SELECT 38, cast(ds AS DECIMAL(5,2)), cast(ds AS DECIMAL(38,18)), cast(ds AS DECIMAL), cast(ds AS CHAR(4)), cast(ds AS TIMESTAMP), cast(dt AS BOOLEAN), cast(dt AS TIMESTAMP) FROM edges;
SELECT 39, cast(x AS DATE), if(id % 2 = 1, s, w), if(id % 2 = 1, s, x), if(id % 2 = 1, i, b), if(id % 2 = 1, i, w), if(id % 2 = 1, i, x), if(id % 2 = 1, b, f), if(id % 2 = 1, b, d) FROM edges;
SELECT 40, if(id % 2 = 1, f, m), if(id % 2 = 1, f, w), if(id % 2 = 1, d, w), if(id % 2 = 1, m, w), if(id % 2 = 1, w, x), if(id % 2 = 1, x, v), if(id % 2 = 1, c, v), if(o, dt, x) FROM edges;
SELECT 41, if(o, ts, x), greatest(d, m), greatest(i, x), greatest(x, c), greatest(f, d), greatest(dt, ts), greatest(o, o), least(t, i), least(i, x), least(f, d) FROM edges;
SELECT 42, abs(t), abs(s), abs(b), abs(w), abs(x), negative(f), negative(d), negative(w), negative(x), positive(i) FROM edges;
SELECT 43, positive(b), floor(s), floor(i), floor(f), floor(w), ceil(b), ceil(d), ceil(m), ceil(w), ceil(x) FROM edges;
SELECT 44, round(x), bround(t), bround(d), bround(w), bround(x), sign(i), sign(d), round(s, -1), round(i, 2), round(i, -3) FROM edges;
SELECT 45, round(i, 20), round(b, -1), round(f, -3), round(d, -1), round(d, -3), round(d, 20), bround(t, 20), bround(s, 2), bround(i, 2), bround(i, -3) FROM edges;
SELECT 46, bround(i, 20), bround(b, -1), bround(b, 20), bround(f, 2), bround(f, -3), bround(d, -3), bround(m, -3), bround(m, 20), bround(w, -3), m + 10L FROM edges;
SELECT 47, m * 1, m * 10L, m / 0.5, m / 10L, m % 0.5, w + 1, w + 100, w + 0.5, w * 1, w / 100 FROM edges;
SELECT 48, w % 100, w % 10L, i + 0.5, i % 100, i % 0.5, i % 10L FROM edges;
SELECT 'decimal', cast(if(id > 0, '0.1854', NULL) AS DECIMAL(12,12)) - cast(if(id > 0, '470472990059.', NULL) AS DECIMAL(19,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.', NULL) AS DECIMAL(5,2)) / cast(if(id > 0, '-079531597582595.', NULL) AS DECIMAL(19,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.899885640962', NULL) AS DECIMAL(30,30)) < cast(if(id > 0, '-35664021587782860007216301.5773', NULL) AS DECIMAL(38,6)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.382285', NULL) AS DECIMAL(19,9)) + cast(if(id > 0, '-171765.', NULL) AS DECIMAL(12,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '0.787481', NULL) AS DECIMAL(12,12)) + cast(if(id > 0, '-39.', NULL) AS DECIMAL(18,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '08.', NULL) AS DECIMAL(20,6)) < cast(if(id > 0, '-0.216965', NULL) AS DECIMAL(12,12)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.', NULL) AS DECIMAL(18,18)) % cast(if(id > 0, '-23973.', NULL) AS DECIMAL(18,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '35985750011523523129774573.', NULL) AS DECIMAL(30,0)) % cast(if(id > 0, '36735202.6', NULL) AS DECIMAL(38,2)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '1600925430.5512655772', NULL) AS DECIMAL(30,15)) / cast(if(id > 0, '-02946.32', NULL) AS DECIMAL(12,2)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '8558433206450311283462055646.', NULL) AS DECIMAL(38,0)) / cast(if(id > 0, '-736.5258', NULL) AS DECIMAL(19,9)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.3361', NULL) AS DECIMAL(12,12)) - cast(if(id > 0, '95122570673517098629917867499384131991.', NULL) AS DECIMAL(38,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '26760384673173537.', NULL) AS DECIMAL(20,0)) % cast(if(id > 0, '-02588594847931653.', NULL) AS DECIMAL(19,2)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-6.6', NULL) AS DECIMAL(5,2)) / cast(if(id > 0, '-0.920', NULL) AS DECIMAL(12,12)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '0.38563', NULL) AS DECIMAL(19,19)) % cast(if(id > 0, '-42.325790963', NULL) AS DECIMAL(20,10)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '16194976251173727.70', NULL) AS DECIMAL(38,2)) % cast(if(id > 0, '9.', NULL) AS DECIMAL(18,9)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.', NULL) AS DECIMAL(5,0)) / cast(if(id > 0, '0.498150', NULL) AS DECIMAL(19,19)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.415990090311078797', NULL) AS DECIMAL(30,30)) / cast(if(id > 0, '-62095365.5965', NULL) AS DECIMAL(30,6)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '2690100240695503106878.', NULL) AS DECIMAL(30,0)) / cast(if(id > 0, '-0.', NULL) AS DECIMAL(5,5)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.28', NULL) AS DECIMAL(5,2)) % cast(if(id > 0, '0852953841855855099.', NULL) AS DECIMAL(38,0)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '34103754.33855', NULL) AS DECIMAL(18,9)) / cast(if(id > 0, '5424373805.', NULL) AS DECIMAL(30,6)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-0.9226', NULL) AS DECIMAL(5,5)) / cast(if(id > 0, '-3535022117968967205687285.049', NULL) AS DECIMAL(38,6)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '482439140.4', NULL) AS DECIMAL(12,2)) % cast(if(id > 0, '4.86095237', NULL) AS DECIMAL(20,10)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '-593769249.', NULL) AS DECIMAL(20,0)) < cast(if(id > 0, '-4179204604267000.', NULL) AS DECIMAL(18,2)) FROM edges LIMIT 1;
SELECT 'decimal', cast(if(id > 0, '7374.48511', NULL) AS DECIMAL(18,9)) / cast(if(id > 0, '-949242392.5', NULL) AS DECIMAL(18,2)) FROM edges LIMIT 1;
CREATE VIEW results AS SELECT
  i + f AS c0, i + x AS c1, b + m AS c2, d + w AS c3, w + w AS c4,
  x + m AS c5, t * b AS c6, f * c AS c7, w * i AS c8, w * d AS c9,
  w * x AS c10, x * t AS c11, x * b AS c12, x * w AS c13, t / t AS c14,
  t / s AS c15, t / m AS c16, b / i AS c17, b / w AS c18, f / w AS c19,
  d / m AS c20, m / s AS c21, w / d AS c22, w / w AS c23, t % f AS c24,
  s % d AS c25, f % t AS c26, f % d AS c27, f % m AS c28, f % c AS c29,
  d % m AS c30, m % i AS c31, w % c AS c32, x % c AS c33, t DIV b AS c34,
  b DIV b AS c35, pmod(t, t) AS c36, pmod(t, i) AS c37, pmod(t, d) AS c38, pmod(i, i) AS c39,
  pmod(b, i) AS c40, pmod(d, t) AS c41, pmod(x, d) AS c42, b & b AS c43, if(id % 2 = 1, t, s) AS c44,
  if(id % 2 = 1, s, i) AS c45, if(id % 2 = 1, i, d) AS c46, if(id % 2 = 1, b, x) AS c47, if(o, dt, x) AS c48, if(o, ts, x) AS c49,
  greatest(dt, ts) AS c50, greatest(o, o) AS c51, least(i, x) AS c52, least(dt, ts) AS c53, negative(b) AS c54,
  positive(s) AS c55, positive(b) AS c56, positive(f) AS c57, floor(d) AS c58, floor(w) AS c59,
  ceil(t) AS c60, ceil(i) AS c61, ceil(d) AS c62, ceil(w) AS c63, ceil(x) AS c64,
  round(s) AS c65, round(b) AS c66, round(f) AS c67, round(w) AS c68, bround(d) AS c69,
  bround(m) AS c70, sign(i) AS c71, round(s, 20) AS c72, round(d, 2) AS c73, round(d, 20) AS c74,
  round(m, -1) AS c75, round(w, 20) AS c76, bround(b, -1) AS c77, bround(m, 2) AS c78, bround(m, -1) AS c79,
  bround(w, -1) AS c80, m + 0.5 AS c81, m * 0.5 AS c82, m * 10L AS c83, m / 1 AS c84,
  m / 10L AS c85, w + 100 AS c86, w / 1 AS c87, w / 10L AS c88, i * 100 AS c89
FROM edges;
DESCRIBE results;

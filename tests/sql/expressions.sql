--@test: a row that fails in one column keeps its other columns
CREATE STREAM trips (id INT KEY, metres INT, seconds INT, note STRING) WITH (KAFKA_TOPIC='trips', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM speeds AS SELECT id, metres / seconds AS speed, CAST(note AS INT) AS stops, metres FROM trips;
INSERT INTO trips VALUES (1, 900, 0, '3');
INSERT INTO trips VALUES (2, 900, 60, 'none');
ASSERT VALUES speeds (id, speed, stops, metres) VALUES (1, NULL, 3, 900);
ASSERT VALUES speeds (id, speed, stops, metres) VALUES (2, 15, NULL, 900);

--@test: a filter drops the rows on which it fails
CREATE STREAM trips (id INT KEY, metres INT, seconds INT) WITH (KAFKA_TOPIC='trips', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM slow AS SELECT * FROM trips WHERE NOT metres / seconds > 10;
INSERT INTO trips VALUES (1, 900, 0);
INSERT INTO trips VALUES (2, NULL, 60);
INSERT INTO trips VALUES (3, 300, 60);
ASSERT VALUES slow (id, metres) VALUES (3, 300);

--@test: a failing function is NULL to the function around it, but failing arithmetic is not
CREATE STREAM forms (id INT KEY, born STRING, age INT) WITH (KAFKA_TOPIC='forms', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM tidy AS SELECT id,
  IFNULL(PARSE_DATE(born, 'dd.MM.yyyy'), CAST('2000' AS DATE)) AS born,
  IFNULL(age + 1, 0) AS next_age FROM forms;
INSERT INTO forms VALUES (1, 'long ago', NULL);
INSERT INTO forms VALUES (2, '09.07.1991', 40);
ASSERT VALUES tidy (id, born, next_age) VALUES (1, '2000-01-01', NULL);
ASSERT VALUES tidy (id, born, next_age) VALUES (2, '1991-07-09', 41);

--@test: decimals stay exact past 38 digits
CREATE STREAM holdings (id INT KEY, units DECIMAL(30, 0), price DECIMAL(20, 10)) WITH (KAFKA_TOPIC='holdings', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM worth AS SELECT id, units * price AS total FROM holdings;
INSERT INTO holdings VALUES (1, 100000000000000000000000000001., 3000000000.0000000007);
ASSERT VALUES worth (id, total) VALUES (1, 300000000000000000070000000003000000000.0000000007);

--@test: a string beside ROWTIME is a time
CREATE STREAM pings (id INT KEY, host STRING) WITH (KAFKA_TOPIC='pings', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM second_hour AS SELECT * FROM pings WHERE ROWTIME BETWEEN '1970-01-01T01' AND '1970-01-01T03:00+01:00';
INSERT INTO pings (ROWTIME, id, host) VALUES (3599999, 1, 'early');
INSERT INTO pings (ROWTIME, id, host) VALUES (7200001, 2, 'late');
INSERT INTO pings (ROWTIME, id, host) VALUES (7200000, 3, 'in time');
ASSERT VALUES second_hour (id, host) VALUES (3, 'in time');

--@test: a lambda sees columns and outer parameters, and its own hide them
CREATE STREAM grids (id INT KEY, cells ARRAY<ARRAY<INT>>, n INT) WITH (KAFKA_TOPIC='grids', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM shifted AS SELECT id,
  TRANSFORM(cells, line => TRANSFORM(line, cell => cell * n + line[1])) AS scaled,
  TRANSFORM(cells, n => REDUCE(n, 0, (total, n) => total + n) + n[-1]) AS sums FROM grids;
INSERT INTO grids VALUES (1, ARRAY[ARRAY[1, 2], ARRAY[5]], 10);
ASSERT VALUES shifted (id, scaled, sums) VALUES (1, ARRAY[ARRAY[11, 21], ARRAY[55]], ARRAY[5, 10]);

--@test: a time unit is a column's name where no unit is wanted
CREATE STREAM shifts (id INT KEY, hours INT, began TIMESTAMP) WITH (KAFKA_TOPIC='shifts', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM ends AS SELECT id, TIMESTAMPADD(HOURS, IFNULL(hours, 8), began) AS ended FROM shifts;
INSERT INTO shifts VALUES (1, NULL, '2031-07-09T22:00');
INSERT INTO shifts VALUES (2, 1, '2031-07-09T22:00');
ASSERT VALUES ends (id, ended) VALUES (1, '2031-07-10T06:00');
ASSERT VALUES ends (id, ended) VALUES (2, '2031-07-09T23:00');

--@test: aggregates stand inside any expression
CREATE STREAM votes (motion STRING KEY, member STRING) WITH (KAFKA_TOPIC='votes', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE turnout AS SELECT motion,
  CASE WHEN COUNT(DISTINCT member) < COUNT(*) THEN motion || ' is void' ELSE 'fair' END AS verdict
  FROM votes GROUP BY motion;
INSERT INTO votes VALUES ('budget', 'ada');
INSERT INTO votes VALUES ('budget', 'ada');
ASSERT VALUES turnout (motion, verdict) VALUES ('budget', 'fair');
ASSERT VALUES turnout (motion, verdict) VALUES ('budget', 'budget is void');

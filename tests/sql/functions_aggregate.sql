--@test: totals and extremes skip NULLs
CREATE STREAM sales (shop INT KEY, units INT, price DECIMAL(5, 2), item STRING, extras ARRAY<INT>)
  WITH (KAFKA_TOPIC='sales', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE totals AS SELECT shop, COUNT(*) AS n, COUNT(units) AS known, SUM(units) AS sold,
  AVG(units) AS mean, SUM(price) AS takings, MIN(units) AS fewest, MAX(item) AS last_item,
  SUM_LIST(extras) AS extras FROM sales GROUP BY shop;
INSERT INTO sales VALUES (1, NULL, NULL, NULL, NULL);
INSERT INTO sales VALUES (1, 6, 1.25, 'tea', ARRAY[1, NULL]);
INSERT INTO sales VALUES (1, 3, 2.50, 'jam', ARRAY[2, 4]);
ASSERT VALUES totals VALUES (1, 1, 0, 0, 0, 0.00, NULL, NULL, 0);
ASSERT VALUES totals VALUES (1, 2, 1, 6, 6, 1.25, 6, 'tea', 1);
ASSERT VALUES totals VALUES (1, 3, 2, 9, 4.5, 3.75, 3, 'tea', 7);

--@test: spread and correlation
CREATE STREAM samples (id INT KEY, x INT, y DOUBLE) WITH (KAFKA_TOPIC='samples', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE stats AS SELECT id, STDDEV_SAMPLE(x) AS deviation, STDDEV_SAMP(x) AS variance,
  CORRELATION(x, y) AS r FROM samples GROUP BY id HAVING COUNT(*) = 3;
INSERT INTO samples VALUES (1, 2, 1);
INSERT INTO samples VALUES (1, 5, 3);
INSERT INTO samples VALUES (1, 8, 2);
ASSERT VALUES stats VALUES (1, 3, 9, 0.5);

--@test: collecting and ranking
CREATE STREAM votes (poll INT KEY, choice STRING, weight INT) WITH (KAFKA_TOPIC='votes', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE results AS SELECT poll, COLLECT_LIST(choice) AS cast_votes, COLLECT_SET(choice) AS choices,
  COUNT_DISTINCT(choice) AS n, HISTOGRAM(choice) AS tally, TOPK(weight, 2) AS heaviest,
  TOPKDISTINCT(weight, 2) AS weights, TOPK(weight, choice, 1)[1]->`col0` AS loudest
  FROM votes GROUP BY poll HAVING COUNT(*) = 4;
INSERT INTO votes VALUES (1, 'no', 2);
INSERT INTO votes VALUES (1, 'yes', 7);
INSERT INTO votes VALUES (1, NULL, NULL);
INSERT INTO votes VALUES (1, 'no', 7);
ASSERT VALUES results VALUES (1, ARRAY['no', 'yes', NULL, 'no'], ARRAY['no', 'yes', NULL], 2,
  MAP('no' := 2, 'yes' := 1), ARRAY[7, 7], ARRAY[7, 2], 'yes');

--@test: the first and last values to arrive
CREATE STREAM moves (id INT KEY, room STRING) WITH (KAFKA_TOPIC='moves', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE trail AS SELECT id, EARLIEST_BY_OFFSET(room) AS first_room, LATEST_BY_OFFSET(room) AS last_room,
  LATEST_BY_OFFSET(room, false) AS last_report, EARLIEST_BY_OFFSET(room, 2, false) AS first_reports,
  LATEST_BY_OFFSET(room, 2) AS last_rooms FROM moves GROUP BY id HAVING COUNT(*) = 5;
INSERT INTO moves VALUES (1, NULL);
INSERT INTO moves VALUES (1, 'hall');
INSERT INTO moves VALUES (1, 'lab');
INSERT INTO moves VALUES (1, 'roof');
INSERT INTO moves VALUES (1, NULL);
ASSERT VALUES trail VALUES (1, 'hall', 'roof', NULL, ARRAY[NULL, 'hall'], ARRAY['lab', 'roof']);

--@test: merged sessions keep the order of arrival, not that of time
CREATE STREAM moves (id INT KEY, room STRING) WITH (KAFKA_TOPIC='moves', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE visits AS SELECT id, EARLIEST_BY_OFFSET(room) AS first_room, LATEST_BY_OFFSET(room, 2) AS last_rooms
  FROM moves WINDOW SESSION (10 SECONDS, GRACE PERIOD 1 HOUR) GROUP BY id HAVING COUNT(*) = 3;
INSERT INTO moves (ROWTIME, id, room) VALUES (21000, 1, 'roof');
INSERT INTO moves (ROWTIME, id, room) VALUES (5000, 1, 'hall');
INSERT INTO moves (ROWTIME, id, room) VALUES (13000, 1, 'lab');
ASSERT VALUES visits (id, first_room, last_rooms) VALUES (1, 'roof', ARRAY['hall', 'lab']);

--@test: an update to a table takes the old row back
CREATE TABLE staff (id INT PRIMARY KEY, team STRING, city STRING, age INT)
  WITH (KAFKA_TOPIC='staff', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE teams AS SELECT team, ATTR(city) AS base, HISTOGRAM(city) AS cities, COLLECT_LIST(age) AS ages,
  AVG(age) AS mean FROM staff GROUP BY team;
INSERT INTO staff VALUES (1, 'ops', 'Graz', 30);
INSERT INTO staff VALUES (2, 'ops', 'Linz', 50);
INSERT INTO staff VALUES (1, 'ops', 'Linz', 31);
ASSERT VALUES teams VALUES ('ops', 'Graz', MAP('Graz' := 1), ARRAY[30], 30);
ASSERT VALUES teams VALUES ('ops', NULL, MAP('Graz' := 1, 'Linz' := 1), ARRAY[30, 50], 40);
ASSERT VALUES teams VALUES ('ops', 'Linz', MAP('Linz' := 2), ARRAY[50, 31], 40.5);

--@test: a setting limits what is collected
SET 'ksql.functions.collect_list.limit' = '1';
CREATE STREAM votes (poll INT KEY, choice STRING) WITH (KAFKA_TOPIC='votes', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE results AS SELECT poll, COLLECT_LIST(choice) AS choices FROM votes GROUP BY poll;
INSERT INTO votes VALUES (1, 'no');
INSERT INTO votes VALUES (1, 'yes');
ASSERT VALUES results VALUES (1, ARRAY['no']);
ASSERT VALUES results VALUES (1, ARRAY['no']);

--@test: TOPK keeps at least one value
--@expected.message: k must be 1 or more
CREATE STREAM input (id INT KEY, n INT) WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE output AS SELECT id, TOPK(n, 0) FROM input GROUP BY id;

--@test: a decimal sum is NULL for as long as it does not fit its type
CREATE STREAM moves (id INT KEY, amount DECIMAL(2, 1)) WITH (KAFKA_TOPIC='moves', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE balances AS SELECT id, SUM(amount) AS balance FROM moves GROUP BY id;
INSERT INTO moves VALUES (1, 7.5);
INSERT INTO moves VALUES (1, 7.5);
INSERT INTO moves VALUES (1, -6.0);
ASSERT VALUES balances VALUES (1, 7.5);
ASSERT VALUES balances VALUES (1, NULL);
ASSERT VALUES balances VALUES (1, 9.0);

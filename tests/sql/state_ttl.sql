--@test: each write renews a key, and an expired one starts anew
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;
INSERT INTO s VALUES ('a', 1);
INSERT INTO s VALUES ('b', 1);
ADVANCE CLOCK BY 59 MINUTES;
INSERT INTO s VALUES ('a', 1);
ADVANCE CLOCK BY 1 MINUTE;
INSERT INTO s VALUES ('a', 1);
INSERT INTO s VALUES ('b', 10);
ASSERT VALUES o (k, total) VALUES ('a', 1);
ASSERT VALUES o (k, total) VALUES ('b', 1);
ASSERT VALUES o (k, total) VALUES ('a', 2);
ASSERT VALUES o (k, total) VALUES ('a', 3);
ASSERT VALUES o (k, total) VALUES ('b', 10);

--@test: it goes by the clock and not by event time, after a repartition too
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT x, COUNT(*) AS n FROM s GROUP BY x;
INSERT INTO s (ROWTIME, k, x) VALUES (1, 'a', 7);
INSERT INTO s (ROWTIME, k, x) VALUES (999999999, 'b', 7);
ADVANCE CLOCK BY 2 HOURS;
INSERT INTO s (ROWTIME, k, x) VALUES (999999999, 'c', 7);
INSERT INTO s (ROWTIME, k, x) VALUES (999999999, 'd', 7);
ASSERT VALUES o (n) VALUES (1);
ASSERT VALUES o (n) VALUES (2);
ASSERT VALUES o (n) VALUES (1);
ASSERT VALUES o (n) VALUES (2);

--@test: the table of a join forgets a row that is only read
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE t (k STRING PRIMARY KEY, x INT) WITH (KAFKA_TOPIC='t', VALUE_FORMAT='JSON');
CREATE STREAM o (k STRING KEY, y INT) WITH (KAFKA_TOPIC='o', VALUE_FORMAT='JSON');
INSERT INTO o WITH (STATE_TTL='10 SECONDS') SELECT s.k AS k, t.x AS y FROM s LEFT JOIN t ON s.k = t.k;
INSERT INTO t VALUES ('a', 5);
ADVANCE CLOCK BY 9 SECONDS;
INSERT INTO s VALUES ('a', 1);
ADVANCE CLOCK BY 1 SECOND;
INSERT INTO s VALUES ('a', 2);
ASSERT VALUES o (y) VALUES (5);
ASSERT VALUES o (y) VALUES (NULL);

--@test: the deletion of an expired row still reaches the topic
CREATE TABLE t (k STRING PRIMARY KEY, x INT) WITH (KAFKA_TOPIC='t', VALUE_FORMAT='JSON');
CREATE TABLE u (k STRING PRIMARY KEY, y INT) WITH (KAFKA_TOPIC='u', VALUE_FORMAT='JSON');
CREATE TABLE filtered WITH (STATE_TTL='1 HOUR') AS SELECT * FROM t WHERE x > 0;
CREATE TABLE joined WITH (STATE_TTL='1 HOUR') AS SELECT t.k AS k, x, y FROM t JOIN u ON t.k = u.k;
INSERT INTO t VALUES ('a', 1);
INSERT INTO u VALUES ('a', 2);
ADVANCE CLOCK BY 1 HOUR;
DELETE FROM t WHERE k = 'a';
ASSERT VALUES filtered (k, x) VALUES ('a', 1);
ASSERT NULL VALUES filtered (k) KEY ('a');
ASSERT VALUES joined (k, x, y) VALUES ('a', 1, 2);
ASSERT NULL VALUES joined (k) KEY ('a');

--@test: a pull query does not find expired rows in the table's topic
--@expected.error: refused
--@expected.message: would read the topic of O
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;
EXPLAIN SELECT s.k, SUM(total) FROM s JOIN o ON s.k = o.k GROUP BY s.k;

--@test: a changed TTL holds from each key's next write
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;
INSERT INTO s VALUES ('a', 1);
INSERT INTO s VALUES ('b', 1);
CREATE OR REPLACE TABLE o WITH (STATE_TTL='1 DAY') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;
INSERT INTO s VALUES ('a', 1);
ADVANCE CLOCK BY 2 HOURS;
INSERT INTO s VALUES ('a', 1);
INSERT INTO s VALUES ('b', 1);
ASSERT VALUES o (k, total) VALUES ('a', 1);
ASSERT VALUES o (k, total) VALUES ('b', 1);
ASSERT VALUES o (k, total) VALUES ('a', 2);
ASSERT VALUES o (k, total) VALUES ('a', 3);
ASSERT VALUES o (k, total) VALUES ('b', 1);

--@test: a TTL is not added in place
--@expected.error: refused
--@expected.message: can only be changed, not added
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o AS SELECT k, SUM(x) AS total FROM s GROUP BY k;
CREATE OR REPLACE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;

--@test: a TTL needs state
--@expected.error: refused
--@expected.message: keeps no keys for STATE_TTL
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE STREAM o WITH (STATE_TTL='1 HOUR') AS SELECT * FROM s;

--@test: a window has its retention
--@expected.error: refused
--@expected.message: A window has its RETENTION
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT k, SUM(x) AS total FROM s WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY k;

--@test: expired rows could not be taken back
--@expected.error: refused
--@expected.message: an aggregate of a table
CREATE TABLE t (k STRING PRIMARY KEY, x INT) WITH (KAFKA_TOPIC='t', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='1 HOUR') AS SELECT x, COUNT(*) AS n FROM t GROUP BY x;

--@test: a TTL is a duration
--@expected.error: refused
--@expected.message: STATE_TTL takes a duration
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='a week') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;

--@test: a TTL is not zero
--@expected.error: refused
--@expected.message: longer than 0
CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');
CREATE TABLE o WITH (STATE_TTL='0 DAYS') AS SELECT k, SUM(x) AS total FROM s GROUP BY k;

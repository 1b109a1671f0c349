--@test: an update takes the place of a minute's last row, also when it leaves the filter
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY kind;
CREATE TABLE hours AS SELECT kind, SUM(seen) AS seen, COUNT(*) AS minutes FROM minutes WINDOW TUMBLING (SIZE 1 HOUR)
  WHERE seen < 10 GROUP BY kind;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (61000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (2000, 'wren', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (62000, 'wren', 'pier', 8);
ASSERT VALUES hours (WINDOWSTART, seen, minutes) VALUES (0, 1, 1);
ASSERT VALUES hours (WINDOWSTART, seen, minutes) VALUES (0, 3, 2);
ASSERT VALUES hours (WINDOWSTART, seen, minutes) VALUES (0, 7, 2);
ASSERT VALUES hours (WINDOWSTART, seen, minutes) VALUES (0, 5, 1);

--@test: a final hour waits for the minutes' grace period
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD 5 MINUTES) GROUP BY kind;
CREATE TABLE hours AS SELECT kind, SUM(seen) AS seen FROM minutes WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY kind EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3590000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3800000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3591000, 'wren', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3900000, 'wren', 'pier', 8);
ASSERT VALUES hours (WINDOWSTART, seen) VALUES (0, 5);

--@test: the same when the minutes repartition
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=3, WATERMARK_DELAY='1 SECOND');
CREATE TABLE minutes AS SELECT site, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD 5 MINUTES) GROUP BY site;
CREATE TABLE hours AS SELECT site, SUM(seen) AS seen FROM minutes WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY site EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3590000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3900999, 'owl', 'dune', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3591000, 'lark', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3901000, 'owl', 'dune', 8);
ASSERT VALUES hours (site, WINDOWSTART, seen) VALUES ('pier', 0, 5);

--@test: an update of a minute that has expired is late, and is not counted twice
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY kind;
CREATE TABLE hours AS SELECT kind, SUM(seen) AS seen FROM minutes WINDOW TUMBLING (SIZE 1 HOUR, GRACE PERIOD 0 SECONDS) GROUP BY kind;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (36000000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (2000, 'wren', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (36001000, 'wren', 'pier', 8);
ASSERT VALUES hours (WINDOWSTART, seen) VALUES (0, 1);
ASSERT VALUES hours (WINDOWSTART, seen) VALUES (36000000, 2);
ASSERT VALUES hours (WINDOWSTART, seen) VALUES (36000000, 10);

--@test: final minutes give final hours, to the last when the source falls silent
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1, IDLE_TIMEOUT='10 SECONDS');
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY kind EMIT FINAL;
CREATE TABLE hours AS SELECT kind, SUM(seen) AS seen FROM minutes WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY kind EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (61000, 'wren', 'pier', 2);
ADVANCE CLOCK BY 1 MINUTE;
ADVANCE CLOCK BY 1 HOUR;
ASSERT VALUES hours (WINDOWSTART, seen) VALUES (0, 3);

--@test: a subquery's windows close the coarser ones, though other partitions are empty
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE hours AS SELECT SUM(seen) AS seen, MAX(seen) AS most FROM (
    SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY kind)
  WINDOW TUMBLING (SIZE 1 HOUR) EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (2000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (61000, 'owl', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3600000, 'wren', 'pier', 8);
ASSERT VALUES hours (WINDOWSTART, seen, most) VALUES (0, 7, 4);

--@test: any function can aggregate a final subquery
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE hours AS SELECT kind, TOPK(seen, 2) AS best FROM (
    SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD 1 MINUTE) GROUP BY kind EMIT FINAL)
  WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY kind EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (61000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3599000, 'wren', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3659999, 'wren', 'pier', 8);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3598000, 'wren', 'pier', 16);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (3660000, 'wren', 'pier', 32);
ASSERT VALUES hours (WINDOWSTART, best) VALUES (0, ARRAY[20, 2]);

--@test: hopping windows are regrouped by the same window
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE most AS SELECT MAX(seen) AS seen, COUNT(*) AS kinds FROM (
    SELECT kind, SUM(seen) AS seen FROM birds WINDOW HOPPING (SIZE 10 SECONDS, ADVANCE BY 5 SECONDS) GROUP BY kind)
  WINDOW HOPPING (SIZE 10 SECONDS, ADVANCE BY 5 SECONDS) EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (6000, 'owl', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (7000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (15000, 'wren', 'pier', 8);
ASSERT VALUES most (WINDOWSTART, seen, kinds) VALUES (0, 5, 2);
ASSERT VALUES most (WINDOWSTART, seen, kinds) VALUES (5000, 2, 2);

--@test: finer windows must fit into the coarser
--@expected.error: refused
--@expected.message: multiples of 7 MINUTES
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 7 MINUTES) GROUP BY kind;
CREATE TABLE coarse AS SELECT kind, SUM(seen) FROM minutes WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY kind;

--@test: days in UTC do not fit into those of a zone
--@expected.error: refused
--@expected.message: straddle
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 DAY) GROUP BY kind;
CREATE TABLE coarse AS SELECT kind, SUM(seen) FROM minutes WINDOW TUMBLING (SIZE 7 DAYS, TIME ZONE 'Europe/Berlin') GROUP BY kind;

--@test: overlapping windows are not rolled up
--@expected.error: refused
--@expected.message: count a row several times
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW HOPPING (SIZE 2 MINUTES, ADVANCE BY 1 MINUTE) GROUP BY kind;
CREATE TABLE coarse AS SELECT kind, SUM(seen) FROM minutes WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY kind;

--@test: sessions are not rolled up
--@expected.error: refused
--@expected.message: cannot be rolled up
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW SESSION (1 MINUTE) GROUP BY kind;
CREATE TABLE coarse AS SELECT kind, SUM(seen) FROM minutes WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY kind;

--@test: a rollup keeps no late rows
--@expected.error: refused
--@expected.message: window over the stream
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE minutes AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY kind;
CREATE TABLE coarse AS SELECT kind, SUM(seen) FROM minutes WINDOW TUMBLING (SIZE 1 HOUR, LATE ROWS INTO missed) GROUP BY kind;

--@test: a late row goes whole into a stream like its source
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
ASSERT STREAM missed (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='MISSED', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE missed_counts AS SELECT kind, COUNT(*) AS n FROM missed GROUP BY kind;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (9999, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10001, 'wren', 'pier', 4);
ASSERT VALUES missed (ROWTIME, kind, site, seen) VALUES (9999, 'wren', 'pier', 2);
ASSERT VALUES missed_counts (kind, n) VALUES ('wren', 1);
ASSERT VALUES counts (WINDOWSTART, seen) VALUES (10000, 1);
ASSERT VALUES counts (WINDOWSTART, seen) VALUES (10000, 5);

--@test: a row from an idle partition, for a window that has closed meanwhile, is kept
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (20000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'owl', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (2000, 'lark', 'pier', 4);
ASSERT VALUES missed (kind, seen) VALUES ('owl', 2);
ASSERT VALUES missed (kind, seen) VALUES ('lark', 4);

--@test: a row is late only if all its hopping windows have closed
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW HOPPING (SIZE 20 SECONDS, ADVANCE BY 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (30000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (25000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (15000, 'wren', 'pier', 4);
ASSERT VALUES counts (WINDOWSTART, seen) VALUES (20000, 1);
ASSERT VALUES counts (WINDOWSTART, seen) VALUES (30000, 1);
ASSERT VALUES counts (WINDOWSTART, seen) VALUES (20000, 3);
ASSERT VALUES missed (seen) VALUES (4);

--@test: sessions and sliding windows keep late rows, and can share a stream
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE visits AS SELECT kind, SUM(seen) AS seen FROM birds
  WINDOW SESSION (5 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY kind;
CREATE TABLE recent AS SELECT kind, SUM(seen) AS seen FROM birds
  WINDOW SLIDING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY kind;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (30000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (25000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (20000, 'owl', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 8);
ASSERT VALUES missed (seen) VALUES (4);
ASSERT VALUES missed (seen) VALUES (4);
ASSERT VALUES missed (seen) VALUES (8);
ASSERT VALUES missed (seen) VALUES (8);

--@test: the late rows of a join have the columns of both sides
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE kinds (kind STRING PRIMARY KEY, family STRING) WITH (KAFKA_TOPIC='kinds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT family, SUM(seen) AS seen FROM birds b JOIN kinds k ON b.kind = k.kind
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY family;
INSERT INTO kinds (ROWTIME, kind, family) VALUES (1, 'owl', 'raptors');
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10000, 'owl', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (2000, 'owl', 'dune', 2);
ASSERT VALUES missed (b_kind, b_site, b_seen, k_family) VALUES ('owl', 'dune', 2, 'raptors');

--@test: a replacement can begin to keep late rows, and passes on new columns
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10000, 'wren', 'pier', 1);
CREATE OR REPLACE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 2);
ASSERT VALUES missed (seen) VALUES (2);
ALTER STREAM birds ADD COLUMN note STRING;
CREATE OR REPLACE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen, note) VALUES (2000, 'wren', 'pier', 4, 'ringed');
ASSERT VALUES missed (seen, note) VALUES (4, 'ringed');
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (11000, 'wren', 'pier', 8);
ASSERT VALUES counts (seen) VALUES (1);
ASSERT VALUES counts (seen) VALUES (9);

--@test: a stream that was declared before takes the rows in its own format
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM missed (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='too-late', VALUE_FORMAT='AVRO', PARTITIONS=2);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'dune', 2);
ASSERT VALUES missed (kind, site, seen) VALUES ('wren', 'dune', 2);

--@test: the stream outlives its table
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 2);
DROP TABLE counts;
ASSERT VALUES missed (seen) VALUES (2);
DROP STREAM missed;

--@test: the stream cannot be dropped under its query
--@expected.error: refused
--@expected.message: First DROP TABLE COUNTS
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;
DROP STREAM missed;

--@test: a stream with other columns is refused
--@expected.error: refused
--@expected.message: it has the columns
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM missed (kind STRING KEY, seen INT) WITH (KAFKA_TOPIC='missed', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO missed) GROUP BY site;

--@test: late rows cannot go back into the source
--@expected.error: refused
--@expected.message: the query reads or writes its topic
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO birds) GROUP BY site;

--@test: late rows cannot go into the result
--@expected.error: refused
--@expected.message: it is a table
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT site, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 0 SECONDS, LATE ROWS INTO counts) GROUP BY site;

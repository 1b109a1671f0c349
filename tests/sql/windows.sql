--@test: a tumbling window takes rows until its grace period ends
CREATE STREAM birds (kind STRING KEY, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT kind, WINDOWSTART AS opens, WINDOWEND AS closes, SUM(seen) AS seen FROM birds
  WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD 20 SECONDS) GROUP BY kind;
ASSERT TABLE counts WITH (WINDOW_TYPE='TUMBLING', WINDOW_SIZE='60 SECONDS');
INSERT INTO birds (ROWTIME, kind, seen) VALUES (79999, 'wren', 1);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (30000, 'wren', 2);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (80000, 'wren', 4);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (31000, 'wren', 8);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (61000, 'wren', 16);
ASSERT VALUES counts (kind, opens, closes, seen) VALUES ('wren', 60000, 120000, 1);
ASSERT VALUES counts (kind, opens, closes, seen) VALUES ('wren', 0, 60000, 2);
ASSERT VALUES counts (kind, opens, closes, seen) VALUES ('wren', 60000, 120000, 5);
ASSERT VALUES counts (kind, opens, closes, seen) VALUES ('wren', 60000, 120000, 21);

--@test: with no grace period, a window closes a day after it starts
CREATE STREAM birds (kind STRING KEY, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT kind, SUM(seen) AS seen FROM birds GROUP BY kind WINDOW TUMBLING (SIZE 1 HOUR);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (86399999, 'owl', 1);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (1000, 'lark', 2);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (86400000, 'owl', 4);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (2000, 'lark', 8);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (3600000, 'lark', 16);
ASSERT VALUES counts (kind, seen) VALUES ('owl', 1);
ASSERT VALUES counts (kind, seen) VALUES ('lark', 2);
ASSERT VALUES counts (kind, seen) VALUES ('owl', 4);
ASSERT VALUES counts (kind, seen) VALUES ('lark', 16);

--@test: a row counts in each hopping window that covers it
CREATE STREAM gusts (mast STRING, knots INT) WITH (KAFKA_TOPIC='gusts', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE peaks AS SELECT mast, WINDOWSTART AS opens, MAX(knots) AS knots FROM gusts
  WINDOW HOPPING (SIZE 20 SECONDS, ADVANCE BY 10 SECONDS) GROUP BY mast;
INSERT INTO gusts (ROWTIME, mast, knots) VALUES (14000, 'pier', 31);
INSERT INTO gusts (ROWTIME, mast, knots) VALUES (23000, 'pier', 18);
ASSERT VALUES peaks (opens, knots) VALUES (0, 31);
ASSERT VALUES peaks (opens, knots) VALUES (10000, 31);
ASSERT VALUES peaks (opens, knots) VALUES (10000, 31);
ASSERT VALUES peaks (opens, knots) VALUES (20000, 18);

--@test: a row between two sessions merges them
CREATE STREAM taps (player STRING KEY, points INT) WITH (KAFKA_TOPIC='taps', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE rounds AS SELECT player, WINDOWSTART AS opens, WINDOWEND AS closes, SUM(points) AS points FROM taps
  WINDOW SESSION (10 SECONDS) GROUP BY player;
INSERT INTO taps (ROWTIME, player, points) VALUES (1000, 'ines', 1);
INSERT INTO taps (ROWTIME, player, points) VALUES (19000, 'ines', 2);
INSERT INTO taps (ROWTIME, player, points) VALUES (10000, 'ines', 4);
ASSERT VALUES rounds (opens, closes, points) VALUES (1000, 1000, 1);
ASSERT VALUES rounds (opens, closes, points) VALUES (19000, 19000, 2);
ASSERT NULL VALUES rounds (player) KEY ('ines');
ASSERT NULL VALUES rounds (player) KEY ('ines');
ASSERT VALUES rounds (opens, closes, points) VALUES (1000, 19000, 7);

--@test: EMIT FINAL gives one row for each window that passes HAVING, when it closes
CREATE STREAM faults (line STRING KEY, code INT) WITH (KAFKA_TOPIC='faults', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE bursts AS SELECT line, WINDOWSTART AS opens, COUNT(*) AS n FROM faults
  WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY line HAVING COUNT(*) > 1 EMIT FINAL;
INSERT INTO faults (ROWTIME, line, code) VALUES (1000, 'paint', 1);
INSERT INTO faults (ROWTIME, line, code) VALUES (11000, 'paint', 1);
INSERT INTO faults (ROWTIME, line, code) VALUES (12000, 'paint', 1);
INSERT INTO faults (ROWTIME, line, code) VALUES (13000, 'paint', 1);
INSERT INTO faults (ROWTIME, line, code) VALUES (20000, 'paint', 1);
ASSERT VALUES bursts (line, opens, n) VALUES ('paint', 10000, 3);

--@test: a windowed topic is read as a stream, with its bounds
CREATE STREAM birds (kind STRING KEY, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts WITH (KAFKA_TOPIC='counts') AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW TUMBLING (SIZE 5 SECONDS) GROUP BY kind;
CREATE STREAM updates (kind STRING KEY, seen INT) WITH (KAFKA_TOPIC='counts', FORMAT='JSON', WINDOW_TYPE='TUMBLING', WINDOW_SIZE='5 SECONDS');
CREATE STREAM later AS SELECT kind, WINDOWEND AS closes, seen FROM updates WHERE WINDOWSTART >= 5000;
INSERT INTO birds (ROWTIME, kind, seen) VALUES (4000, 'swift', 1);
INSERT INTO birds (ROWTIME, kind, seen) VALUES (6000, 'swift', 9);
ASSERT VALUES later (kind, closes, seen) VALUES ('swift', 10000, 9);

--@test: a window after a join has bounds too
CREATE STREAM rides (dock INT KEY, minutes INT) WITH (KAFKA_TOPIC='rides', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE docks (dock INT PRIMARY KEY, ward STRING) WITH (KAFKA_TOPIC='docks', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE busy AS SELECT ward, WINDOWSTART AS opens, SUM(minutes) AS minutes FROM rides r JOIN docks d ON r.dock = d.dock
  WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY ward;
INSERT INTO docks (ROWTIME, dock, ward) VALUES (1, 4, 'Leith');
INSERT INTO rides (ROWTIME, dock, minutes) VALUES (70000, 4, 12);
ASSERT VALUES busy (ward, opens, minutes) VALUES ('Leith', 60000, 12);

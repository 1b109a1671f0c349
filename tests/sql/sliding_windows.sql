--@test: a window ends at each row, and starts after each row that has a successor
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE recent AS SELECT site, COLLECT_LIST(seen) AS seen FROM birds WINDOW SLIDING (SIZE 6 SECONDS) GROUP BY site EMIT FINAL;
ASSERT TABLE recent WITH (WINDOW_TYPE='SLIDING', WINDOW_SIZE='6 SECONDS');
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (10000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (13000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (16000, 'wren', 'pier', 3);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (90000, 'wren', 'pier', 4);
ASSERT VALUES recent (WINDOWSTART, WINDOWEND, seen) VALUES (4000, 10000, ARRAY[1]);
ASSERT VALUES recent (WINDOWSTART, WINDOWEND, seen) VALUES (7000, 13000, ARRAY[1, 2]);
ASSERT VALUES recent (WINDOWSTART, WINDOWEND, seen) VALUES (10000, 16000, ARRAY[1, 2, 3]);
ASSERT VALUES recent (WINDOWSTART, WINDOWEND, seen) VALUES (10001, 16001, ARRAY[2, 3]);
ASSERT VALUES recent (WINDOWSTART, WINDOWEND, seen) VALUES (13001, 19001, ARRAY[3]);

--@test: a row out of order updates windows and makes new ones
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE recent AS SELECT kind, SUM(seen) AS seen, LATEST_BY_OFFSET(site) AS site FROM birds
  WINDOW SLIDING (SIZE 5 SECONDS) GROUP BY kind;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (20000, 'wren', 'pier', 1);
ASSERT VALUES recent (WINDOWSTART, seen) VALUES (15000, 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (18000, 'wren', 'dune', 2);
ASSERT VALUES recent (WINDOWSTART, seen, site) VALUES (13000, 2, 'dune');
ASSERT VALUES recent (WINDOWSTART, ROWTIME, seen, site) VALUES (15000, 20000, 3, 'dune');
ASSERT VALUES recent (WINDOWSTART, seen, site) VALUES (18001, 1, 'pier');
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (20000, 'wren', 'moor', 4);
ASSERT VALUES recent (WINDOWSTART, seen) VALUES (15000, 7);
ASSERT VALUES recent (WINDOWSTART, seen) VALUES (18001, 5);

--@test: the earliest rows share the window that starts at 0, and a window holds its end
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE recent AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW SLIDING (SIZE 5 SECONDS) GROUP BY kind EMIT FINAL;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (1000, 'wren', 'pier', 1);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (5000, 'wren', 'pier', 2);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (5000, 'wren', 'pier', 4);
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (6002, 'owl', 'pier', 8);
ASSERT VALUES recent (kind, WINDOWSTART, WINDOWEND, seen) VALUES ('wren', 0, 5000, 7);
ASSERT VALUES recent (kind, WINDOWSTART, WINDOWEND, seen) VALUES ('wren', 1001, 6001, 6);

--@test: a sliding window's topic can be declared
CREATE STREAM birds (kind STRING KEY, site STRING, seen INT) WITH (KAFKA_TOPIC='birds', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE recent AS SELECT kind, SUM(seen) AS seen FROM birds WINDOW SLIDING (SIZE 5 SECONDS) GROUP BY kind;
CREATE STREAM updates (kind STRING KEY, seen INT) WITH (KAFKA_TOPIC='RECENT', FORMAT='JSON', WINDOW_TYPE='SLIDING', WINDOW_SIZE='5 SECONDS');
CREATE STREAM ends AS SELECT kind, WINDOWEND AS closes FROM updates;
INSERT INTO birds (ROWTIME, kind, site, seen) VALUES (7000, 'wren', 'pier', 1);
ASSERT VALUES ends (closes) VALUES (7000);

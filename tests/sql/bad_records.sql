--@test: SKIP gives NULL where an expression fails, and DEAD_LETTER leaves the row out
CREATE STREAM cakes (name STRING KEY, guests INT) WITH (KAFKA_TOPIC='cakes', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM lenient WITH (ON_ERROR='SKIP') AS SELECT name, 12 / guests AS slices FROM cakes;
CREATE STREAM strict WITH (ON_ERROR='dead_letter', DEAD_LETTER_TOPIC='dead') AS SELECT name, 12 / guests AS slices FROM cakes;
CREATE STREAM dead (name STRING KEY, guests INT) WITH (KAFKA_TOPIC='dead', FORMAT='JSON');
INSERT INTO cakes VALUES ('plum', 0);
INSERT INTO cakes VALUES ('lemon', 4);
ASSERT VALUES lenient (name, slices) VALUES ('plum', NULL);
ASSERT VALUES strict (name, slices) VALUES ('lemon', 3);
ASSERT VALUES dead (name, guests) VALUES ('plum', 0);

--@test: a table's dead update leaves its key's earlier result
CREATE TABLE cakes (name STRING PRIMARY KEY, guests INT) WITH (KAFKA_TOPIC='cakes', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE cut WITH (ON_ERROR='DEAD_LETTER', DEAD_LETTER_TOPIC='dead') AS SELECT name, 12 / guests AS slices FROM cakes;
INSERT INTO cakes VALUES ('plum', 2);
INSERT INTO cakes VALUES ('plum', 0);
INSERT INTO cakes VALUES ('plum', 3);
ASSERT VALUES cut (name, slices) VALUES ('plum', 6);
ASSERT VALUES cut (name, slices) VALUES ('plum', 4);

--@test: a table's dead row is absent from its aggregate, and is never taken back twice
CREATE TABLE cakes (name STRING PRIMARY KEY, shop STRING, guests INT) WITH (KAFKA_TOPIC='cakes', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE cut WITH (ON_ERROR='DEAD_LETTER', DEAD_LETTER_TOPIC='dead') AS
  SELECT shop, COUNT(*) AS n, SUM(12 / guests) AS slices FROM cakes GROUP BY shop;
INSERT INTO cakes VALUES ('plum', 'north', 2);
INSERT INTO cakes VALUES ('plum', 'north', 0);
INSERT INTO cakes VALUES ('plum', 'north', 3);
ASSERT VALUES cut (shop, n, slices) VALUES ('north', 1, 6);
ASSERT VALUES cut (shop, n, slices) VALUES ('north', 0, 0);
ASSERT VALUES cut (shop, n, slices) VALUES ('north', 1, 4);

--@test: the good rows of an exploded record are written, and the record is one letter
CREATE STREAM cakes (guests ARRAY<INT>) WITH (KAFKA_TOPIC='cakes', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM cut WITH (ON_ERROR='DEAD_LETTER', DEAD_LETTER_TOPIC='dead') AS SELECT 12 / EXPLODE(guests) AS slices FROM cakes;
CREATE STREAM dead (guests ARRAY<INT>) WITH (KAFKA_TOPIC='dead', VALUE_FORMAT='JSON');
INSERT INTO cakes VALUES (ARRAY[0, 2, 0]);
INSERT INTO cakes VALUES (ARRAY[0]);
ASSERT VALUES cut (slices) VALUES (6);
ASSERT VALUES dead (guests) VALUES (ARRAY[0, 2, 0]);
ASSERT VALUES dead (guests) VALUES (ARRAY[0]);

--@test: ON_ERROR takes three words
--@expected.error: refused
--@expected.message: ON_ERROR takes 'SKIP', 'FAIL' or 'DEAD_LETTER'
CREATE STREAM cakes (guests INT) WITH (KAFKA_TOPIC='cakes', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM cut WITH (ON_ERROR='RETRY') AS SELECT * FROM cakes;

--@test: dead letters need a topic
--@expected.error: refused
--@expected.message: needs a DEAD_LETTER_TOPIC
CREATE STREAM cakes (guests INT) WITH (KAFKA_TOPIC='cakes', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM cut WITH (ON_ERROR='DEAD_LETTER') AS SELECT * FROM cakes;

--@test: a topic for dead letters is not enough to get them
--@expected.error: refused
--@expected.message: only for ON_ERROR='DEAD_LETTER'
CREATE STREAM cakes (guests INT) WITH (KAFKA_TOPIC='cakes', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM cut WITH (DEAD_LETTER_TOPIC='dead') AS SELECT * FROM cakes;

--@test: a query cannot read its own dead letters
--@expected.error: refused
--@expected.message: the query reads topic 'cakes'
CREATE STREAM cakes (guests INT) WITH (KAFKA_TOPIC='cakes', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM cut WITH (ON_ERROR='DEAD_LETTER', DEAD_LETTER_TOPIC='cakes') AS SELECT * FROM cakes;

--@test: a replaced query goes on from where the old one stopped
CREATE STREAM hives (id INT KEY, grams INT) WITH (KAFKA_TOPIC='hives', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM heavy AS SELECT * FROM hives WHERE grams > 900;
INSERT INTO hives VALUES (1, 950);
INSERT INTO hives VALUES (2, 600);
ALTER STREAM hives ADD COLUMN flower STRING;
CREATE OR REPLACE STREAM heavy AS SELECT * FROM hives WHERE grams > 500;
INSERT INTO hives VALUES (3, 700, 'lime');
ASSERT VALUES heavy (id, grams, flower) VALUES (1, 950, NULL);
ASSERT VALUES heavy (id, grams, flower) VALUES (3, 700, 'lime');

--@test: a replaced aggregation keeps its totals, under a filter on a column that it never read
CREATE STREAM laps (runner STRING, metres INT, fair BOOLEAN) WITH (KAFKA_TOPIC='laps', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE totals AS SELECT runner, SUM(metres) AS metres FROM laps GROUP BY runner;
INSERT INTO laps VALUES ('Noor', 400, FALSE);
CREATE OR REPLACE TABLE totals AS SELECT runner, SUM(l.metres) AS metres, SUM(metres) / 400 AS laps FROM laps l WHERE fair GROUP BY runner;
INSERT INTO laps VALUES ('Noor', 150, FALSE);
INSERT INTO laps VALUES ('Noor', 400, TRUE);
ASSERT VALUES totals (runner, metres, laps) VALUES ('Noor', 400, NULL);
ASSERT VALUES totals (runner, metres, laps) VALUES ('Noor', 800, 2);

--@test: a table's stored rows outlive a new column and a new filter
CREATE TABLE boats (id INT PRIMARY KEY, feet INT) WITH (KAFKA_TOPIC='boats', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE moored AS SELECT * FROM boats;
INSERT INTO boats VALUES (1, 40);
CREATE OR REPLACE TABLE boats (id INT PRIMARY KEY, feet INT, flag STRING) WITH (KAFKA_TOPIC='boats', FORMAT='JSON');
CREATE OR REPLACE TABLE moored AS SELECT * FROM boats WHERE flag IS NULL;
INSERT INTO boats VALUES (1, 40, 'Malta');
ASSERT VALUES moored (id, feet) VALUES (1, 40);
ASSERT NULL VALUES moored (id) KEY (1);

--@test: a replaced join reads a stored column that it did not select before
CREATE STREAM calls (extension INT KEY, seconds INT) WITH (KAFKA_TOPIC='calls', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE desks (id INT PRIMARY KEY, floor INT, owner STRING) WITH (KAFKA_TOPIC='desks', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM billed AS SELECT extension, owner FROM calls JOIN desks ON extension = id;
INSERT INTO desks (ROWTIME, id, floor, owner) VALUES (1, 21, 2, 'Femi');
CREATE OR REPLACE STREAM billed AS SELECT extension, owner, floor, seconds FROM calls JOIN desks ON extension = id;
INSERT INTO calls (ROWTIME, extension, seconds) VALUES (2, 21, 95);
ASSERT VALUES billed (extension, owner, floor, seconds) VALUES (21, 'Femi', 2, 95);

--@test: IF NOT EXISTS leaves what is there, and DROP frees a name and ends its query
CREATE STREAM notes (text STRING) WITH (KAFKA_TOPIC='notes', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM IF NOT EXISTS notes (other INT) WITH (KAFKA_TOPIC='elsewhere', VALUE_FORMAT='JSON');
CREATE STREAM loud AS SELECT UCASE(text) AS text FROM notes;
DROP STREAM loud DELETE TOPIC;
DROP STREAM IF EXISTS loud;
CREATE STREAM loud AS SELECT text + '!' AS text FROM notes;
INSERT INTO notes VALUES ('milk');
ASSERT VALUES loud (text) VALUES ('milk!');

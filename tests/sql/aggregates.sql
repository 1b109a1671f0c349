--@test: groups by value columns, in the order of GROUP BY, and skips a NULL group
CREATE STREAM catches (boat STRING KEY, fish STRING, kilos INT) WITH (KAFKA_TOPIC='catches', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE landed AS SELECT SUM(kilos) AS kilos, boat, fish, SUM(kilos) / COUNT(*) AS mean FROM catches GROUP BY fish, boat;
ASSERT TABLE landed (fish STRING PRIMARY KEY, boat STRING PRIMARY KEY, kilos INT, mean BIGINT) WITH (KEY_FORMAT='JSON');
INSERT INTO catches VALUES ('Tern', 'cod', 40);
INSERT INTO catches VALUES ('Tern', NULL, 7);
INSERT INTO catches VALUES ('Tern', 'cod', 20);
ASSERT VALUES landed (fish, boat, kilos, mean) VALUES ('cod', 'Tern', 40, 40);
ASSERT VALUES landed (fish, boat, kilos, mean) VALUES ('cod', 'Tern', 60, 30);

--@test: a GROUP BY expression can be used inside another
CREATE STREAM words (word STRING) WITH (KAFKA_TOPIC='words', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE lengths AS SELECT LEN(word) AS letters, LEN(words.word) * COUNT(*) AS ink FROM words GROUP BY LEN(word);
INSERT INTO words VALUES ('oak');
INSERT INTO words VALUES ('elm');
ASSERT VALUES lengths (letters, ink) VALUES (3, 3);
ASSERT VALUES lengths (letters, ink) VALUES (3, 6);

--@test: a group that stops passing HAVING is deleted, once
CREATE STREAM moves (shelf STRING KEY, items INT) WITH (KAFKA_TOPIC='moves', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE stocked AS SELECT shelf, COUNT(*) AS moves FROM moves GROUP BY shelf HAVING SUM(items) > 0;
INSERT INTO moves VALUES ('top', 5);
INSERT INTO moves VALUES ('top', -5);
INSERT INTO moves VALUES ('top', -1);
INSERT INTO moves VALUES ('top', 3);
ASSERT VALUES stocked (shelf, moves) VALUES ('top', 1);
ASSERT NULL VALUES stocked (shelf) KEY ('top');
ASSERT VALUES stocked (shelf, moves) VALUES ('top', 4);

--@test: a table's row that stops passing WHERE is deleted
CREATE TABLE lamps (id INT PRIMARY KEY, lit BOOLEAN, room STRING) WITH (KAFKA_TOPIC='lamps', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE shining AS SELECT id, room FROM lamps WHERE lit;
INSERT INTO lamps VALUES (1, FALSE, 'hall');
INSERT INTO lamps VALUES (1, TRUE, 'hall');
INSERT INTO lamps VALUES (1, FALSE, 'hall');
ASSERT VALUES shining (id, room) VALUES (1, 'hall');
ASSERT NULL VALUES shining (id) KEY (1);

--@test: an aggregate of a table takes back a row that moves
CREATE TABLE sheep (tag INT PRIMARY KEY, pen STRING, kilos INT) WITH (KAFKA_TOPIC='sheep', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE pens AS SELECT pen, COUNT(*) AS head, SUM(kilos) AS kilos FROM sheep GROUP BY pen;
INSERT INTO sheep VALUES (1, 'hill', 60);
INSERT INTO sheep VALUES (2, 'hill', 70);
INSERT INTO sheep VALUES (1, 'barn', 62);
ASSERT VALUES pens (pen, head, kilos) VALUES ('hill', 1, 60);
ASSERT VALUES pens (pen, head, kilos) VALUES ('hill', 2, 130);
ASSERT VALUES pens (pen, head, kilos) VALUES ('hill', 1, 70);
ASSERT VALUES pens (pen, head, kilos) VALUES ('barn', 1, 62);

--@test: the formats of a source do not limit its aggregates
CREATE STREAM rain (gauge STRING KEY, mm INT) WITH (KAFKA_TOPIC='rain', FORMAT='KAFKA', PARTITIONS=1);
CREATE TABLE means WITH (VALUE_FORMAT='DELIMITED') AS SELECT gauge, AVG(mm) AS mm FROM rain GROUP BY gauge;
INSERT INTO rain VALUES ('moor', 2);
INSERT INTO rain VALUES ('moor', 5);
ASSERT VALUES means (gauge, mm) VALUES ('moor', 2.0);
ASSERT VALUES means (gauge, mm) VALUES ('moor', 3.5);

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

--@test: with no GROUP BY, all partitions add up to one row
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE total AS SELECT COUNT(*) AS n, SUM(qty) AS qty FROM orders;
CREATE TABLE twice AS SELECT n * 2 AS n FROM total;
INSERT INTO orders VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('hill', 'tea', 2);
INSERT INTO orders VALUES ('north', 'tea', 4);
ASSERT VALUES total VALUES (1, 1);
ASSERT VALUES total VALUES (2, 3);
ASSERT VALUES total VALUES (3, 7);
ASSERT VALUES twice VALUES (2);

--@test: with no GROUP BY, a window has one row
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE total AS SELECT COUNT(*) AS n FROM orders WINDOW TUMBLING (SIZE 1 SECOND) EMIT FINAL;
INSERT INTO orders (ROWTIME, shop) VALUES (100, 'quay');
INSERT INTO orders (ROWTIME, shop) VALUES (200, 'hill');
INSERT INTO orders (ROWTIME, shop) VALUES (1000, 'hill');
ASSERT VALUES total (WINDOWSTART, n) VALUES (0, 2);

--@test: with no GROUP BY, the row outlives all of a table's
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE total AS SELECT COUNT(*) AS n, MAX(price) AS top FROM stock;
INSERT INTO stock VALUES ('tea', 'top', 4);
DELETE FROM stock WHERE item = 'tea';
ASSERT VALUES total VALUES (1, 4);
ASSERT VALUES total VALUES (0, NULL);

--@test: the extremes of a table fall back when their rows change or go
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE ends AS SELECT shelf, MIN(price) AS low, MAX(price) AS high, ARG_MIN(item, price) AS cheap, ARG_MAX(item, price) AS dear FROM stock GROUP BY shelf;
INSERT INTO stock VALUES ('tea', 'top', 4);
INSERT INTO stock VALUES ('jam', 'top', 9);
INSERT INTO stock VALUES ('oil', 'top', 9);
INSERT INTO stock VALUES ('jam', 'top', -1);
INSERT INTO stock VALUES ('oil', 'top', NULL);
DELETE FROM stock WHERE item = 'jam';
DELETE FROM stock WHERE item = 'tea';
DELETE FROM stock WHERE item = 'oil';
ASSERT VALUES ends VALUES ('top', 4, 4, 'tea', 'tea');
ASSERT VALUES ends VALUES ('top', 4, 9, 'tea', 'jam');
ASSERT VALUES ends VALUES ('top', 4, 9, 'tea', 'jam');
ASSERT VALUES ends VALUES ('top', -1, 9, 'jam', 'oil');
ASSERT VALUES ends VALUES ('top', -1, 4, 'jam', 'tea');
ASSERT VALUES ends VALUES ('top', 4, 4, 'tea', 'tea');
ASSERT VALUES ends VALUES ('top', NULL, NULL, NULL, NULL);
ASSERT NULL VALUES ends KEY ('top');

--@test: a table's extremes of decimals and strings keep their order and scale
CREATE TABLE rates (name STRING PRIMARY KEY, rate DECIMAL(5, 2)) WITH (KAFKA_TOPIC='rates', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE ends AS SELECT CAST(MAX(rate) AS STRING) AS high, MAX(name) AS last_one FROM rates;
INSERT INTO rates VALUES ('a', 9.50);
INSERT INTO rates VALUES ('ab', 10.00);
DELETE FROM rates WHERE name = 'ab';
ASSERT VALUES ends VALUES ('9.50', 'a');
ASSERT VALUES ends VALUES ('10.00', 'ab');
ASSERT VALUES ends VALUES ('9.50', 'a');

--@test: over a stream, ARG_MIN and ARG_MAX keep the first row of a tie
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE ends AS SELECT shop, ARG_MIN(item, qty) AS least, ARG_MAX(item, qty) AS most FROM orders GROUP BY shop;
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('quay', 'jam', 2);
INSERT INTO orders VALUES ('quay', 'oil', NULL);
INSERT INTO orders VALUES ('quay', NULL, 3);
ASSERT VALUES ends VALUES ('quay', 'tea', 'tea');
ASSERT VALUES ends VALUES ('quay', 'tea', 'tea');
ASSERT VALUES ends VALUES ('quay', 'tea', 'tea');
ASSERT VALUES ends VALUES ('quay', 'tea', NULL);

--@test: FILTER gives each call its own rows
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE sizes AS SELECT item, COUNT(*) AS n, COUNT(*) FILTER (WHERE qty > 5) AS large, COLLECT_LIST(qty) FILTER (WHERE qty <= 5) AS small FROM orders GROUP BY item;
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('hill', 'tea', 9);
INSERT INTO orders VALUES ('hill', 'tea', NULL);
ASSERT VALUES sizes VALUES ('tea', 1, 0, ARRAY[2]);
ASSERT VALUES sizes VALUES ('tea', 2, 1, ARRAY[2]);
ASSERT VALUES sizes VALUES ('tea', 3, 1, ARRAY[2]);

--@test: FILTER over a table takes back only what it let in
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE dear AS SELECT shelf, SUM(price) FILTER (WHERE price > 5) AS worth, MIN(price) FILTER (WHERE price > 5) AS low FROM stock GROUP BY shelf;
INSERT INTO stock VALUES ('tea', 'top', 4);
INSERT INTO stock VALUES ('tea', 'top', 9);
INSERT INTO stock VALUES ('tea', 'top', 1);
ASSERT VALUES dear VALUES ('top', NULL, NULL);
ASSERT VALUES dear VALUES ('top', 9, 9);
ASSERT VALUES dear VALUES ('top', NULL, NULL);

--@test: FILTER is only for aggregates
--@expected.error: KsqlException
--@expected.message: FILTER
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM lengths AS SELECT shop, LEN(item) FILTER (WHERE qty > 1) AS n FROM orders;

--@test: streams of different partitions, key formats and widths take the first one's names and key
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM returns (shop STRING KEY, item STRING, qty BIGINT) WITH (KAFKA_TOPIC='returns', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM moves AS SELECT shop, item, qty AS delta FROM orders UNION ALL SELECT shop, NULL, -qty FROM returns;
ASSERT STREAM moves (shop STRING KEY, item STRING, delta BIGINT) WITH (KEY_FORMAT='KAFKA');
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO returns VALUES ('quay', 'tea', 1);
ASSERT VALUES moves VALUES ('quay', 'tea', 2);
ASSERT VALUES moves VALUES ('quay', NULL, -1);

--@test: a later branch is keyed by what it has in the place of the key
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM mentions AS SELECT shop, qty FROM orders WHERE qty > 1 UNION ALL SELECT item, qty FROM orders WHERE qty <= 1;
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('quay', 'tea', 1);
ASSERT VALUES mentions VALUES ('quay', 2);
ASSERT VALUES mentions VALUES ('tea', 1);

--@test: a union's equal keys are brought together before they are grouped
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM returns (shop STRING KEY, item STRING, qty BIGINT) WITH (KAFKA_TOPIC='returns', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE net AS SELECT shop, SUM(qty) AS n FROM (SELECT * FROM orders UNION ALL SELECT shop, item, -qty FROM returns) GROUP BY shop;
INSERT INTO orders VALUES ('quay', 'tea', 5);
INSERT INTO returns VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('north', 'tea', 7);
INSERT INTO returns VALUES ('north', 'tea', 2);
ASSERT VALUES net VALUES ('quay', 5);
ASSERT VALUES net VALUES ('quay', 4);
ASSERT VALUES net VALUES ('north', 7);
ASSERT VALUES net VALUES ('north', 5);

--@test: a union of tables keeps the rows of both, though their keys are equal
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE spare (item STRING PRIMARY KEY, price INT) WITH (KAFKA_TOPIC='spare', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE worth AS SELECT item, SUM(price) AS n FROM (SELECT item, price FROM stock UNION ALL SELECT * FROM spare) GROUP BY item;
INSERT INTO stock VALUES ('tea', 'top', 4);
INSERT INTO spare VALUES ('tea', 10);
INSERT INTO stock VALUES ('tea', 'top', 5);
DELETE FROM spare WHERE item = 'tea';
ASSERT VALUES worth VALUES ('tea', 4);
ASSERT VALUES worth VALUES ('tea', 14);
ASSERT VALUES worth VALUES ('tea', 15);
ASSERT VALUES worth VALUES ('tea', 5);

--@test: windowed aggregates of sources with different partitions
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM returns (shop STRING KEY, item STRING, qty BIGINT) WITH (KAFKA_TOPIC='returns', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE counts AS
  SELECT 'out' AS way, item, COUNT(*) AS n FROM orders WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY item
  UNION ALL SELECT 'in', item, COUNT(*) FROM returns WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY item;
INSERT INTO orders (ROWTIME, shop, item) VALUES (100, 'quay', 'tea');
INSERT INTO returns (ROWTIME, shop, item) VALUES (1100, 'quay', 'tea');
ASSERT VALUES counts (WINDOWSTART, way, item, n) VALUES (0, 'out', 'tea', 1);
ASSERT VALUES counts (WINDOWSTART, way, item, n) VALUES (1000, 'in', 'tea', 1);

--@test: branches need as many columns
--@expected.error: KsqlException
--@expected.message: The first has 3, and this one 1
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM twice AS SELECT * FROM orders UNION ALL SELECT item FROM orders;

--@test: branches need types that go together
--@expected.error: KsqlException
--@expected.message: column 1 of a UNION ALL needs one type
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM twice AS SELECT qty FROM orders UNION ALL SELECT item FROM orders;

--@test: a stream and a table have no union
--@expected.error: KsqlException
--@expected.message: cannot mix streams and tables
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM items AS SELECT item FROM orders UNION ALL SELECT item FROM stock;

--@test: a window over a union waits for its slowest branch
SET 'weir.partition.idle.timeout.ms'='30000';
CREATE STREAM web (page STRING) WITH (KAFKA_TOPIC='web', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM app (page STRING) WITH (KAFKA_TOPIC='app', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE views AS SELECT page, COUNT(*) AS n FROM (SELECT page FROM web UNION ALL SELECT page FROM app)
  WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY page EMIT FINAL;
INSERT INTO web (ROWTIME, page) VALUES (100, 'home');
INSERT INTO web (ROWTIME, page) VALUES (5000, 'home');
INSERT INTO app (ROWTIME, page) VALUES (200, 'home');
INSERT INTO app (ROWTIME, page) VALUES (1000, 'home');
ASSERT VALUES views (page, WINDOWSTART, n) VALUES ('home', 0, 2);

--@test: a branch that is idle holds no window open
SET 'weir.partition.idle.timeout.ms'='30000';
CREATE STREAM web (page STRING) WITH (KAFKA_TOPIC='web', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM app (page STRING) WITH (KAFKA_TOPIC='app', VALUE_FORMAT='JSON', PARTITIONS=2);
CREATE TABLE views AS SELECT page, COUNT(*) AS n FROM (SELECT page FROM web UNION ALL SELECT DISTINCT page FROM app)
  WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY page EMIT FINAL;
INSERT INTO web (ROWTIME, page) VALUES (100, 'home');
INSERT INTO web (ROWTIME, page) VALUES (5000, 'home');
ADVANCE CLOCK BY 1 MINUTE;
ASSERT VALUES views (page, WINDOWSTART, n) VALUES ('home', 0, 1);

--@test: a union of a windowed table is not rolled up
--@expected.error: KsqlException
--@expected.message: cannot roll up a UNION ALL
CREATE STREAM web (page STRING) WITH (KAFKA_TOPIC='web', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE seconds AS SELECT page, COUNT(*) AS n FROM web WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY page;
CREATE TABLE minutes AS SELECT page, SUM(n) AS n FROM (SELECT * FROM seconds UNION ALL SELECT * FROM seconds)
  WINDOW TUMBLING (SIZE 1 MINUTE) GROUP BY page;

--@test: a DISTINCT stream has the first of equal rows from any partition, NULL included
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM items AS SELECT DISTINCT item FROM orders;
INSERT INTO orders (ROWTIME, shop, item) VALUES (10, 'quay', 'tea');
INSERT INTO orders (ROWTIME, shop, item) VALUES (20, 'quay', NULL);
INSERT INTO orders (ROWTIME, shop, item) VALUES (30, 'hill', 'tea');
INSERT INTO orders (ROWTIME, shop, item) VALUES (40, 'north', NULL);
INSERT INTO orders (ROWTIME, shop, item) VALUES (50, 'north', 'jam');
ASSERT VALUES items (ROWTIME, item) VALUES (10, 'tea');
ASSERT VALUES items (ROWTIME, item) VALUES (20, NULL);
ASSERT VALUES items (ROWTIME, item) VALUES (50, 'jam');

--@test: a DISTINCT stream keeps a key that it selects, unless that is all
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM pairs AS SELECT DISTINCT item, shop FROM orders;
CREATE STREAM shops AS SELECT DISTINCT shop FROM orders;
ASSERT STREAM pairs (shop STRING KEY, item STRING);
ASSERT STREAM shops (shop STRING);
INSERT INTO orders VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('quay', 'jam', 3);
ASSERT VALUES pairs VALUES ('quay', 'tea');
ASSERT VALUES pairs VALUES ('quay', 'jam');
ASSERT VALUES shops VALUES ('quay');

--@test: a DISTINCT table is keyed by its columns
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE pairs AS SELECT DISTINCT shop, item FROM orders;
ASSERT TABLE pairs (shop STRING PRIMARY KEY, item STRING PRIMARY KEY, ROWEXISTS BOOLEAN) WITH (KEY_FORMAT='JSON');
INSERT INTO orders VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('quay', 'jam', 3);
ASSERT VALUES pairs VALUES ('quay', 'tea');
ASSERT VALUES pairs VALUES ('quay', 'jam');

--@test: DISTINCT over a table deletes a row when the last that has it goes
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE shelves AS SELECT DISTINCT shelf FROM stock;
INSERT INTO stock VALUES ('tea', 'top', 4);
INSERT INTO stock VALUES ('jam', 'top', 4);
INSERT INTO stock VALUES ('oil', NULL, 4);
INSERT INTO stock VALUES ('tea', 'low', 4);
INSERT INTO stock VALUES ('jam', 'low', 4);
ASSERT VALUES shelves VALUES ('top');
ASSERT VALUES shelves VALUES ('low');
ASSERT NULL VALUES shelves KEY ('top');

--@test: DISTINCT in a window starts anew with each
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM items AS SELECT DISTINCT item, WINDOWSTART AS since FROM orders WINDOW TUMBLING (SIZE 1 SECOND);
CREATE TABLE seen AS SELECT DISTINCT item FROM orders WINDOW TUMBLING (SIZE 1 SECOND);
INSERT INTO orders (ROWTIME, shop, item) VALUES (100, 'quay', 'tea');
INSERT INTO orders (ROWTIME, shop, item) VALUES (200, 'hill', 'tea');
INSERT INTO orders (ROWTIME, shop, item) VALUES (1100, 'hill', 'tea');
ASSERT VALUES items VALUES ('tea', 0);
ASSERT VALUES items VALUES ('tea', 1000);
ASSERT VALUES seen (item, WINDOWSTART) VALUES ('tea', 0);

--@test: a stream looks up the DISTINCT rows of another
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM returns (shop STRING KEY, item STRING, qty BIGINT) WITH (KAFKA_TOPIC='returns', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM known AS SELECT r.item AS item, r.qty AS qty FROM returns r JOIN (SELECT DISTINCT item FROM orders) o ON r.item = o.item;
INSERT INTO orders (ROWTIME, shop, item) VALUES (10, 'quay', 'tea');
INSERT INTO orders (ROWTIME, shop, item) VALUES (20, 'hill', 'tea');
INSERT INTO returns (ROWTIME, shop, item, qty) VALUES (30, 'quay', 'jam', 1);
INSERT INTO returns (ROWTIME, shop, item, qty) VALUES (40, 'quay', 'tea', 2);
INSERT INTO returns (ROWTIME, shop, item, qty) VALUES (50, 'quay', 'tea', 3);
ASSERT VALUES known VALUES ('tea', 2);
ASSERT VALUES known VALUES ('tea', 3);

--@test: DISTINCT cannot compare maps
--@expected.error: KsqlException
--@expected.message: cannot hold a MAP
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM maps AS SELECT DISTINCT MAP(item := qty) AS m FROM orders;

--@test: subqueries nest, and keep a stream's key and time
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM big AS SELECT shop, twice, ROWTIME AS at FROM (SELECT * FROM (SELECT qty * 2 AS twice, shop FROM orders) a WHERE twice > 5) b;
ASSERT STREAM big (shop STRING KEY, twice INT, at BIGINT);
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (10, 'quay', 'tea', 2);
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (20, 'quay', 'tea', 3);
ASSERT VALUES big (ROWTIME, shop, twice, at) VALUES (20, 'quay', 6, 20);

--@test: a stream whose subquery leaves out the key has none
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM items AS SELECT * FROM (SELECT item, qty FROM orders) o (what, amount);
ASSERT STREAM items (what STRING, amount INT);
INSERT INTO orders VALUES ('quay', 'tea', 2);
ASSERT VALUES items VALUES ('tea', 2);

--@test: a table whose subquery leaves out the key gets an implicit one
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE sums AS SELECT * FROM (SELECT SUM(qty) AS n FROM orders GROUP BY item);
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('hill', 'tea', 3);
ASSERT VALUES sums (ROWKEY, n) VALUES ('tea', 2);
ASSERT VALUES sums (ROWKEY, n) VALUES ('tea', 5);

--@test: an aggregate of an aggregate takes updates back, and deletes a group that is empty
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE spread AS SELECT n, COUNT(*) AS items FROM (SELECT item, COUNT(*) AS n FROM orders GROUP BY item) GROUP BY n;
INSERT INTO orders VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('quay', 'jam', 1);
INSERT INTO orders VALUES ('quay', 'oil', 1);
ASSERT VALUES spread VALUES (1, 1);
ASSERT NULL VALUES spread KEY (1);
ASSERT VALUES spread VALUES (2, 1);
ASSERT VALUES spread VALUES (1, 1);
ASSERT VALUES spread VALUES (1, 2);

--@test: rows that a subquery gave a new key are moved before they are grouped by it
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE sold AS SELECT item, SUM(qty) AS n FROM (SELECT item, qty FROM orders PARTITION BY item) GROUP BY item;
INSERT INTO orders VALUES ('quay', 'tea', 1);
INSERT INTO orders VALUES ('hill', 'tea', 2);
INSERT INTO orders VALUES ('north', 'tea', 4);
ASSERT VALUES sold VALUES ('tea', 1);
ASSERT VALUES sold VALUES ('tea', 3);
ASSERT VALUES sold VALUES ('tea', 7);

--@test: a filter above a table's subquery deletes the rows that stop passing
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE dear AS SELECT item, cents FROM (SELECT item, price * 100 AS cents FROM stock) WHERE cents > 500;
INSERT INTO stock VALUES ('tea', 'top', 9);
INSERT INTO stock VALUES ('tea', 'top', 1);
ASSERT VALUES dear VALUES ('tea', 900);
ASSERT NULL VALUES dear KEY ('tea');

--@test: a WITH query can be used twice, by later ones, and hides a source of its name
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE shares AS
  WITH orders AS (SELECT item, qty FROM orders WHERE qty > 0),
       sums (item, total) AS (SELECT item, SUM(qty) FROM orders GROUP BY item),
       large AS (SELECT * FROM sums WHERE total > 100)
  SELECT s.item AS item, s.total AS total, l.total AS if_large FROM sums s LEFT JOIN large l ON s.item = l.item;
INSERT INTO orders VALUES ('quay', 'tea', -1);
INSERT INTO orders VALUES ('quay', 'tea', 2);
INSERT INTO orders VALUES ('hill', 'tea', 3);
ASSERT VALUES shares VALUES ('tea', 2, NULL);
ASSERT VALUES shares VALUES ('tea', 5, NULL);

--@test: a stream sees its own aggregate as it is at each row's time
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM running AS SELECT o.item AS item, qty, total
  FROM orders o JOIN (SELECT item, SUM(qty) AS total FROM orders GROUP BY item) t ON o.item = t.item;
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (10, 'quay', 'tea', 2);
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (20, 'hill', 'tea', 3);
ASSERT VALUES running VALUES ('tea', 2, 2);
ASSERT VALUES running VALUES ('tea', 3, 5);

--@test: a join within a subquery gives it one ROWTIME
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM bills AS SELECT item, cost, ROWTIME AS at
  FROM (SELECT o.item AS item, qty * price AS cost FROM orders o JOIN stock s ON o.item = s.item);
INSERT INTO stock (ROWTIME, item, price) VALUES (5, 'tea', 4);
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (10, 'quay', 'tea', 2);
ASSERT VALUES bills VALUES ('tea', 8, 10);

--@test: a window over a subquery with a table function
CREATE STREAM lines (text STRING) WITH (KAFKA_TOPIC='lines', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE words AS SELECT word, COUNT(*) AS n FROM (SELECT EXPLODE(SPLIT(text, ' ')) AS word FROM lines)
  WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY word;
INSERT INTO lines (ROWTIME, text) VALUES (100, 'ho ho');
INSERT INTO lines (ROWTIME, text) VALUES (1100, 'ho');
ASSERT VALUES words (word, WINDOWSTART, n) VALUES ('ho', 0, 1);
ASSERT VALUES words (word, WINDOWSTART, n) VALUES ('ho', 0, 2);
ASSERT VALUES words (word, WINDOWSTART, n) VALUES ('ho', 1000, 1);

--@test: a windowed subquery keeps its windows, and takes EMIT FINAL from the query around it
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE busy AS SELECT shop, n, WINDOWEND AS until
  FROM (SELECT shop, COUNT(*) AS n FROM orders WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY shop) WHERE n > 1 EMIT FINAL;
INSERT INTO orders (ROWTIME, shop) VALUES (100, 'quay');
INSERT INTO orders (ROWTIME, shop) VALUES (200, 'quay');
INSERT INTO orders (ROWTIME, shop) VALUES (300, 'quay');
INSERT INTO orders (ROWTIME, shop) VALUES (1000, 'quay');
ASSERT VALUES busy (shop, WINDOWSTART, n, until) VALUES ('quay', 0, 3, 1000);

--@test: an aggregate over sessions takes back those that merge
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE visits AS SELECT shop, COUNT(*) AS n, MAX(size) AS longest
  FROM (SELECT shop, COUNT(*) AS size FROM orders WINDOW SESSION (1 SECOND) GROUP BY shop) GROUP BY shop HAVING MAX(size) > 2;
INSERT INTO orders (ROWTIME, shop) VALUES (1000, 'quay');
INSERT INTO orders (ROWTIME, shop) VALUES (3000, 'quay');
INSERT INTO orders (ROWTIME, shop) VALUES (2000, 'quay');
ASSERT VALUES visits VALUES ('quay', 1, 3);

--@test: a query with subqueries is replaced in place, and keeps their state
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE sold AS SELECT item, n FROM (SELECT item, SUM(qty) AS n FROM orders GROUP BY item) t;
INSERT INTO orders VALUES ('quay', 'tea', 1);
CREATE OR REPLACE TABLE sold AS SELECT item, n, n * 2 AS twice FROM (SELECT item, SUM(qty) AS n FROM orders GROUP BY item) t;
INSERT INTO orders VALUES ('quay', 'tea', 2);
ASSERT VALUES sold (item, n) VALUES ('tea', 1);
ASSERT VALUES sold VALUES ('tea', 3, 6);

--@test: a replacement cannot change an inner aggregate
--@expected.error: KsqlException
--@expected.message: the aggregation 'sub-T-aggregate' is
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE top AS SELECT COUNT(n) AS items FROM (SELECT item, SUM(qty) AS n FROM orders GROUP BY item HAVING MAX(qty) > 0) t;
CREATE OR REPLACE TABLE top AS SELECT COUNT(n) AS items FROM (SELECT item, SUM(qty) AS n FROM orders WINDOW TUMBLING (SIZE 1 DAY) GROUP BY item HAVING MAX(qty) > 0) t;

--@test: a source that a subquery reads cannot be dropped
--@expected.error: KsqlException
--@expected.message: First DROP STREAM COPY
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM copy AS WITH o AS (SELECT * FROM orders) SELECT * FROM o;
DROP STREAM orders;

--@test: only the selected columns of a subquery can be read
--@expected.error: KsqlException
--@expected.message: O has no column QTY
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM copy AS SELECT qty FROM (SELECT item FROM orders) o;

--@test: a persistent subquery has no LIMIT
--@expected.error: KsqlException
--@expected.message: LIMIT
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM copy AS SELECT * FROM (SELECT * FROM orders LIMIT 3);

--@test: WITH queries that double at each level are refused
--@expected.error: KsqlException
--@expected.message: this query is too large
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM copy AS WITH
  a AS (SELECT * FROM orders UNION ALL SELECT * FROM orders), b AS (SELECT * FROM a UNION ALL SELECT * FROM a),
  c AS (SELECT * FROM b UNION ALL SELECT * FROM b), d AS (SELECT * FROM c UNION ALL SELECT * FROM c),
  e AS (SELECT * FROM d UNION ALL SELECT * FROM d), f AS (SELECT * FROM e UNION ALL SELECT * FROM e),
  g AS (SELECT * FROM f UNION ALL SELECT * FROM f), h AS (SELECT * FROM g UNION ALL SELECT * FROM g)
  SELECT * FROM h;

--@test: a persistent query needs FROM
--@expected.error: KsqlException
--@expected.message: needs a FROM
CREATE STREAM one AS SELECT 1 AS n;

--@test: CHANGES gives each update of a table as a row, and marks a deletion
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM log AS SELECT item, price, ROWDELETED AS gone FROM CHANGES(stock);
INSERT INTO stock VALUES ('tea', 'top', 4);
INSERT INTO stock VALUES ('tea', 'top', 5);
DELETE FROM stock WHERE item = 'tea';
ASSERT STREAM log (item STRING KEY, price INT, gone BOOLEAN);
ASSERT VALUES log VALUES ('tea', 4, FALSE);
ASSERT VALUES log VALUES ('tea', 5, FALSE);
ASSERT VALUES log VALUES ('tea', NULL, TRUE);

--@test: the changes of a table are aggregated as a stream's rows are
CREATE TABLE stock (item STRING PRIMARY KEY, shelf STRING, price INT) WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE TABLE edits AS SELECT s.item, COUNT(*) AS n FROM CHANGES(stock) s WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY s.item;
INSERT INTO stock (ROWTIME, item, price) VALUES (100, 'tea', 4);
INSERT INTO stock (ROWTIME, item, price) VALUES (200, 'tea', 5);
ASSERT VALUES edits (item, WINDOWSTART, n) VALUES ('tea', 0, 1);
ASSERT VALUES edits (item, WINDOWSTART, n) VALUES ('tea', 0, 2);

--@test: CHANGES reads a WITH query, and a windowed table
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM sums AS WITH t AS (SELECT item, SUM(qty) AS n FROM orders GROUP BY item HAVING SUM(qty) > 0) SELECT * FROM CHANGES(t);
CREATE TABLE seconds AS SELECT item, COUNT(*) AS n FROM orders WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY item;
CREATE STREAM counts AS SELECT item, WINDOWEND AS until, n FROM CHANGES(seconds);
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (10, 'quay', 'tea', 2);
INSERT INTO orders (ROWTIME, shop, item, qty) VALUES (20, 'hill', 'tea', -2);
ASSERT VALUES sums VALUES ('tea', 2);
ASSERT VALUES sums VALUES ('tea', NULL);
ASSERT VALUES counts (item, until, n) VALUES ('tea', 1000, 1);
ASSERT VALUES counts (item, until, n) VALUES ('tea', 1000, 2);

--@test: CHANGES refuses a stream
--@expected.error: KsqlException
--@expected.message: ORDERS is a stream
CREATE STREAM orders (shop STRING KEY, item STRING, qty INT) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=3);
CREATE STREAM log AS SELECT * FROM CHANGES(orders);

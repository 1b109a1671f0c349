--@test: tables meet many to many, keyed by both keys, and take back what no longer matches
CREATE TABLE people (name STRING PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='people', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE shops (shop INT PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='shops', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE near AS SELECT name, shop, p.city FROM people p JOIN shops s ON p.city = s.city;
ASSERT TABLE near (name STRING PRIMARY KEY, shop INT PRIMARY KEY, p_city STRING) WITH (FORMAT='JSON');
INSERT INTO people (ROWTIME, name, city) VALUES (1, 'Ada', 'Oslo');
INSERT INTO people (ROWTIME, name, city) VALUES (2, 'Bo', 'Oslo');
INSERT INTO shops (ROWTIME, shop, city) VALUES (3, 1, 'Oslo');
INSERT INTO shops (ROWTIME, shop, city) VALUES (4, 2, 'Lima');
ASSERT VALUES near (ROWTIME, name, shop) VALUES (3, 'Ada', 1);
ASSERT VALUES near (ROWTIME, name, shop) VALUES (3, 'Bo', 1);
INSERT INTO people (ROWTIME, name, city) VALUES (5, 'Ada', 'Lima');
ASSERT NULL VALUES near (name, shop) KEY ('Ada', 1);
ASSERT VALUES near (name, shop, p_city) VALUES ('Ada', 2, 'Lima');
INSERT INTO shops (ROWTIME, shop, city) VALUES (6, 1, NULL);
ASSERT NULL VALUES near (name, shop) KEY ('Bo', 1);

--@test: a full join pads a row while it has no match, and only then
CREATE TABLE people (name STRING PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='people', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE shops (shop INT PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='shops', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE near AS SELECT name, shop, s.city FROM people p FULL JOIN shops s ON p.city = s.city;
INSERT INTO people (ROWTIME, name, city) VALUES (1, 'Ada', 'Oslo');
ASSERT VALUES near (name, shop) VALUES ('Ada', NULL);
INSERT INTO shops (ROWTIME, shop, city) VALUES (2, 1, 'Oslo');
INSERT INTO shops (ROWTIME, shop, city) VALUES (3, 2, 'Oslo');
ASSERT NULL VALUES near (name, shop) KEY ('Ada', NULL);
ASSERT VALUES near (name, shop) VALUES ('Ada', 1);
ASSERT VALUES near (name, shop) VALUES ('Ada', 2);
INSERT INTO shops (ROWTIME, shop, city) VALUES (4, 1, NULL);
ASSERT NULL VALUES near (name, shop) KEY ('Ada', 1);
ASSERT VALUES near (name, shop) VALUES (NULL, 1);
INSERT INTO shops (ROWTIME, shop, city) VALUES (5, 2, 'Lima');
ASSERT NULL VALUES near (name, shop) KEY ('Ada', 2);
ASSERT VALUES near (name, shop, s_city) VALUES ('Ada', NULL, NULL);
ASSERT VALUES near (name, shop, s_city) VALUES (NULL, 2, 'Lima');

--@test: an aggregate follows a join on any columns, over partitions that differ
CREATE TABLE people (name STRING PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='people', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE shops (shop INT PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='shops', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE choice WITH (PARTITIONS=1) AS SELECT name, COUNT(*) AS shops FROM people p JOIN shops s ON p.city = s.city GROUP BY name;
INSERT INTO shops (ROWTIME, shop, city) VALUES (1, 1, 'Oslo');
INSERT INTO people (ROWTIME, name, city) VALUES (2, 'Ada', 'Oslo');
INSERT INTO shops (ROWTIME, shop, city) VALUES (3, 2, 'Oslo');
INSERT INTO shops (ROWTIME, shop, city) VALUES (4, 1, 'Lima');
INSERT INTO people (ROWTIME, name, city) VALUES (5, 'Ada', 'Bern');
ASSERT VALUES choice (name, shops) VALUES ('Ada', 1);
ASSERT VALUES choice (name, shops) VALUES ('Ada', 2);
ASSERT VALUES choice (name, shops) VALUES ('Ada', 1);
ASSERT VALUES choice (name, shops) VALUES ('Ada', 0);

--@test: a table gets the key columns that it does not select, in a format that holds them
CREATE TABLE people (name STRING PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='people', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE shops (shop INT PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='shops', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE near AS SELECT shop, p.city FROM people p JOIN shops s ON p.city = s.city;
CREATE TABLE pairs AS SELECT name, shop FROM people p JOIN shops s ON p.city = s.city;
INSERT INTO people (ROWTIME, name, city) VALUES (1, 'Ada', 'Oslo');
INSERT INTO people (ROWTIME, name, city) VALUES (2, 'Bo', 'Oslo');
INSERT INTO shops (ROWTIME, shop, city) VALUES (3, 1, 'Oslo');
ASSERT VALUES near (ROWKEY, shop, p_city) VALUES ('Ada', 1, 'Oslo');
ASSERT VALUES near (ROWKEY, shop, p_city) VALUES ('Bo', 1, 'Oslo');
ASSERT VALUES pairs (name, shop) VALUES ('Ada', 1);
ASSERT VALUES pairs (name, shop) VALUES ('Bo', 1);

--@test: a predicate on primary keys decides the match
CREATE TABLE stock (sku INT PRIMARY KEY, have INT) WITH (KAFKA_TOPIC='stock', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE needs (sku INT PRIMARY KEY, need INT) WITH (KAFKA_TOPIC='needs', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE short WITH (PARTITIONS=1) AS SELECT s.sku, have, need FROM stock s LEFT JOIN needs n ON s.sku = n.sku AND have < need;
CREATE TABLE only_short WITH (PARTITIONS=1) AS SELECT s.sku, have FROM stock s JOIN needs n ON s.sku = n.sku AND have < need;
INSERT INTO needs (ROWTIME, sku, need) VALUES (1, 7, 5);
INSERT INTO stock (ROWTIME, sku, have) VALUES (2, 7, 9);
INSERT INTO stock (ROWTIME, sku, have) VALUES (3, 7, 4);
INSERT INTO stock (ROWTIME, sku, have) VALUES (4, 7, 6);
ASSERT VALUES short (have, need) VALUES (9, NULL);
ASSERT VALUES short (have, need) VALUES (4, 5);
ASSERT VALUES short (have, need) VALUES (6, NULL);
ASSERT VALUES only_short (have) VALUES (4);
ASSERT NULL VALUES only_short (s_sku) KEY (7);

--@test: rows of one key that fail a full join's predicate are two results
CREATE TABLE stock (sku INT PRIMARY KEY, have INT) WITH (KAFKA_TOPIC='stock', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE needs (sku INT PRIMARY KEY, need INT) WITH (KAFKA_TOPIC='needs', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE short AS SELECT s.sku, n.sku, have, need FROM stock s FULL JOIN needs n ON s.sku = n.sku AND have < need;
INSERT INTO needs (ROWTIME, sku, need) VALUES (1, 7, 5);
INSERT INTO stock (ROWTIME, sku, have) VALUES (2, 7, 9);
ASSERT VALUES short (s_sku, n_sku, have, need) VALUES (NULL, 7, NULL, 5);
ASSERT VALUES short (s_sku, n_sku, have, need) VALUES (7, NULL, 9, NULL);

--@test: a foreign key has two columns and a predicate
CREATE TABLE seats (id INT PRIMARY KEY, hall STRING, line INT, paid INT) WITH (KAFKA_TOPIC='seats', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE lines (hall STRING PRIMARY KEY, line INT PRIMARY KEY, price INT) WITH (KAFKA_TOPIC='lines', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE owing WITH (PARTITIONS=1) AS SELECT id, price FROM seats s
  LEFT JOIN lines l ON s.line = l.line AND s.hall = l.hall AND paid < price;
INSERT INTO lines (ROWTIME, hall, line, price) VALUES (1, 'A', 1, 30);
INSERT INTO seats (ROWTIME, id, hall, line, paid) VALUES (2, 9, 'A', 1, 20);
INSERT INTO lines (ROWTIME, hall, line, price) VALUES (3, 'A', 1, 15);
INSERT INTO seats (ROWTIME, id, hall, line, paid) VALUES (4, 9, 'A', 1, 0);
INSERT INTO seats (ROWTIME, id, hall, line, paid) VALUES (5, 9, 'A', NULL, 0);
ASSERT VALUES owing (id, price) VALUES (9, 30);
ASSERT VALUES owing (id, price) VALUES (9, NULL);
ASSERT VALUES owing (id, price) VALUES (9, 15);
ASSERT VALUES owing (id, price) VALUES (9, NULL);

--@test: a table is joined to itself on a foreign key, twice
CREATE TABLE staff (id INT PRIMARY KEY, name STRING, boss INT) WITH (KAFKA_TOPIC='staff', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE chain WITH (PARTITIONS=1) AS SELECT e.id, b.name, t.name FROM staff e
  JOIN staff b ON e.boss = b.id JOIN staff t ON b.boss = t.id;
INSERT INTO staff (ROWTIME, id, name, boss) VALUES (1, 3, 'Cy', 2);
INSERT INTO staff (ROWTIME, id, name, boss) VALUES (2, 2, 'Bo', 1);
INSERT INTO staff (ROWTIME, id, name, boss) VALUES (3, 1, 'Ada', NULL);
ASSERT VALUES chain (e_id, b_name, t_name) VALUES (3, 'Bo', 'Ada');

--@test: windowed aggregates meet window by window
CREATE STREAM views (ad INT KEY, page STRING) WITH (KAFKA_TOPIC='views', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM clicks (ad INT KEY, page STRING) WITH (KAFKA_TOPIC='clicks', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE rates WITH (PARTITIONS=1) AS SELECT v.ad, views, clicks
  FROM (SELECT ad, COUNT(*) AS views FROM views WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY ad) v
  JOIN (SELECT ad, COUNT(*) AS clicks FROM clicks WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY ad) c
  ON v.ad = c.ad AND v.WINDOWSTART = c.WINDOWSTART;
INSERT INTO views (ROWTIME, ad, page) VALUES (1000, 1, 'a');
INSERT INTO views (ROWTIME, ad, page) VALUES (2000, 1, 'b');
INSERT INTO clicks (ROWTIME, ad, page) VALUES (11000, 1, 'a');
INSERT INTO clicks (ROWTIME, ad, page) VALUES (3000, 1, 'b');
INSERT INTO views (ROWTIME, ad, page) VALUES (12000, 1, 'c');
ASSERT VALUES rates (WINDOWSTART, v_ad, views, clicks) VALUES (0, 1, 2, 1);
ASSERT VALUES rates (WINDOWSTART, v_ad, views, clicks) VALUES (10000, 1, 1, 1);

--@test: a windowed table is joined to another, to a plain table and to a stream
CREATE STREAM views (ad INT KEY, seconds INT) WITH (KAFKA_TOPIC='views', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM audits (ad INT KEY, since BIGINT) WITH (KAFKA_TOPIC='audits', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE ads (ad INT PRIMARY KEY, brand STRING) WITH (KAFKA_TOPIC='ads', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE counts AS SELECT ad, COUNT(*) AS n FROM views WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY ad;
CREATE TABLE sums WITH (PARTITIONS=3) AS SELECT ad, SUM(seconds) AS total FROM views WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY ad;
CREATE TABLE means WITH (PARTITIONS=1) AS SELECT c.ad, total / n AS mean FROM counts c JOIN sums s ON c.ad = s.ad;
CREATE TABLE branded WITH (PARTITIONS=1) AS SELECT c.ad, c.WINDOWSTART AS since, brand, n FROM counts c JOIN ads a ON c.ad = a.ad;
CREATE STREAM audited WITH (PARTITIONS=1) AS SELECT a.ad, n FROM audits a JOIN counts c ON a.ad = c.ad AND since = c.WINDOWSTART;
INSERT INTO views (ROWTIME, ad, seconds) VALUES (1000, 1, 8);
INSERT INTO views (ROWTIME, ad, seconds) VALUES (11000, 1, 3);
INSERT INTO ads (ROWTIME, ad, brand) VALUES (12000, 1, 'Oolong');
INSERT INTO audits (ROWTIME, ad, since) VALUES (13000, 1, 10000);
ASSERT VALUES means (WINDOWSTART, c_ad, mean) VALUES (0, 1, 8);
ASSERT VALUES means (WINDOWSTART, c_ad, mean) VALUES (10000, 1, 3);
ASSERT VALUES branded (c_ad, since, brand, n) VALUES (1, 0, 'Oolong', 1);
ASSERT VALUES branded (c_ad, since, brand, n) VALUES (1, 10000, 'Oolong', 1);
ASSERT VALUES audited (a_ad, n) VALUES (1, 1);

--@test: a stream must say which of a table's windows it means
--@expected.error: refused
--@expected.message: compare WINDOWSTART in ON too
CREATE STREAM views (ad INT KEY, seconds INT) WITH (KAFKA_TOPIC='views', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE counts AS SELECT ad, COUNT(*) AS n FROM views WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY ad;
CREATE STREAM seen AS SELECT v.ad, n FROM views v JOIN counts c ON v.ad = c.ad;

--@test: a window is joined to the one before it
CREATE STREAM views (ad INT KEY, page STRING) WITH (KAFKA_TOPIC='views', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE growth AS
  WITH counts AS (SELECT ad, WINDOWSTART AS since, WINDOWEND AS until, COUNT(*) AS n
    FROM views WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY ad)
  SELECT b.ad, b.since, b.n - a.n AS gain FROM counts a JOIN counts b ON a.ad = b.ad AND a.until = b.since;
INSERT INTO views (ROWTIME, ad, page) VALUES (1000, 1, 'a');
INSERT INTO views (ROWTIME, ad, page) VALUES (11000, 1, 'b');
INSERT INTO views (ROWTIME, ad, page) VALUES (12000, 1, 'c');
INSERT INTO views (ROWTIME, ad, page) VALUES (31000, 1, 'd');
INSERT INTO views (ROWTIME, ad, page) VALUES (3000, 1, 'e');
ASSERT VALUES growth (b_ad, b_since, gain) VALUES (1, 10000, 0);
ASSERT VALUES growth (b_ad, b_since, gain) VALUES (1, 10000, 1);
ASSERT VALUES growth (b_ad, b_since, gain) VALUES (1, 10000, 0);

--@test: a join of tables cannot be given another predicate in place
--@expected.error: refused
--@expected.message: cannot be replaced in place
CREATE TABLE people (name STRING PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='people', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE shops (shop INT PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='shops', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE near AS SELECT name, shop, p.city FROM people p JOIN shops s ON p.city = s.city AND shop > 1;
CREATE OR REPLACE TABLE near AS SELECT name, shop, p.city FROM people p JOIN shops s ON p.city = s.city AND shop > 2;

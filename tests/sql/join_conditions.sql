--@test: two streams match on two columns, and a NULL in either matches nothing
CREATE STREAM asks (item STRING, city STRING, seller INT) WITH (KAFKA_TOPIC='asks', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM bids (item STRING, city STRING, buyer INT) WITH (KAFKA_TOPIC='bids', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM deals WITH (PARTITIONS=1) AS SELECT a.item, a.city, seller, buyer
  FROM asks a JOIN bids b WITHIN 1 HOUR ON a.item = b.item AND b.city = a.city;
ASSERT STREAM deals (a_item STRING KEY, a_city STRING KEY, seller INT, buyer INT) WITH (FORMAT='JSON');
INSERT INTO asks (ROWTIME, item, city, seller) VALUES (1, 'oak', 'Oslo', 1);
INSERT INTO asks (ROWTIME, item, city, seller) VALUES (2, 'oak', NULL, 2);
INSERT INTO asks (ROWTIME, item, city, seller) VALUES (3, 'oak', 'Bern', 3);
INSERT INTO bids (ROWTIME, item, city, buyer) VALUES (4, 'oak', NULL, 7);
INSERT INTO bids (ROWTIME, item, city, buyer) VALUES (5, 'elm', 'Bern', 8);
INSERT INTO bids (ROWTIME, item, city, buyer) VALUES (6, 'oak', 'Bern', 9);
ASSERT VALUES deals (a_item, a_city, seller, buyer) VALUES ('oak', 'Bern', 3, 9);

--@test: a stream goes without a key of several conditions that it does not select
CREATE STREAM asks (item STRING, size INT, seller INT) WITH (KAFKA_TOPIC='asks', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM bids (item STRING, size BIGINT, buyer INT) WITH (KAFKA_TOPIC='bids', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM deals AS SELECT a.item, seller, buyer FROM asks a JOIN bids b WITHIN 1 HOUR ON a.item = b.item AND a.size = b.size;
CREATE STREAM whole AS SELECT * FROM asks a JOIN bids b WITHIN 1 HOUR ON a.item = b.item AND a.size = b.size;
ASSERT STREAM deals (a_item STRING, seller INT, buyer INT);
INSERT INTO asks (ROWTIME, item, size, seller) VALUES (1, 'oak', 4, 1);
INSERT INTO bids (ROWTIME, item, size, buyer) VALUES (2, 'oak', 5, 8);
INSERT INTO bids (ROWTIME, item, size, buyer) VALUES (3, 'oak', 4, 9);
ASSERT VALUES deals (a_item, seller, buyer) VALUES ('oak', 1, 9);
ASSERT VALUES whole (a_item, a_size, b_size, b_buyer) VALUES ('oak', 4, 4, 9);

--@test: a predicate in a full join of streams decides the match, and filters nothing
CREATE STREAM asks (item STRING KEY, ask INT) WITH (KAFKA_TOPIC='asks', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM bids (item STRING KEY, bid INT) WITH (KAFKA_TOPIC='bids', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM book AS SELECT ROWKEY AS item, ask, bid FROM asks a
  FULL JOIN bids b WITHIN 10 SECONDS GRACE PERIOD 0 SECONDS ON a.item = b.item AND bid >= ask AND ask > 0;
INSERT INTO asks (ROWTIME, item, ask) VALUES (1000, 'oak', 50);
INSERT INTO asks (ROWTIME, item, ask) VALUES (2000, 'oak', 0);
INSERT INTO bids (ROWTIME, item, bid) VALUES (3000, 'oak', 40);
INSERT INTO bids (ROWTIME, item, bid) VALUES (4000, 'oak', 60);
INSERT INTO bids (ROWTIME, item, bid) VALUES (99000, 'elm', 1);
ASSERT VALUES book (item, ask, bid) VALUES ('oak', 50, 60);
ASSERT VALUES book (item, ask, bid) VALUES ('oak', 0, NULL);
ASSERT VALUES book (item, ask, bid) VALUES ('oak', NULL, 40);

--@test: a stream meets a table on a key of two columns, in any order and with a predicate
CREATE STREAM parcels (id INT KEY, zone STRING, speed STRING, grams INT) WITH (KAFKA_TOPIC='parcels', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE rates (speed STRING PRIMARY KEY, zone STRING PRIMARY KEY, most INT, price INT) WITH (KAFKA_TOPIC='rates', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM priced WITH (PARTITIONS=1) AS SELECT id, price FROM parcels p
  LEFT JOIN rates r ON p.zone = r.zone AND p.speed = r.speed AND grams <= most;
INSERT INTO rates (ROWTIME, speed, zone, most, price) VALUES (1, 'fast', 'EU', 500, 9);
INSERT INTO rates (ROWTIME, speed, zone, most, price) VALUES (2, 'slow', 'EU', 900, 4);
INSERT INTO parcels (ROWTIME, id, zone, speed, grams) VALUES (3, 1, 'EU', 'fast', 400);
INSERT INTO parcels (ROWTIME, id, zone, speed, grams) VALUES (4, 2, 'EU', 'fast', 600);
INSERT INTO parcels (ROWTIME, id, zone, speed, grams) VALUES (5, 3, 'EU', 'slow', 600);
INSERT INTO parcels (ROWTIME, id, zone, speed, grams) VALUES (6, 4, NULL, 'slow', 1);
ASSERT VALUES priced (id, price) VALUES (1, 9);
ASSERT VALUES priced (id, price) VALUES (2, NULL);
ASSERT VALUES priced (id, price) VALUES (3, 4);
ASSERT VALUES priced (id, price) VALUES (4, NULL);

--@test: keys of several columns meet though their columns have other names
CREATE STREAM parcels (zone STRING KEY, speed STRING KEY, id INT) WITH (KAFKA_TOPIC='parcels', FORMAT='JSON', PARTITIONS=5);
CREATE TABLE rates (area STRING PRIMARY KEY, pace STRING PRIMARY KEY, price INT) WITH (KAFKA_TOPIC='rates', FORMAT='JSON', PARTITIONS=5);
CREATE STREAM priced WITH (PARTITIONS=1) AS SELECT zone, speed, id, price FROM parcels JOIN rates ON zone = area AND speed = pace;
INSERT INTO rates (ROWTIME, area, pace, price) VALUES (1, 'EU', 'fast', 9);
INSERT INTO rates (ROWTIME, area, pace, price) VALUES (2, 'US', 'slow', 4);
INSERT INTO parcels (ROWTIME, zone, speed, id) VALUES (3, 'EU', 'fast', 1);
INSERT INTO parcels (ROWTIME, zone, speed, id) VALUES (4, 'US', 'slow', 2);
ASSERT VALUES priced (zone, speed, id, price) VALUES ('EU', 'fast', 1, 9);
ASSERT VALUES priced (zone, speed, id, price) VALUES ('US', 'slow', 2, 4);

--@test: the missing side's column is NULL, and not the key
CREATE STREAM visits (id INT KEY, page STRING) WITH (KAFKA_TOPIC='visits', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE users (id INT PRIMARY KEY, age INT) WITH (KAFKA_TOPIC='users', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE cards (id INT PRIMARY KEY, card STRING) WITH (KAFKA_TOPIC='cards', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM adults AS SELECT v.id, u.id, card FROM visits v
  LEFT JOIN users u ON v.id = u.id AND age >= 18 LEFT JOIN cards c ON u.id = c.id;
INSERT INTO users (ROWTIME, id, age) VALUES (1, 7, 12);
INSERT INTO cards (ROWTIME, id, card) VALUES (2, 7, 'gold');
INSERT INTO visits (ROWTIME, id, page) VALUES (3, 7, 'home');
ASSERT VALUES adults (v_id, u_id, card) VALUES (7, NULL, NULL);

--@test: a stream meets every row of a table that has its value
CREATE STREAM alarms (id INT KEY, floor INT) WITH (KAFKA_TOPIC='alarms', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE wardens (name STRING PRIMARY KEY, floor INT) WITH (KAFKA_TOPIC='wardens', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM calls WITH (PARTITIONS=1) AS SELECT id, name FROM alarms a LEFT JOIN wardens w ON a.floor = w.floor;
INSERT INTO wardens (ROWTIME, name, floor) VALUES (1, 'Ada', 2);
INSERT INTO wardens (ROWTIME, name, floor) VALUES (2, 'Bo', 2);
INSERT INTO wardens (ROWTIME, name, floor) VALUES (3, 'Cy', 5);
INSERT INTO alarms (ROWTIME, id, floor) VALUES (4, 1, 2);
INSERT INTO wardens (ROWTIME, name, floor) VALUES (5, 'Ada', 5);
INSERT INTO wardens (ROWTIME, name, floor) VALUES (6, 'Bo', NULL);
INSERT INTO alarms (ROWTIME, id, floor) VALUES (7, 2, 2);
INSERT INTO alarms (ROWTIME, id, floor) VALUES (8, 3, 5);
ASSERT VALUES calls (id, name) VALUES (1, 'Ada');
ASSERT VALUES calls (id, name) VALUES (1, 'Bo');
ASSERT VALUES calls (id, name) VALUES (2, NULL);
ASSERT VALUES calls (id, name) VALUES (3, 'Ada');
ASSERT VALUES calls (id, name) VALUES (3, 'Cy');

--@test: a stream meets a table with no equality at all
CREATE STREAM wages (name STRING KEY, pay INT) WITH (KAFKA_TOPIC='wages', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE bands (band STRING PRIMARY KEY, low INT, high INT) WITH (KAFKA_TOPIC='bands', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM taxed WITH (PARTITIONS=1) AS SELECT name, band FROM wages JOIN bands ON pay BETWEEN low AND high;
INSERT INTO bands (ROWTIME, band, low, high) VALUES (1, 'basic', 0, 49);
INSERT INTO bands (ROWTIME, band, low, high) VALUES (2, 'upper', 50, 99);
INSERT INTO wages (ROWTIME, name, pay) VALUES (3, 'Ada', 100);
INSERT INTO wages (ROWTIME, name, pay) VALUES (4, 'Bo', 70);
INSERT INTO wages (ROWTIME, name, pay) VALUES (5, 'Cy', 7);
ASSERT VALUES taxed (name, band) VALUES ('Bo', 'upper');
ASSERT VALUES taxed (name, band) VALUES ('Cy', 'basic');

--@test: a condition widens its numbers and calls a Lua function
CREATE STREAM guesses (player INT KEY, stake DECIMAL(4, 2), n INT) WITH (KAFKA_TOPIC='guesses', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE draws (id INT PRIMARY KEY, stake DECIMAL(6, 3), n INT) WITH (KAFKA_TOPIC='draws', FORMAT='JSON', PARTITIONS=3);
CREATE FUNCTION is_near(x INT, y INT) RETURNS BOOLEAN LANGUAGE LUA AS $$ return math.abs(x - y) < 2 $$;
CREATE STREAM wins WITH (PARTITIONS=1) AS SELECT player, id FROM guesses g JOIN draws d ON g.stake = d.stake AND is_near(g.n, d.n);
INSERT INTO draws (ROWTIME, id, stake, n) VALUES (1, 1, 1.5, 3);
INSERT INTO draws (ROWTIME, id, stake, n) VALUES (2, 2, 1.5, 9);
INSERT INTO guesses (ROWTIME, player, stake, n) VALUES (3, 7, 1.5, 3);
INSERT INTO guesses (ROWTIME, player, stake, n) VALUES (4, 8, 1.5, 10);
ASSERT VALUES wins (player, id) VALUES (7, 1);
ASSERT VALUES wins (player, id) VALUES (8, 2);

--@test: sources between commas are joined by WHERE
CREATE STREAM sips (cup INT KEY, tea INT) WITH (KAFKA_TOPIC='sips', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE teas (id INT PRIMARY KEY, garden INT) WITH (KAFKA_TOPIC='teas', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE gardens (id INT PRIMARY KEY, region STRING) WITH (KAFKA_TOPIC='gardens', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM origins WITH (PARTITIONS=1) AS SELECT cup, region FROM sips, teas t, gardens g
  WHERE g.id = garden AND tea = t.id AND cup > 1;
INSERT INTO gardens (ROWTIME, id, region) VALUES (1, 50, 'Assam');
INSERT INTO gardens (ROWTIME, id, region) VALUES (2, 51, 'Uji');
INSERT INTO teas (ROWTIME, id, garden) VALUES (3, 6, 50);
INSERT INTO teas (ROWTIME, id, garden) VALUES (4, 7, 51);
INSERT INTO sips (ROWTIME, cup, tea) VALUES (5, 1, 6);
INSERT INTO sips (ROWTIME, cup, tea) VALUES (6, 2, 7);
ASSERT VALUES origins (cup, region) VALUES (2, 'Uji');

--@test: a stream is joined to itself
CREATE STREAM payments (card INT KEY, city STRING) WITH (KAFKA_TOPIC='payments', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM jumps WITH (PARTITIONS=1) AS SELECT a.card, a.city, b.city FROM payments a
  JOIN payments b WITHIN 1 MINUTE ON a.card = b.card AND a.ROWTIME < b.ROWTIME AND a.city <> b.city;
INSERT INTO payments (ROWTIME, card, city) VALUES (1000, 4, 'Oslo');
INSERT INTO payments (ROWTIME, card, city) VALUES (2000, 4, 'Oslo');
INSERT INTO payments (ROWTIME, card, city) VALUES (3000, 5, 'Lima');
INSERT INTO payments (ROWTIME, card, city) VALUES (61500, 4, 'Lima');
INSERT INTO payments (ROWTIME, card, city) VALUES (62000, 5, 'Bern');
ASSERT VALUES jumps (ROWTIME, a_card, a_city, b_city) VALUES (61500, 4, 'Oslo', 'Lima');
ASSERT VALUES jumps (ROWTIME, a_card, a_city, b_city) VALUES (62000, 5, 'Lima', 'Bern');

--@test: a stream meets one table twice
CREATE STREAM trips (id INT KEY, here STRING, there STRING) WITH (KAFKA_TOPIC='trips', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE ports (code STRING PRIMARY KEY, city STRING) WITH (KAFKA_TOPIC='ports', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM routes WITH (PARTITIONS=1) AS SELECT there, a.city, b.city FROM trips
  JOIN ports a ON here = a.code JOIN ports b ON there = b.code;
INSERT INTO ports (ROWTIME, code, city) VALUES (1, 'OSL', 'Oslo');
INSERT INTO ports (ROWTIME, code, city) VALUES (2, 'LIM', 'Lima');
INSERT INTO trips (ROWTIME, id, here, there) VALUES (3, 1, 'OSL', 'LIM');
INSERT INTO trips (ROWTIME, id, here, there) VALUES (4, 2, 'LIM', 'OSL');
ASSERT VALUES routes (a_city, b_city) VALUES ('Oslo', 'Lima');
ASSERT VALUES routes (a_city, b_city) VALUES ('Lima', 'Oslo');

--@test: topics meet whose partition counts differ
CREATE STREAM parked (plate STRING KEY, bay INT) WITH (KAFKA_TOPIC='parked', FORMAT='JSON', PARTITIONS=2);
CREATE STREAM paid (plate STRING KEY, cents INT) WITH (KAFKA_TOPIC='paid', FORMAT='JSON', PARTITIONS=5);
CREATE TABLE permits (plate STRING PRIMARY KEY, zone STRING) WITH (KAFKA_TOPIC='permits', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM checked WITH (PARTITIONS=1) AS SELECT k.plate, bay, cents, zone FROM parked k
  JOIN paid d WITHIN 1 HOUR ON k.plate = d.plate JOIN permits m ON k.plate = m.plate;
INSERT INTO permits (ROWTIME, plate, zone) VALUES (1, 'KX19', 'blue');
INSERT INTO permits (ROWTIME, plate, zone) VALUES (2, 'TT04', 'green');
INSERT INTO parked (ROWTIME, plate, bay) VALUES (3, 'KX19', 8);
INSERT INTO parked (ROWTIME, plate, bay) VALUES (4, 'TT04', 9);
INSERT INTO paid (ROWTIME, plate, cents) VALUES (5, 'TT04', 70);
INSERT INTO paid (ROWTIME, plate, cents) VALUES (6, 'KX19', 20);
ASSERT VALUES checked (k_plate, bay, cents, zone) VALUES ('TT04', 9, 70, 'green');
ASSERT VALUES checked (k_plate, bay, cents, zone) VALUES ('KX19', 8, 20, 'blue');

--@test: a condition must read both sides
--@expected.error: refused
--@expected.message: must read both B
CREATE STREAM a (k INT KEY, v INT) WITH (KAFKA_TOPIC='a', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE b (k INT PRIMARY KEY, v INT) WITH (KAFKA_TOPIC='b', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM j AS SELECT * FROM a JOIN b ON a.k = 1 AND a.v > 2;

--@test: a source that stands twice needs an alias
--@expected.error: refused
--@expected.message: two sources are called A
CREATE STREAM a (k INT KEY, v INT) WITH (KAFKA_TOPIC='a', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM j AS SELECT * FROM a JOIN a WITHIN 1 HOUR ON a.k = a.v;

--@test: a comma cannot stand before a right join
--@expected.error: refused
--@expected.message: cannot stand before a RIGHT or FULL JOIN
CREATE TABLE a (k INT PRIMARY KEY, v INT) WITH (KAFKA_TOPIC='a', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE j AS SELECT * FROM a, a b RIGHT JOIN a c ON b.k = c.k WHERE a.k = b.k;

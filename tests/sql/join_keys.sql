--@test: a name that both sides have gets its source's alias, and * gives every column one
CREATE STREAM bids (lot INT KEY, amount INT, bidder STRING) WITH (KAFKA_TOPIC='bids', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE lots (lot INT PRIMARY KEY, amount INT) WITH (KAFKA_TOPIC='lots', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM chosen AS SELECT l.lot, b.amount, b.bidder FROM bids b JOIN lots l ON b.lot = l.lot;
CREATE STREAM whole AS SELECT * FROM bids b JOIN lots l ON b.lot = l.lot;
ASSERT STREAM chosen (l_lot INT KEY, b_amount INT, bidder STRING) WITH (FORMAT='JSON');
ASSERT STREAM whole (b_lot INT KEY, b_amount INT, b_bidder STRING, l_lot INT, l_amount INT) WITH (FORMAT='JSON');

--@test: a join of two expressions is keyed by ROWKEY, also where one side is missing
CREATE STREAM lost (item STRING) WITH (KAFKA_TOPIC='lost', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM found (item STRING) WITH (KAFKA_TOPIC='found', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM office AS SELECT ROWKEY AS thing, AS_VALUE(ROWKEY) AS label, l.item, f.item
  FROM lost l FULL JOIN found f WITHIN 1 HOUR ON IFNULL(LCASE(l.item), 'unknown') = LCASE(f.item);
INSERT INTO found (ROWTIME, item) VALUES (1000, 'SCARF');
INSERT INTO lost (ROWTIME, item) VALUES (2000, 'Scarf');
ASSERT VALUES office (thing, label, l_item, f_item) VALUES ('scarf', 'scarf', NULL, 'SCARF');
ASSERT VALUES office (thing, label, l_item, f_item) VALUES ('scarf', 'scarf', 'Scarf', 'SCARF');

--@test: sides whose key formats differ still meet, over several partitions
CREATE STREAM parked (plate STRING KEY, bay INT) WITH (KAFKA_TOPIC='parked', FORMAT='JSON', PARTITIONS=5);
CREATE TABLE permits (plate STRING PRIMARY KEY, zone STRING) WITH (KAFKA_TOPIC='permits', KEY_FORMAT='KAFKA', VALUE_FORMAT='JSON', PARTITIONS=5);
CREATE STREAM checked WITH (PARTITIONS=1) AS SELECT p.plate, zone FROM parked p LEFT JOIN permits m ON p.plate = m.plate;
INSERT INTO permits (ROWTIME, plate, zone) VALUES (1, 'KX19', 'blue');
INSERT INTO permits (ROWTIME, plate, zone) VALUES (2, 'TT04', 'green');
INSERT INTO parked (ROWTIME, plate, bay) VALUES (3, 'KX19', 8);
INSERT INTO parked (ROWTIME, plate, bay) VALUES (4, 'TT04', 9);
ASSERT VALUES checked (p_plate, zone) VALUES ('KX19', 'blue');
ASSERT VALUES checked (p_plate, zone) VALUES ('TT04', 'green');

--@test: a second join repartitions by a column that the first one brought
CREATE STREAM sips (cup INT KEY, tea INT) WITH (KAFKA_TOPIC='sips', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE teas (id INT PRIMARY KEY, garden INT) WITH (KAFKA_TOPIC='teas', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE gardens (id INT PRIMARY KEY, region STRING) WITH (KAFKA_TOPIC='gardens', FORMAT='JSON', PARTITIONS=3);
CREATE STREAM origins WITH (PARTITIONS=1) AS SELECT garden, cup, region
  FROM sips JOIN teas t ON tea = t.id JOIN gardens g ON g.id = garden;
ASSERT STREAM origins (garden INT KEY, cup INT, region STRING) WITH (FORMAT='JSON');
INSERT INTO gardens (ROWTIME, id, region) VALUES (1, 50, 'Assam');
INSERT INTO teas (ROWTIME, id, garden) VALUES (2, 6, 50);
INSERT INTO sips (ROWTIME, cup, tea) VALUES (3, 1, 6);
ASSERT VALUES origins (garden, cup, region) VALUES (50, 1, 'Assam');

--@test: an aggregate over a foreign-key join follows a change on the right
CREATE TABLE goats (name STRING PRIMARY KEY, farm INT) WITH (KAFKA_TOPIC='goats', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE farms (id INT PRIMARY KEY, valley STRING) WITH (KAFKA_TOPIC='farms', FORMAT='JSON', PARTITIONS=2);
CREATE TABLE herds AS SELECT valley, COUNT(*) AS goats FROM goats JOIN farms ON farm = id GROUP BY valley;
INSERT INTO farms (ROWTIME, id, valley) VALUES (1, 3, 'Eden');
INSERT INTO goats (ROWTIME, name, farm) VALUES (2, 'Pip', 3);
INSERT INTO farms (ROWTIME, id, valley) VALUES (3, 3, 'Lune');
ASSERT VALUES herds (valley, goats) VALUES ('Eden', 1);
ASSERT VALUES herds (valley, goats) VALUES ('Eden', 0);
ASSERT VALUES herds (valley, goats) VALUES ('Lune', 1);

--@test: windowed AVRO keys are repartitioned with their windows
CREATE STREAM clicks (page STRING KEY, n INT) WITH (KAFKA_TOPIC='clicks', FORMAT='AVRO', PARTITIONS=2);
CREATE TABLE counts AS SELECT page, COUNT(*) AS clicks FROM clicks WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY page;
CREATE STREAM a (page STRING KEY, clicks BIGINT)
  WITH (KAFKA_TOPIC='COUNTS', FORMAT='AVRO', WINDOW_TYPE='TUMBLING', WINDOW_SIZE='10 SECONDS');
CREATE STREAM b (page STRING KEY, clicks BIGINT)
  WITH (KAFKA_TOPIC='COUNTS', FORMAT='AVRO', WINDOW_TYPE='TUMBLING', WINDOW_SIZE='10 SECONDS');
CREATE STREAM pairs AS SELECT a.page, a.clicks + b.clicks AS total FROM a JOIN b WITHIN 1 MINUTE ON a.page = b.page;
INSERT INTO clicks (ROWTIME, page, n) VALUES (1000, 'home', 1);
INSERT INTO clicks (ROWTIME, page, n) VALUES (12000, 'home', 1);
INSERT INTO clicks (ROWTIME, page, n) VALUES (25000, 'home', 1);
ASSERT VALUES pairs (total, WINDOWSTART) VALUES (2, 0);
ASSERT VALUES pairs (total, WINDOWSTART) VALUES (2, 10000);
ASSERT VALUES pairs (total, WINDOWSTART) VALUES (2, 20000);

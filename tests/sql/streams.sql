--@test: a filter and a projection keep the key and the time
CREATE STREAM tides (port STRING KEY, metres DOUBLE, note STRING) WITH (KAFKA_TOPIC='tides', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM high AS SELECT metres * 100 AS cm, port AS harbour FROM tides WHERE metres > 4;
ASSERT STREAM high (harbour STRING KEY, cm DOUBLE) WITH (KAFKA_TOPIC='HIGH', FORMAT='JSON');
INSERT INTO tides (ROWTIME, port, metres) VALUES (10, 'Brest', 3.5);
INSERT INTO tides (ROWTIME, port, metres) VALUES (20, 'Brest', NULL);
INSERT INTO tides (ROWTIME, port, metres) VALUES (30, 'Dover', 6.5);
ASSERT VALUES high (ROWTIME, harbour, cm) VALUES (30, 'Dover', 650);

--@test: columns with no alias get generated names that no source column has
CREATE STREAM parcels (ksql_col_1 INT, size STRUCT<width INT, depth INT>, width INT) WITH (KAFKA_TOPIC='parcels', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM named AS SELECT width + 1, width + 2, size->width, size->depth FROM parcels;
ASSERT STREAM named (ksql_col_0 INT, ksql_col_2 INT, width_1 INT, depth INT) WITH (KAFKA_TOPIC='NAMED');

--@test: a star after an arrow spreads a struct
CREATE STREAM parcels (id INT KEY, size STRUCT<width INT, depth INT>) WITH (KAFKA_TOPIC='parcels', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM flat AS SELECT id, size->* FROM parcels;
INSERT INTO parcels VALUES (7, STRUCT(width := 30, depth := 45));
ASSERT VALUES flat (id, width, depth) VALUES (7, 30, 45);

--@test: pseudo columns give the record's place
CREATE STREAM bells (tower STRING) WITH (KAFKA_TOPIC='bells', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE STREAM placed AS SELECT tower, ROWTIME AS rung, ROWPARTITION AS part, ROWOFFSET AS place FROM bells;
INSERT INTO bells (ROWTIME, tower) VALUES (600, 'north');
INSERT INTO bells (ROWTIME, tower) VALUES (900, 'south');
ASSERT VALUES placed (tower, rung, part, place) VALUES ('north', 600, 0, 0);
ASSERT VALUES placed (tower, rung, part, place) VALUES ('south', 900, 0, 1);

--@test: PARTITION BY moves the old key to the end of the value
CREATE STREAM loans (card INT KEY, book STRING, days INT) WITH (KAFKA_TOPIC='loans', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM by_book AS SELECT * FROM loans PARTITION BY book;
ASSERT STREAM by_book (book STRING KEY, days INT, card INT) WITH (KAFKA_TOPIC='BY_BOOK');
INSERT INTO loans VALUES (12, 'Emma', 21);
ASSERT VALUES by_book (book, days, card) VALUES ('Emma', 21, 12);

--@test: PARTITION BY orders the key columns, and NULL drops them
CREATE STREAM loans (card INT KEY, book STRING, days INT) WITH (KAFKA_TOPIC='loans', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM pairs AS SELECT card, UCASE(book) AS title, days FROM loans PARTITION BY UCASE(book), card;
CREATE STREAM keyless AS SELECT card, book FROM loans PARTITION BY NULL;
ASSERT STREAM pairs (title STRING KEY, card INT KEY, days INT) WITH (KEY_FORMAT='JSON');
ASSERT STREAM keyless (card INT, book STRING) WITH (KEY_FORMAT='NONE');
INSERT INTO loans VALUES (12, 'Emma', 21);
ASSERT VALUES pairs (title, card, days) VALUES ('EMMA', 12, 21);
ASSERT VALUES keyless (card, book) VALUES (12, 'Emma');

--@test: table functions run side by side, and the shorter is padded
CREATE STREAM menus (cafe STRING KEY, dishes ARRAY<STRING>, prices ARRAY<INT>) WITH (KAFKA_TOPIC='menus', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM offers AS SELECT cafe, UCASE(EXPLODE(dishes)) AS dish, EXPLODE(prices) AS price FROM menus;
INSERT INTO menus VALUES ('Luna', ARRAY['soup', 'tart'], ARRAY[6]);
ASSERT VALUES offers (cafe, dish, price) VALUES ('Luna', 'SOUP', 6);
ASSERT VALUES offers (cafe, dish, price) VALUES ('Luna', 'TART', NULL);

--@test: a source's TIMESTAMP column is the event time, even where the query does not select it
CREATE STREAM scans (gate INT KEY, seen STRING, bag STRING)
  WITH (KAFKA_TOPIC='scans', FORMAT='JSON', PARTITIONS=1, TIMESTAMP='seen', TIMESTAMP_FORMAT='yyyy-MM-dd HH:mm:ssX');
CREATE STREAM timed AS SELECT gate, bag, ROWTIME AS millis FROM scans;
INSERT INTO scans (ROWTIME, gate, seen, bag) VALUES (5, 3, '1970-01-01 00:02:00Z', 'red');
ASSERT VALUES timed (ROWTIME, bag, millis) VALUES (120000, 'red', 120000);

--@test: a sink's TIMESTAMP column stamps its records, and may be the key
CREATE STREAM alarms (due BIGINT KEY, label STRING) WITH (KAFKA_TOPIC='alarms', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM stamped WITH (TIMESTAMP='due') AS SELECT due, label, ROWTIME AS created FROM alarms;
INSERT INTO alarms (ROWTIME, due, label) VALUES (5, 7000, 'bread');
ASSERT VALUES stamped (ROWTIME, due, label, created) VALUES (7000, 7000, 'bread', 5);

--@test: INSERT INTO merges streams, and widens a decimal
CREATE STREAM takings (till STRING KEY, amount DECIMAL(8, 2)) WITH (KAFKA_TOPIC='takings', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM kiosk (till STRING KEY, coins DECIMAL(3, 1)) WITH (KAFKA_TOPIC='kiosk', FORMAT='DELIMITED', PARTITIONS=1);
INSERT INTO takings WITH (QUERY_ID='from_kiosk') SELECT till, coins AS amount FROM kiosk;
INSERT INTO kiosk VALUES ('east', 4.5);
TERMINATE from_kiosk;
INSERT INTO kiosk VALUES ('east', 9.5);
INSERT INTO takings VALUES ('main', 120.25);
ASSERT VALUES takings (till, amount) VALUES ('east', 4.50);
ASSERT VALUES takings (till, amount) VALUES ('main', 120.25);

--@test: a named type is copied into the columns that use it
CREATE TYPE point AS STRUCT<x INT, y INT>;
CREATE TYPE IF NOT EXISTS point AS STRING;
CREATE STREAM routes (stops ARRAY<point>) WITH (KAFKA_TOPIC='routes', VALUE_FORMAT='JSON', PARTITIONS=1);
DROP TYPE point;
CREATE STREAM starts AS SELECT stops[1]->y FROM routes;
INSERT INTO routes VALUES (ARRAY[STRUCT(x := 2, y := 9)]);
ASSERT VALUES starts (y) VALUES (9);

--@test: a record with no value keeps the parts of its new key that come from the old one
CREATE TABLE seats (seat INT PRIMARY KEY, guest STRING, taken BOOLEAN) WITH (KAFKA_TOPIC='seats', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE seated WITH (KAFKA_TOPIC='seated') AS SELECT * FROM seats WHERE taken;
CREATE STREAM changes (seat INT KEY, guest STRING, taken BOOLEAN) WITH (KAFKA_TOPIC='seated', FORMAT='JSON');
CREATE STREAM cards AS SELECT seat * 10 AS place, guest, taken FROM changes PARTITION BY seat * 10, guest;
INSERT INTO seats VALUES (4, 'Ravi', TRUE);
INSERT INTO seats VALUES (4, 'Ravi', FALSE);
ASSERT VALUES cards (place, guest, taken) VALUES (40, 'Ravi', TRUE);
ASSERT NULL VALUES cards (place, guest) KEY (40, NULL);

--@test: DELIMITED quotes what it must, with delimiters of its own
CREATE STREAM notes (shop STRING KEY, till INT KEY, note STRING, total DECIMAL(5, 2))
  WITH (KAFKA_TOPIC='notes', FORMAT='DELIMITED', KEY_DELIMITER='/', VALUE_DELIMITER=';', PARTITIONS=1);
CREATE STREAM raw_notes (k STRING KEY, line STRING) WITH (KAFKA_TOPIC='notes', FORMAT='KAFKA');
CREATE STREAM lines AS SELECT * FROM raw_notes;
INSERT INTO notes (shop, till, note, total) VALUES ('north', 2, 'say "hi"; pay', 4.5);
ASSERT VALUES lines (k, line) VALUES ('north/2', '"say ""hi""; pay";4.50');

--@test: DELIMITED reads back the NULL of a lone column
CREATE TABLE nicknames (id INT PRIMARY KEY, nickname STRING)
  WITH (KAFKA_TOPIC='nicknames', VALUE_FORMAT='DELIMITED', PARTITIONS=1);
CREATE TABLE known AS SELECT id, nickname IS NOT NULL AS has_one FROM nicknames;
INSERT INTO nicknames VALUES (1, 'Bo');
INSERT INTO nicknames VALUES (1, NULL);
ASSERT VALUES known (id, has_one) VALUES (1, TRUE);
ASSERT VALUES known (id, has_one) VALUES (1, FALSE);

--@test: JSON is coerced, and a record that does not fit is skipped
CREATE STREAM raw_parcels (line STRING) WITH (KAFKA_TOPIC='parcels', FORMAT='KAFKA', PARTITIONS=1);
CREATE STREAM parcels (grams INT, label STRING, fragile BOOLEAN) WITH (KAFKA_TOPIC='parcels', VALUE_FORMAT='JSON');
CREATE STREAM weighed AS SELECT grams, label FROM parcels;
INSERT INTO raw_parcels (line) VALUES ('{"Grams": "250", "label": {"to": "Oslo"}}');
INSERT INTO raw_parcels (line) VALUES ('{"grams": 1, "label": "cut short"');
INSERT INTO raw_parcels (line) VALUES ('{"grams": 2, "fragile": "very"}');
INSERT INTO raw_parcels (line) VALUES ('{"grams": 75.9, "label": 12}');
ASSERT VALUES weighed (grams, label) VALUES (250, '{"to":"Oslo"}');
ASSERT VALUES weighed (grams, label) VALUES (75, '12');

--@test: a single JSON key is bare, and a single value is bare on request
CREATE STREAM readings (sensor STRING KEY, celsius DOUBLE)
  WITH (KAFKA_TOPIC='readings', FORMAT='JSON', WRAP_SINGLE_VALUE=false, PARTITIONS=1);
CREATE STREAM raw_readings (k STRING KEY, line STRING) WITH (KAFKA_TOPIC='readings', FORMAT='KAFKA');
CREATE STREAM lines AS SELECT * FROM raw_readings;
INSERT INTO readings (sensor, celsius) VALUES ('roof', 21);
ASSERT VALUES lines (k, line) VALUES ('"roof"', '21.0');

--@test: AVRO columns are inferred, and a key is a bare value
CREATE STREAM orders (id INT KEY, item STRING, total DECIMAL(5, 2), tags MAP<STRING, ARRAY<INT>>)
  WITH (KAFKA_TOPIC='orders', FORMAT='AVRO', PARTITIONS=1);
CREATE STREAM inferred WITH (KAFKA_TOPIC='orders', FORMAT='AVRO');
CREATE STREAM copied AS SELECT * FROM inferred;
INSERT INTO orders VALUES (1, 'tea', -4.5, MAP('a' := ARRAY[1, NULL]));
INSERT INTO inferred (rowkey, item) VALUES (2, 'jam');
ASSERT VALUES copied (rowkey, item, total, tags) VALUES (1, 'tea', -4.50, MAP('a' := ARRAY[1, NULL]));
ASSERT VALUES copied (rowkey, item, total) VALUES (2, 'jam', NULL);

--@test: an AVRO topic of two schemas is read by name
CREATE STREAM old_parcels (grams INT, label STRING) WITH (KAFKA_TOPIC='parcels', VALUE_FORMAT='AVRO', PARTITIONS=1);
CREATE STREAM new_parcels (route ARRAY<STRING>, grams BIGINT) WITH (KAFKA_TOPIC='parcels', VALUE_FORMAT='AVRO');
CREATE STREAM weighed AS SELECT grams, label FROM old_parcels;
INSERT INTO old_parcels VALUES (1, 'first');
INSERT INTO new_parcels VALUES (ARRAY['Oslo'], 5000000000);
INSERT INTO new_parcels VALUES (ARRAY['Oslo', 'Bergen'], 2);
ASSERT VALUES weighed (grams, label) VALUES (1, 'first');
ASSERT VALUES weighed (grams, label) VALUES (2, NULL);

--@test: DELIMITED quotes what it must, with delimiters of its own
CREATE STREAM notes (shop STRING KEY, till INT KEY, note STRING, total DECIMAL(5, 2))
  WITH (KAFKA_TOPIC='notes', FORMAT='DELIMITED', KEY_DELIMITER='/', VALUE_DELIMITER=';', PARTITIONS=1);
CREATE STREAM raw_notes (k STRING KEY, line STRING) WITH (KAFKA_TOPIC='notes', FORMAT='KAFKA');
CREATE STREAM lines AS SELECT * FROM raw_notes;
INSERT INTO notes (shop, till, note, total) VALUES ('north', 2, 'say "hi"; pay', 4.5);
ASSERT VALUES lines (k, line) VALUES ('north/2', '"say ""hi""; pay";4.50');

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

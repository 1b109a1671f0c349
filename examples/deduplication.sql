-- A payment service retries, so the same payment can reach the topic several times.

--@test: each payment is booked once
CREATE STREAM payments (account STRING KEY, id STRING, amount INT)
  WITH (KAFKA_TOPIC='payments', VALUE_FORMAT='JSON', PARTITIONS=1);

-- An id is remembered for a day, which is longer than any retry takes.
CREATE STREAM booked WITH (STATE_TTL='1 DAY') AS
  SELECT * FROM payments
  QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ROWTIME) = 1;

CREATE TABLE balances AS SELECT account, SUM(amount) AS balance FROM booked GROUP BY account;

INSERT INTO payments VALUES ('ann', 'p-1', 30);
INSERT INTO payments VALUES ('ann', 'p-1', 30);
INSERT INTO payments VALUES ('ann', 'p-2', 5);
ASSERT VALUES balances (account, balance) VALUES ('ann', 30);
ASSERT VALUES balances (account, balance) VALUES ('ann', 35);

-- An hour later the first is still a duplicate. After a day, its id is free again.
ADVANCE CLOCK BY 1 HOUR;
INSERT INTO payments VALUES ('ann', 'p-1', 30);
ADVANCE CLOCK BY 1 DAY;
INSERT INTO payments VALUES ('ann', 'p-1', 100);
ASSERT VALUES balances (account, balance) VALUES ('ann', 135);

--@test: each parcel shows its latest scan, whatever order the scans arrive in
CREATE STREAM scans (parcel STRING, place STRING, scanned_at BIGINT)
  WITH (KAFKA_TOPIC='scans', VALUE_FORMAT='JSON', PARTITIONS=1, TIMESTAMP='scanned_at');

CREATE TABLE whereabouts AS
  SELECT parcel, place FROM scans
  QUALIFY ROW_NUMBER() OVER (PARTITION BY parcel ORDER BY scanned_at DESC) = 1;

INSERT INTO scans VALUES ('x-9', 'van', 2000);
INSERT INTO scans VALUES ('x-9', 'depot', 1000);
INSERT INTO scans VALUES ('x-9', 'door', 3000);
ASSERT VALUES whereabouts (parcel, place) VALUES ('x-9', 'van');
ASSERT VALUES whereabouts (parcel, place) VALUES ('x-9', 'door');

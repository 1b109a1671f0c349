--@test: clicks per minute, rolled up into hours, with late rows kept
CREATE STREAM clicks (page STRING KEY, visitor STRING)
  WITH (KAFKA_TOPIC='clicks', VALUE_FORMAT='JSON', PARTITIONS=2);

-- A minute takes clicks for five minutes after its end. Later ones go into a stream of their own.
CREATE TABLE per_minute AS
  SELECT page, COUNT(*) AS clicks FROM clicks
  WINDOW TUMBLING (SIZE 1 MINUTE, GRACE PERIOD 5 MINUTES, LATE ROWS INTO late_clicks)
  GROUP BY page;

-- Each new count of a minute takes the place of its last one.
CREATE TABLE per_hour AS
  SELECT page, SUM(clicks) AS clicks, MAX(clicks) AS busiest_minute FROM per_minute
  WINDOW TUMBLING (SIZE 1 HOUR)
  GROUP BY page;

-- Two clicks in the first minute: the hour has 2, not 1 + 2.
INSERT INTO clicks (ROWTIME, page, visitor) VALUES (10000, '/home', 'ann');
INSERT INTO clicks (ROWTIME, page, visitor) VALUES (20000, '/home', 'bob');
ASSERT VALUES per_hour (page, clicks, busiest_minute) VALUES ('/home', 1, 1);
ASSERT VALUES per_hour (page, clicks, busiest_minute) VALUES ('/home', 2, 2);

-- Ten minutes on, the first minute has closed.
INSERT INTO clicks (ROWTIME, page, visitor) VALUES (600000, '/home', 'cat');
ASSERT VALUES per_hour (page, clicks, busiest_minute) VALUES ('/home', 3, 2);

-- So Dan's phone, which was offline, comes too late for it. His click is kept, and is in no count.
INSERT INTO clicks (ROWTIME, page, visitor) VALUES (30000, '/home', 'dan');
ASSERT VALUES late_clicks (ROWTIME, page, visitor) VALUES (30000, '/home', 'dan');

-- Eve's is two minutes behind, which the grace period allows.
INSERT INTO clicks (ROWTIME, page, visitor) VALUES (480000, '/home', 'eve');
ASSERT VALUES per_hour (page, WINDOWSTART, WINDOWEND, clicks) VALUES ('/home', 0, 3600000, 4);

INSERT INTO clicks (ROWTIME, page, visitor) VALUES (3600000, '/home', 'ann');
ASSERT VALUES per_hour (page, WINDOWSTART, clicks) VALUES ('/home', 3600000, 1);

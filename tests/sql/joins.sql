--@test: two streams match within the window, both ends included
CREATE STREAM asks (item STRING KEY, ask INT) WITH (KAFKA_TOPIC='asks', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM bids (item STRING KEY, bid INT) WITH (KAFKA_TOPIC='bids', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM deals AS SELECT a.item AS item, ask, bid
  FROM asks a JOIN bids b WITHIN 5 SECONDS ON a.item = b.item;
INSERT INTO asks (ROWTIME, item, ask) VALUES (20000, 'lamp', 40);
INSERT INTO bids (ROWTIME, item, bid) VALUES (14999, 'lamp', 31);
INSERT INTO bids (ROWTIME, item, bid) VALUES (15000, 'lamp', 32);
INSERT INTO bids (ROWTIME, item, bid) VALUES (20000, 'vase', 33);
INSERT INTO bids (ROWTIME, item, bid) VALUES (25001, 'lamp', 34);
INSERT INTO bids (ROWTIME, item, bid) VALUES (25000, 'lamp', 35);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (20000, 'lamp', 40, 32);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (25000, 'lamp', 40, 35);

--@test: without a grace period a left join pads at once, and may match later
CREATE STREAM asks (item STRING KEY, ask INT) WITH (KAFKA_TOPIC='asks', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM bids (item STRING KEY, bid INT) WITH (KAFKA_TOPIC='bids', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM deals AS SELECT a.item AS item, ask, bid
  FROM asks a LEFT JOIN bids b WITHIN 5 SECONDS ON a.item = b.item;
INSERT INTO asks (ROWTIME, item, ask) VALUES (1000, 'lamp', 40);
INSERT INTO bids (ROWTIME, item, bid) VALUES (2000, 'lamp', 38);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (1000, 'lamp', 40, NULL);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (2000, 'lamp', 40, 38);

--@test: with a grace period a full join pads only the rows whose windows closed unmatched
CREATE STREAM asks (item STRING KEY, ask INT) WITH (KAFKA_TOPIC='asks', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM bids (item STRING KEY, bid INT) WITH (KAFKA_TOPIC='bids', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM deals AS SELECT ROWKEY AS item, ask, bid
  FROM asks a FULL OUTER JOIN bids b WITHIN 5 SECONDS GRACE PERIOD 2 SECONDS ON a.item = b.item;
INSERT INTO asks (ROWTIME, item, ask) VALUES (1000, 'lamp', 40);
INSERT INTO asks (ROWTIME, item, ask) VALUES (1500, 'vase', 15);
INSERT INTO bids (ROWTIME, item, bid) VALUES (8000, 'desk', 90);
INSERT INTO bids (ROWTIME, item, bid) VALUES (6000, 'lamp', 38);
INSERT INTO asks (ROWTIME, item, ask) VALUES (15001, 'sofa', 70);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (6000, 'lamp', 40, 38);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (1500, 'vase', 15, NULL);
ASSERT VALUES deals (ROWTIME, item, ask, bid) VALUES (8000, 'desk', NULL, 90);

--@test: a stream sees a table as it was, and a left join keeps rows with no key
CREATE TABLE makers (id INT PRIMARY KEY, town STRING) WITH (KAFKA_TOPIC='makers', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM pots (pot STRING, maker INT) WITH (KAFKA_TOPIC='pots', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM labels AS SELECT p.maker AS maker, pot, town FROM pots p LEFT JOIN makers m ON p.maker = m.id;
INSERT INTO pots (ROWTIME, pot, maker) VALUES (100, 'jug', 7);
INSERT INTO makers (ROWTIME, id, town) VALUES (200, 7, 'Delft');
INSERT INTO pots (ROWTIME, pot, maker) VALUES (300, 'bowl', 7);
INSERT INTO makers (ROWTIME, id, town) VALUES (400, 7, 'Arita');
INSERT INTO pots (ROWTIME, pot, maker) VALUES (500, 'cup', 7);
INSERT INTO pots (ROWTIME, pot, maker) VALUES (600, 'shard', NULL);
ASSERT VALUES labels (ROWTIME, pot, town) VALUES (100, 'jug', NULL);
ASSERT VALUES labels (ROWTIME, pot, town) VALUES (300, 'bowl', 'Delft');
ASSERT VALUES labels (ROWTIME, pot, town) VALUES (500, 'cup', 'Arita');
ASSERT VALUES labels (ROWTIME, pot, town) VALUES (600, 'shard', NULL);

--@test: a full join of tables keeps a key until both sides have deleted it
CREATE TABLE all_homes (id INT PRIMARY KEY, home STRING) WITH (KAFKA_TOPIC='homes', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE all_jobs (id INT PRIMARY KEY, job STRING) WITH (KAFKA_TOPIC='jobs', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE homes AS SELECT * FROM all_homes WHERE home <> 'gone';
CREATE TABLE jobs AS SELECT * FROM all_jobs WHERE job <> 'gone';
CREATE TABLE people AS SELECT ROWKEY AS id, home, job FROM homes h FULL OUTER JOIN jobs j ON h.id = j.id;
INSERT INTO all_homes (ROWTIME, id, home) VALUES (100, 3, 'Ghent');
INSERT INTO all_jobs (ROWTIME, id, job) VALUES (200, 3, 'weaver');
INSERT INTO all_homes (ROWTIME, id, home) VALUES (300, 3, 'gone');
INSERT INTO all_jobs (ROWTIME, id, job) VALUES (400, 3, 'gone');
ASSERT VALUES people (ROWTIME, id, home, job) VALUES (100, 3, 'Ghent', NULL);
ASSERT VALUES people (ROWTIME, id, home, job) VALUES (200, 3, 'Ghent', 'weaver');
ASSERT VALUES people (ROWTIME, id, home, job) VALUES (300, 3, NULL, 'weaver');
ASSERT NULL VALUES people (id) KEY (3);

--@test: a foreign-key join follows both tables, and drops a row whose foreign key turns NULL
CREATE TABLE shelves (id INT PRIMARY KEY, room STRING) WITH (KAFKA_TOPIC='shelves', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE books (title STRING PRIMARY KEY, shelf INT) WITH (KAFKA_TOPIC='books', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE places AS SELECT title, room FROM books b JOIN shelves s ON b.shelf = s.id;
INSERT INTO shelves (ROWTIME, id, room) VALUES (100, 1, 'attic');
INSERT INTO shelves (ROWTIME, id, room) VALUES (200, 2, 'hall');
INSERT INTO books (ROWTIME, title, shelf) VALUES (300, 'Emma', 1);
INSERT INTO books (ROWTIME, title, shelf) VALUES (400, 'Emma', 2);
INSERT INTO shelves (ROWTIME, id, room) VALUES (500, 1, 'cellar');
INSERT INTO shelves (ROWTIME, id, room) VALUES (600, 2, 'study');
INSERT INTO books (ROWTIME, title, shelf) VALUES (700, 'Emma', NULL);
ASSERT VALUES places (ROWTIME, title, room) VALUES (300, 'Emma', 'attic');
ASSERT VALUES places (ROWTIME, title, room) VALUES (400, 'Emma', 'hall');
ASSERT VALUES places (ROWTIME, title, room) VALUES (600, 'Emma', 'study');
ASSERT NULL VALUES places (title) KEY ('Emma');

--@test: a left foreign-key join keeps a row whose foreign key is NULL
CREATE TABLE shelves (id INT PRIMARY KEY, room STRING) WITH (KAFKA_TOPIC='shelves', FORMAT='JSON', PARTITIONS=3);
CREATE TABLE books (title STRING PRIMARY KEY, shelf INT) WITH (KAFKA_TOPIC='books', FORMAT='JSON', PARTITIONS=1);
CREATE TABLE places AS SELECT title, room FROM books b LEFT JOIN shelves s ON b.shelf = s.id;
INSERT INTO books (ROWTIME, title, shelf) VALUES (100, 'Kim', NULL);
INSERT INTO books (ROWTIME, title, shelf) VALUES (200, 'Kim', 4);
INSERT INTO shelves (ROWTIME, id, room) VALUES (300, 4, 'porch');
ASSERT VALUES places (ROWTIME, title, room) VALUES (100, 'Kim', NULL);
ASSERT VALUES places (ROWTIME, title, room) VALUES (200, 'Kim', NULL);
ASSERT VALUES places (ROWTIME, title, room) VALUES (300, 'Kim', 'porch');

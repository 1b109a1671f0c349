--@test: count the words of lines as they arrive
CREATE STREAM lines (line STRING) WITH (KAFKA_TOPIC='lines', VALUE_FORMAT='JSON', PARTITIONS=1);

-- The subquery makes a row of each word, and the query around it counts them.
CREATE TABLE word_counts AS
  SELECT word, COUNT(*) AS n
  FROM (SELECT EXPLODE(REGEXP_SPLIT_TO_ARRAY(LCASE(line), '\W+')) AS word FROM lines)
  WHERE word <> ''
  GROUP BY word;

INSERT INTO lines VALUES ('To be,');
ASSERT VALUES word_counts VALUES ('to', 1);
ASSERT VALUES word_counts VALUES ('be', 1);

-- A word that comes again updates its row.
INSERT INTO lines VALUES ('or not to be.');
ASSERT VALUES word_counts VALUES ('or', 1);
ASSERT VALUES word_counts VALUES ('not', 1);
ASSERT VALUES word_counts VALUES ('to', 2);
ASSERT VALUES word_counts VALUES ('be', 2);

--@test: arrays as sets
CREATE STREAM input (a ARRAY<INT>, b ARRAY<INT>, missing ARRAY<INT>)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  ARRAY_DISTINCT(a) AS different,
  ARRAY_EXCEPT(a, b) AS only_a,
  ARRAY_INTERSECT(a, b) AS in_both,
  ARRAY_UNION(b, a) AS in_either,
  ARRAY_LENGTH(ARRAY_UNION(GENERATE_SERIES(1, 90), GENERATE_SERIES(100, 11))) AS long_union,
  ARRAY[ARRAY_CONTAINS(a, 2), ARRAY_CONTAINS(b, 2), ARRAY_CONTAINS(missing, 2)] AS found,
  ARRAY_REMOVE(a, 4) AS without_four,
  ARRAY_CONCAT(missing, ARRAY_CONCAT(b, b)) AS with_missing
  FROM input;
INSERT INTO input VALUES (ARRAY[4, NULL, 2, 4, 9], ARRAY[9, 6, 4], NULL);
ASSERT VALUES output
  (different, only_a, in_both, in_either, long_union, found, without_four, with_missing)
  VALUES
  (ARRAY[4, NULL, 2, 9], ARRAY[NULL, 2], ARRAY[4, 9], ARRAY[9, 6, 4, NULL, 2], 100,
   ARRAY[true, false, false], ARRAY[NULL, 2, 9], ARRAY[9, 6, 4, 9, 6, 4]);

--@test: arrays in order
CREATE STREAM input (a ARRAY<INT>)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  ARRAY[ARRAY_MIN(a), ARRAY_MAX(a)] AS ends,
  ARRAY_SORT(a) AS rising,
  ARRAY_SORT(a, 'desc') AS falling,
  SLICE(a, 3, NULL) AS tail,
  SLICE(a, 3, 5) AS outside,
  ARRAY[ARRAY_JOIN(a), ARRAY_JOIN(a, ' / ')] AS joined,
  GENERATE_SERIES(10, 1, -4) AS stepped,
  GENERATE_SERIES(10, 1, 4) AS wrong_way,
  GENERATE_SERIES(-9223372036854775807, 9223372036854775807) AS endless
  FROM input;
INSERT INTO input VALUES (ARRAY[4, NULL, 2, 9]);
ASSERT VALUES output
  (ends, rising, falling, tail, outside, joined, stepped, wrong_way, endless)
  VALUES
  (ARRAY[2, 9], ARRAY[2, 4, 9, NULL], ARRAY[9, 4, 2, NULL], ARRAY[2, 9], NULL,
   ARRAY['4,null,2,9', '4 / null / 2 / 9'], ARRAY[10, 6, 2], NULL, NULL);

--@test: maps
CREATE STREAM input (stock MAP<STRING, INT>)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  ARRAY_SORT(MAP_KEYS(stock)) AS names,
  AS_MAP(MAP_KEYS(stock), MAP_VALUES(stock)) AS rebuilt,
  MAP_UNION(stock, MAP('nuts' := 5, 'pins' := 1)) AS restocked,
  ENTRIES(stock, true) AS listed
  FROM input;
INSERT INTO input VALUES (MAP('nuts' := 3, 'bolts' := 8));
ASSERT VALUES output
  (names, rebuilt, restocked, listed)
  VALUES
  (ARRAY['bolts', 'nuts'], MAP('nuts' := 3, 'bolts' := 8),
   MAP('nuts' := 5, 'bolts' := 8, 'pins' := 1),
   ARRAY[STRUCT(k := 'bolts', v := 8), STRUCT(k := 'nuts', v := 3)]);

--@test: lambdas
CREATE STREAM input (sizes ARRAY<INT>, stock MAP<STRING, INT>, missing ARRAY<INT>)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  TRANSFORM(sizes, s => s * 2) AS doubled,
  TRANSFORM(stock, (k, v) => UCASE(k), (k, v) => v > 4) AS renamed,
  TRANSFORM(stock, (k, v) => 'same', (k, v) => v) AS clashing,
  FILTER(sizes, s => s % 2 = 1) AS odd,
  FILTER(stock, (k, v) => v < 4) AS scarce,
  REDUCE(sizes, 0, (total, s) => total * 10 + s) AS digits,
  REDUCE(stock, 100, (total, k, v) => total + v) AS parts,
  REDUCE(missing, 1, (total, s) => total + s) AS untouched,
  REDUCE(GENERATE_SERIES(1, 99), 'x', (t, s) => CONCAT(t, t)) AS runaway
  FROM input;
INSERT INTO input VALUES (ARRAY[3, 8, 5], MAP('nuts' := 3, 'bolts' := 8), NULL);
ASSERT VALUES output
  (doubled, renamed, clashing, odd, scarce, digits, parts, untouched, runaway)
  VALUES
  (ARRAY[6, 16, 10], MAP('NUTS' := false, 'BOLTS' := true), NULL, ARRAY[3, 5],
   MAP('nuts' := 3), 385, 111, 1, NULL);

--@test: EXPLODE and CUBE_EXPLODE give a row for each element or combination
CREATE STREAM input (tags ARRAY<STRING>) WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT EXPLODE(tags) AS tag, ARRAY_JOIN(CUBE_EXPLODE(tags)) AS cell FROM input;
INSERT INTO input VALUES (ARRAY['new', NULL, 'red']);
ASSERT VALUES output (tag, cell) VALUES ('new', 'null,null,null');
ASSERT VALUES output (tag, cell) VALUES (NULL, 'null,null,red');
ASSERT VALUES output (tag, cell) VALUES ('red', 'new,null,null');
ASSERT VALUES output (tag, cell) VALUES (NULL, 'new,null,red');

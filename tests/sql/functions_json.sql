--@test: reading JSON text
CREATE STREAM input (doc STRING)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  EXTRACTJSONFIELD(doc, '$.n') AS last_n,
  EXTRACTJSONFIELD(doc, '$.big') AS big,
  EXTRACTJSONFIELD(doc, '$["a b"][1].c') AS deep,
  EXTRACTJSONFIELD(doc, '$["a b"]') AS nested,
  EXTRACTJSONFIELD(doc, '$.n.m') AS absent,
  JSON_KEYS(doc) AS names,
  JSON_RECORDS('{"s": "x", "o": {"k": null}}') AS members,
  JSON_ITEMS('[1, "x", [ ]]') AS elements,
  ARRAY[JSON_ARRAY_LENGTH('[[1, 2], 3]'), JSON_ARRAY_LENGTH(doc)] AS lengths
  FROM input;
INSERT INTO input VALUES ('{"n": 1.50, "big": 123456789012345678901234, "a b": [true, {"c": "\u00e9"}], "n": 2.50}');
ASSERT VALUES output
  (last_n, big, deep, nested, absent, names, members, elements, lengths)
  VALUES
  ('2.50', '123456789012345678901234', 'é', '[true,{"c":"é"}]', NULL,
   ARRAY['n', 'big', 'a b'], MAP('s' := 'x', 'o' := '{"k":null}'),
   ARRAY['1', '"x"', '[]'], ARRAY[2, NULL]);

--@test: testing JSON text
CREATE STREAM input (items STRING)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  ARRAY[IS_JSON_STRING(items), IS_JSON_STRING(' -1e5 '), IS_JSON_STRING('""')] AS valid,
  TRANSFORM(ARRAY['', '01', 'nul', '[1,]', '[1 2]', '{"a"}', '{]', '[] x'], t => IS_JSON_STRING(t)) AS invalid,
  IS_JSON_STRING(RPAD(LPAD('', 100000, '['), 200000, ']')) AS too_deep,
  JSON_ARRAY_CONTAINS(items, 7) AND JSON_ARRAY_CONTAINS(items, 2.5) AS has_number,
  JSON_ARRAY_CONTAINS(items, '7') AND JSON_ARRAY_CONTAINS(items, NULL) AS has_others,
  JSON_ARRAY_CONTAINS(items, 8) AS has_nested
  FROM input;
INSERT INTO input VALUES ('[7, 2.50, "7", null, [8]]');
ASSERT VALUES output
  (valid, invalid, too_deep, has_number, has_others, has_nested)
  VALUES
  (ARRAY[true, true, true], ARRAY[false, false, false, false, false, false, false, false],
   false, true, true, false);

--@test: writing JSON text
CREATE STREAM input (due DATE)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  JSON_CONCAT('{"x": 1, "y": 2}', '{"x": [3]}') AS objects,
  JSON_CONCAT('["p"]', '{}', 'false') AS mixed,
  JSON_CONCAT('[]', NULL) AS with_null,
  TO_JSON_STRING(STRUCT(due := due, tags := ARRAY['"'], cost := 1.10)) AS written,
  TO_JSON_STRING(NULL) AS written_null
  FROM input;
INSERT INTO input VALUES ('2031-05-06');
ASSERT VALUES output
  (objects, mixed, with_null, written, written_null)
  VALUES
  ('{"x":[3],"y":2}', '["p",{},false]', NULL,
   '{"DUE":"2031-05-06","TAGS":["\""],"COST":1.10}', 'null');

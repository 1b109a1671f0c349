--@test: encodings and numbers
CREATE STREAM input (digits STRING)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  FROM_BYTES(TO_BYTES(digits, 'hex'), 'hex') AS round_trip,
  ENCODE(digits, 'hex', 'base64') AS as_base64,
  ENCODE('0xc3a9', 'hex', 'utf8') AS as_text,
  ENCODE('é!', 'ascii', 'hex') AS as_hex,
  FROM_BYTES(TO_BYTES('41ff', 'hex'), 'utf8') AS broken,
  ENCODE(digits, 'hex', 'morse') AS unknown_encoding,
  INT_FROM_BYTES(TO_BYTES('fffffffe', 'hex')) AS big,
  BIGINT_FROM_BYTES(TO_BYTES('0001000000000000', 'hex'), 'LITTLE_ENDIAN') AS little,
  DOUBLE_FROM_BYTES(TO_BYTES('3ff8000000000000', 'hex')) AS fraction,
  BIGINT_FROM_BYTES(TO_BYTES(digits, 'hex')) AS too_short,
  MD5('abc') AS digest,
  UUID(TO_BYTES(RPAD(digits, 32, '0'), 'hex')) AS stored_id,
  REGEXP_REPLACE(UUID(), '^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$', 'v4') AS id_shape
  FROM input;
INSERT INTO input VALUES ('c3a92e01');
ASSERT VALUES output
  (round_trip, as_base64, as_text, as_hex, broken, unknown_encoding, big, little,
   fraction, too_short, digest, stored_id, id_shape)
  VALUES
  ('C3A92E01', 'w6kuAQ==', 'é', '3f21', 'A�', NULL, -2, 256, 1.5, NULL,
   '900150983cd24fb0d6963f7d28e17f72', 'c3a92e01-0000-0000-0000-000000000000', 'v4');

--@test: string functions also take bytes
CREATE STREAM input (b BYTES, dot BYTES)
  WITH (KAFKA_TOPIC='input', FORMAT='JSON', PARTITIONS=1);
CREATE STREAM output AS SELECT
  FROM_BYTES(CONCAT(b, NULL, dot), 'hex') AS glued,
  FROM_BYTES(CONCAT_WS(dot, b, b), 'hex') AS listed,
  FROM_BYTES(SUBSTRING(b, 2, 1), 'hex') AS part,
  FROM_BYTES(LPAD(RPAD(b, 4, dot), 5, b), 'hex') AS padded,
  TRANSFORM(SPLIT(b, dot), p => FROM_BYTES(p, 'hex')) AS pieces
  FROM input;
INSERT INTO input VALUES (TO_BYTES('6100ff', 'hex'), TO_BYTES('00', 'hex'));
ASSERT VALUES output
  (glued, listed, part, padded, pieces)
  VALUES
  ('6100FF00', '6100FF006100FF', '00', '616100FF00', ARRAY['61', 'FF']);

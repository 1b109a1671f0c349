--@test: a processor needs on_row
--@expected.message: defines no function on_row
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function onrow() end $$;

--@test: a map's key is a plain value
--@expected.message: key of a MAP
CREATE PROCESSOR p RETURNS (n INT) STATE (m MAP<ARRAY<INT>, INT>) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a TTL is not zero
--@expected.message: TTL
CREATE PROCESSOR p RETURNS (n INT) STATE (v VALUE<INT> TTL 0 SECONDS) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a result has no reserved column
--@expected.message: reserved
CREATE PROCESSOR p RETURNS (rowtime BIGINT) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a replacement keeps a variable's kind
--@expected.message: is VALUE<INTEGER>, and would be LIST<INTEGER>
CREATE PROCESSOR p RETURNS (n INT) STATE (v VALUE<INT>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE OR REPLACE PROCESSOR p RETURNS (n INT) STATE (v LIST<INT>) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a replacement keeps a variable's type
--@expected.message: is VALUE<INTEGER>, and would be VALUE<STRING>
CREATE PROCESSOR p RETURNS (n INT) STATE (v VALUE<INT>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE OR REPLACE PROCESSOR p RETURNS (n INT) STATE (v VALUE<STRING>) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a replacement keeps a map's keys
--@expected.message: keys
CREATE PROCESSOR p RETURNS (n INT) STATE (m MAP<INT, INT>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE OR REPLACE PROCESSOR p RETURNS (n INT) STATE (m MAP<BIGINT, INT>) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a replacement narrows no field
--@expected.message: field B->C of the state V is BIGINT, and would be INTEGER
CREATE PROCESSOR p RETURNS (n INT) STATE (v VALUE<STRUCT<b STRUCT<c BIGINT>>>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE OR REPLACE PROCESSOR p RETURNS (n INT) STATE (v VALUE<STRUCT<b STRUCT<c INT>>>) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a replacement keeps a TTL
--@expected.message: TTL of the state V
CREATE PROCESSOR p RETURNS (n INT) STATE (v VALUE<INT> TTL 1 DAY) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE OR REPLACE PROCESSOR p RETURNS (n INT) STATE (v VALUE<INT>) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a replacement keeps the result's columns
--@expected.message: RETURNS
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE OR REPLACE PROCESSOR p RETURNS (n BIGINT) LANGUAGE LUA AS $$ function on_row() end $$;

--@test: a processor in use is not dropped
--@expected.message: First DROP STREAM O
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY k);
DROP PROCESSOR p;

--@test: a dropped processor is gone
--@expected.message: there is no processor P
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
DROP PROCESSOR p;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY k);

--@test: a processor reads a stream
--@expected.message: CHANGES
CREATE TABLE t (id INT PRIMARY KEY, x INT) WITH (KAFKA_TOPIC='t', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, t PARTITION BY id);

--@test: a result's column is not named as the key
--@expected.message: both the key and
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY n);

--@test: initial state has the same key
--@expected.message: primary key of T is (INTEGER)
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE TABLE t (id INT PRIMARY KEY, x INT) WITH (KAFKA_TOPIC='t', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) STATE (x VALUE<INT>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY k INITIAL STATE t);

--@test: initial state is of some use
--@expected.message: on_initial_state
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE TABLE t (id INT PRIMARY KEY, x INT) WITH (KAFKA_TOPIC='t', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (m INT) STATE (v VALUE<INT>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY n INITIAL STATE t);

--@test: initial state is a table
--@expected.message: is a stream
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY k INITIAL STATE s);

--@test: state is read only by pull queries
--@expected.message: pull query
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) STATE (v VALUE<INT>) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY k);
CREATE TABLE x AS SELECT * FROM STATE(o);

--@test: a query keeps its processor
--@expected.message: cannot be replaced in place
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE PROCESSOR p RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE PROCESSOR q RETURNS (n INT) LANGUAGE LUA AS $$ function on_row() end $$;
CREATE STREAM o AS SELECT * FROM PROCESS(p, s PARTITION BY k);
CREATE OR REPLACE STREAM o AS SELECT * FROM PROCESS(q, s PARTITION BY k);

--@test: the clock does not go back under a query
--@expected.message: can go back only
CREATE STREAM s (k STRING KEY, n INT) WITH (KAFKA_TOPIC='s', FORMAT='JSON');
CREATE STREAM o AS SELECT * FROM s;
ADVANCE CLOCK TO 5;

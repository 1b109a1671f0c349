-- Every kind of store that a plan can have, for scripts/fixture. Each query's result must depend on
-- the rows before the fixture is taken, and not on the clock or on how partitions interleave.
-- TTLs are a hundred years, so that a fixture does not age.

CREATE TYPE place AS STRUCT<x INT, tags ARRAY<STRING>>;

CREATE STREAM events (k STRING KEY, g STRING, v INT)
  WITH (KAFKA_TOPIC='stored00_events', VALUE_FORMAT='JSON', PARTITIONS=2);
CREATE STREAM replies (k STRING KEY, w INT)
  WITH (KAFKA_TOPIC='stored00_replies', VALUE_FORMAT='JSON', PARTITIONS=2);
CREATE STREAM pending (k STRING KEY, g STRING, v INT)
  WITH (KAFKA_TOPIC='stored00_pending', VALUE_FORMAT='JSON', PARTITIONS=2);
CREATE TABLE users (k STRING PRIMARY KEY, g STRING, n INT)
  WITH (KAFKA_TOPIC='stored00_users', VALUE_FORMAT='JSON', PARTITIONS=2);
CREATE TABLE teams (g STRING PRIMARY KEY, name STRING)
  WITH (KAFKA_TOPIC='stored00_teams', VALUE_FORMAT='JSON', PARTITIONS=2);

-- Tables' rows, with values of every type
CREATE SOURCE TABLE kept (k STRING PRIMARY KEY, g STRING, n INT)
  WITH (KAFKA_TOPIC='stored00_users', VALUE_FORMAT='JSON');
CREATE TABLE typed WITH (STATE_TTL='36500 DAYS') AS
  SELECT k, n % 2 = 0 AS flag, n, CAST(n AS BIGINT) * 10000000000 AS big, n / 2e0 AS ratio,
         CAST(n AS DECIMAL(10, 2)) AS price, CAST(n AS DECIMAL(50, 20)) AS wide,
         TO_BYTES(g, 'utf8') AS raw, FROM_DAYS(n) AS born, FROM_UNIXTIME(n) AS seen,
         CAST(FROM_UNIXTIME(n) AS TIME) AS alarm, MAP(g := n) AS scores,
         CAST(STRUCT(x := n, tags := ARRAY[g, NULL]) AS place) AS home
  FROM users;

-- Aggregates
CREATE AGGREGATE spread(x INT) RETURNS INT LANGUAGE LUA AS $$
  function init() return {low = math.maxinteger, high = math.mininteger} end
  function merge(a, b) return {low = math.min(a.low, b.low), high = math.max(a.high, b.high)} end
  function add(a, x) return merge(a, {low = x, high = x}) end
  function result(a) return a.high - a.low end
$$;
CREATE TABLE functions_of AS
  SELECT k, ARG_MAX(g, v), ARG_MIN(g, v), ATTR(SUBSTRING(g, 1, 1)), AVG(v), COLLECT_LIST(v),
         COLLECT_SET(g), ROUND(CORRELATION(v, v * v), 6), COUNT(*), COUNT_DISTINCT(v),
         EARLIEST_BY_OFFSET(v), EARLIEST_BY_OFFSET(v, 2), HISTOGRAM(g), LATEST_BY_OFFSET(v),
         LATEST_BY_OFFSET(v, 9), MAX(v), MIN(v), ROUND(STDDEV_SAMPLE(v), 6), SUM(v), SUM(v / 2e0),
         SUM(v * 1.5), SUM_LIST(ARRAY[v, 1]), TOPK(v, 9), TOPK(v, g, 9), TOPKDISTINCT(g, 2),
         spread(v), COUNT(DISTINCT g), SUM(v) FILTER (WHERE v % 2 = 0)
  FROM events GROUP BY k;
CREATE TABLE estimated AS
  SELECT k, COUNT_DISTINCT(i) AS n
  FROM (SELECT k, EXPLODE(GENERATE_SERIES(v * 50, v * 50 + 2499)) AS i FROM events WHERE v % 20 = 0)
  GROUP BY k;
CREATE TABLE totals AS SELECT g, COUNT(*) AS n, SUM(v) AS total FROM events GROUP BY g;
CREATE TABLE expiring WITH (STATE_TTL='36500 DAYS') AS SELECT k, SUM(v) AS total FROM events GROUP BY k;
CREATE TABLE overall AS SELECT COUNT(*) AS n FROM events;
CREATE TABLE of_table AS
  SELECT g, SUM(n) AS total, MAX(n) AS most, ARG_MIN(k, n) AS least FROM users GROUP BY g;
CREATE TABLE of_expiring WITH (STATE_TTL='36500 DAYS') AS SELECT g, SUM(n) AS total FROM users GROUP BY g;

-- Exact counts of distinct values
CREATE TABLE distinct_in_table AS SELECT g, COUNT(DISTINCT n % 7) AS n FROM users GROUP BY g;
CREATE TABLE distinct_in_window AS
  SELECT g, COUNT(DISTINCT k) AS n, COUNT(DISTINCT k) FILTER (WHERE v % 3 = 0) AS some
  FROM events WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY g;

-- The fixture catches this one with partial aggregates in one repartition topic, and rows in another.
CREATE TABLE unfinished AS
  SELECT g, SUM(v) AS v FROM pending GROUP BY g UNION ALL
  SELECT g, v FROM pending QUALIFY ROW_NUMBER() OVER (PARTITION BY g ORDER BY v) <= 30;
-- And this one with slices.
CREATE TABLE unfinished_hops AS SELECT g, SUM(v) AS v FROM pending
  WINDOW HOPPING (SIZE 30 SECONDS, ADVANCE BY 10 SECONDS, GRACE PERIOD 5 SECONDS) GROUP BY g;

-- Windows
CREATE TABLE hopping_counts AS SELECT g, COUNT(*) AS n FROM events
  WINDOW HOPPING (SIZE 40 SECONDS, ADVANCE BY 20 SECONDS, GRACE PERIOD 5 SECONDS) GROUP BY g;
CREATE TABLE final_counts AS SELECT g, COUNT(*) AS n FROM events
  WINDOW TUMBLING (SIZE 20 SECONDS, LATE ROWS INTO too_late) GROUP BY g EMIT FINAL;
CREATE TABLE prompt_counts AS SELECT k, COUNT(*) AS n FROM events
  WINDOW TUMBLING (SIZE 20 SECONDS, GRACE PERIOD 1 HOUR) GROUP BY k EMIT ON WATERMARK;
CREATE TABLE sessions AS SELECT k, SUM(v) AS total FROM events WINDOW SESSION (12 SECONDS) GROUP BY k;
CREATE TABLE sliding_sums AS SELECT k, SUM(v) AS total FROM events WINDOW SLIDING (SIZE 15 SECONDS) GROUP BY k;
CREATE TABLE rolled_up AS SELECT k, SUM(n) AS n
  FROM (SELECT k, COUNT(*) AS n FROM events WINDOW TUMBLING (SIZE 20 SECONDS) GROUP BY k)
  WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY k;
CREATE TABLE by_clock AS SELECT g, COUNT(*) AS n FROM events
  WINDOW TUMBLING (SIZE 36500 DAYS, PROCESSING TIME) GROUP BY g;
CREATE STREAM final_sums AS SELECT g, SUM(v) AS total FROM events
  WINDOW TUMBLING (SIZE 20 SECONDS) GROUP BY g EMIT FINAL;

-- Joins
CREATE STREAM answered AS SELECT e.k, v, w FROM events e
  LEFT JOIN replies r WITHIN 15 SECONDS GRACE PERIOD 1 SECOND ON e.k = r.k;
CREATE STREAM bounded AS SELECT e.k, v, w FROM events e
  JOIN replies r ON e.k = r.k AND r.ROWTIME BETWEEN e.ROWTIME AND e.ROWTIME + INTERVAL '15' SECOND;
CREATE STREAM on_clock WITH (STATE_TTL='36500 DAYS') AS
  SELECT e.k, v, w FROM events e JOIN replies r ON e.k = r.k;
CREATE STREAM unbounded AS SELECT e.k, v, w FROM events e JOIN replies r ON e.k = r.k;
CREATE TABLE unanswered AS SELECT g, COUNT(*) AS n, SUM(w) AS total
  FROM events e LEFT JOIN replies r ON v + 10 = w GROUP BY g;
CREATE STREAM highest AS SELECT e.k, v FROM events e
  JOIN (SELECT MAX(v) AS most FROM events WINDOW TUMBLING (SIZE 20 SECONDS) EMIT FINAL) m
  ON v = most AND e.ROWTIME >= m.WINDOWSTART AND e.ROWTIME < m.WINDOWEND;
CREATE STREAM looked_up AS SELECT p.g, v, name FROM pending p JOIN teams t ON p.g = t.g;
CREATE STREAM members AS SELECT e.g, v, n FROM events e JOIN users u ON e.g = u.g;
CREATE TABLE both_tables AS SELECT a.g, total, name FROM totals a JOIN teams t ON a.g = t.g;
CREATE TABLE foreign_key AS SELECT u.k, n, name FROM users u LEFT JOIN teams t ON u.g = t.g;
CREATE TABLE many_to_many AS SELECT a.k, b.k, a.n + b.n AS n FROM users a JOIN users b ON a.g = b.g;

-- The fixture has these three paused amid the matches of one row, with other rows in the backlog.
CREATE STREAM guests (k STRING KEY, g STRING, v INT)
  WITH (KAFKA_TOPIC='stored00_guests', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE guest_list (k STRING PRIMARY KEY, g STRING, v INT)
  WITH (KAFKA_TOPIC='stored00_guests', VALUE_FORMAT='JSON');
CREATE STREAM hosts (k STRING KEY, g STRING, v INT)
  WITH (KAFKA_TOPIC='stored00_hosts', VALUE_FORMAT='JSON', PARTITIONS=1);
CREATE TABLE host_list (k STRING PRIMARY KEY, g STRING, v INT)
  WITH (KAFKA_TOPIC='stored00_hosts', VALUE_FORMAT='JSON');
CREATE FUNCTION greets(host INT, guest INT) RETURNS BOOLEAN LANGUAGE LUA AS $$
  for _ = 1, host == 0 and 2000000 or 0 do end
  return true
$$;
SET 'ksql.streams.commit.interval.ms'='20';
CREATE STREAM backlog_of_streams AS SELECT h.g, h.v, o.v FROM hosts h
  JOIN guests o WITHIN 1 HOUR ON h.g = o.g AND greets(h.v, o.v);
CREATE STREAM backlog_of_lookups AS SELECT h.g, h.v, o.v FROM hosts h
  JOIN guest_list o ON h.g = o.g AND greets(h.v, o.v);
CREATE TABLE backlog_of_tables AS SELECT h.k, o.k, h.v + o.v AS v FROM host_list h
  JOIN guest_list o ON h.g = o.g AND greets(h.v, o.v);
UNSET 'ksql.streams.commit.interval.ms';

-- DISTINCT, UNION ALL, OVER and top-N
CREATE STREAM first_pairs AS SELECT DISTINCT k, g FROM events;
CREATE TABLE used_teams AS SELECT DISTINCT g, n % 2 AS parity FROM users;
CREATE TABLE united AS
  SELECT k, SUM(v) AS total FROM (SELECT k, v FROM events UNION ALL SELECT k, w FROM replies)
  WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY k;
CREATE STREAM running AS
  SELECT k, v, LAG(v) OVER (PARTITION BY k) AS previous, SUM(v) OVER (PARTITION BY k) AS total,
         MAX(g) OVER (PARTITION BY k ORDER BY ROWTIME ROWS 9 PRECEDING) AS highest,
         COUNT(*) OVER (PARTITION BY k ORDER BY ROWTIME RANGE INTERVAL '25' SECOND PRECEDING) AS recent
  FROM events;
CREATE STREAM first_in_window AS SELECT k, v FROM events WINDOW TUMBLING (SIZE 20 SECONDS)
  QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ROWTIME) = 1;
CREATE TABLE lowest_events AS
  SELECT g, ROW_NUMBER() OVER (PARTITION BY g ORDER BY v) AS spot, v FROM events QUALIFY spot <= 30;
CREATE TABLE lowest_users AS
  SELECT g, ROW_NUMBER() OVER (PARTITION BY g ORDER BY n) AS spot, k, n FROM users QUALIFY spot <= 2;
CREATE TABLE lowest_in_window WITH (RETENTION_MS=-1) AS
  SELECT k, SUM(v) AS total FROM events WINDOW TUMBLING (SIZE 20 SECONDS, RETENTION 1 HOUR) GROUP BY k
  QUALIFY ROW_NUMBER() OVER (PARTITION BY WINDOWSTART ORDER BY SUM(v), k) = 1 EMIT FINAL;

-- A processor's variables, and its timers on both clocks
CREATE PROCESSOR track RETURNS (note STRING)
  STATE (total VALUE<BIGINT> TTL 36500 DAYS, recent LIST<INT>, seen MAP<STRING, place>)
  LANGUAGE LUA AS $$
  function on_row(ctx, row)
    local total, recent, seen = ctx.state.total, ctx.state.recent, ctx.state.seen
    total:set((total:get() or 0) + row.v)
    recent:append(row.v)
    seen:put(row.g, {x = (seen:get(row.g) or {x = 0}).x + 1})
    ctx:set_timer('after ' .. row.v, ctx.time + 15000)
    ctx:set_clock_timer('never ' .. row.v, ctx.clock + 36500 * 86400000)
    local on_clock = 0
    for _, timer in ipairs(ctx:list_timers()) do on_clock = on_clock + (timer.clock and 1 or 0) end
    ctx:emit{note = table.concat({total:get(), seen:get(row.g).x, on_clock, table.unpack(recent:get())}, ' ')}
  end
  function on_timer(ctx, name) ctx:emit{note = name} end
$$;
CREATE STREAM tracked AS SELECT * FROM PROCESS(track, events PARTITION BY k);

-- What else the command log holds: schemas, settings, replacements and other kinds of statement
CREATE FUNCTION twice(x INT) RETURNS INT LANGUAGE LUA AS $$ return x $$;
SET 'ksql.streams.cache.max.bytes.buffering'='0';
CREATE STREAM copied WITH (VALUE_FORMAT='AVRO') AS SELECT k, twice(v) AS v FROM events;
UNSET 'ksql.streams.cache.max.bytes.buffering';
CREATE OR REPLACE FUNCTION twice(x INT) RETURNS INT LANGUAGE LUA AS $$ return 2 * x $$;
INSERT INTO copied SELECT k, w AS v FROM replies;
CREATE OR REPLACE TABLE totals AS SELECT g, COUNT(*) AS n, SUM(v) AS total FROM events WHERE v >= 0 GROUP BY g;
ALTER STREAM replies ADD COLUMN remark STRING;
CREATE STREAM dropped AS SELECT * FROM replies;
DROP STREAM dropped DELETE TOPIC;

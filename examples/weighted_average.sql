--@test: the average price of a share, weighted by the size of each trade
-- SQL has no weighted average, so it is written in Lua. The server stores it like a table's
-- definition: there is nothing to deploy.
CREATE AGGREGATE wavg(v DOUBLE, w DOUBLE) RETURNS DOUBLE LANGUAGE LUA AS $$
  function init() return {sum = 0, weight = 0} end
  function add(a, v, w)
    if v and w then a.sum = a.sum + v * w; a.weight = a.weight + w end
    return a
  end
  function merge(a, b) a.sum = a.sum + b.sum; a.weight = a.weight + b.weight; return a end
  function result(a) if a.weight ~= 0 then return a.sum / a.weight end end
$$;

CREATE STREAM trades (symbol STRING KEY, price DOUBLE, shares INT)
  WITH (KAFKA_TOPIC='trades', VALUE_FORMAT='JSON', PARTITIONS=1);

CREATE TABLE prices AS
  SELECT symbol, wavg(price, shares) AS weighted, AVG(price) AS plain FROM trades GROUP BY symbol;

INSERT INTO trades VALUES ('ACME', 10.0, 300);
ASSERT VALUES prices (symbol, weighted, plain) VALUES ('ACME', 10.0, 10.0);

-- A small trade at a high price moves the plain average twice as far.
INSERT INTO trades VALUES ('ACME', 20.0, 100);
ASSERT VALUES prices (symbol, weighted, plain) VALUES ('ACME', 12.5, 15.0);

-- A quote with no shares has no weight, and so no average.
INSERT INTO trades VALUES ('INIT', 7.0, NULL);
ASSERT VALUES prices (symbol, weighted, plain) VALUES ('INIT', NULL, 7.0);

--@test: an alert when a key goes quiet
-- An account that has made no payment for a minute of event time is reported, with its total.
CREATE STREAM payments (account STRING KEY, amount DOUBLE)
  WITH (KAFKA_TOPIC='payments', VALUE_FORMAT='JSON', PARTITIONS=4);

CREATE PROCESSOR quiet RETURNS (total DOUBLE)
  STATE (total VALUE<DOUBLE> TTL 1 DAY, recent LIST<STRING>, seen MAP<STRING, BIGINT>)
  LANGUAGE LUA AS $$
  function on_row(ctx, row)
    ctx.state.total:set((ctx.state.total:get() or 0) + row.amount)
    ctx:set_timer('quiet', ctx.time + 60000)
  end
  function on_timer(ctx, name) ctx:emit{total = ctx.state.total:get()} end $$;

CREATE STREAM gone_quiet AS SELECT * FROM PROCESS(quiet, payments PARTITION BY account);

-- Ann's second payment puts her timer off, from 60 to 90 seconds.
INSERT INTO payments (ROWTIME, account, amount) VALUES (0, 'ann', 10);
INSERT INTO payments (ROWTIME, account, amount) VALUES (30000, 'ann', 5);
INSERT INTO payments (ROWTIME, account, amount) VALUES (70000, 'bob', 1);

-- Bob's payments show that time has passed.
INSERT INTO payments (ROWTIME, account, amount) VALUES (100000, 'bob', 2);
ASSERT VALUES gone_quiet (ROWTIME, account, total) VALUES (90000, 'ann', 15);

-- Then nobody pays. On a server, IDLE_TIMEOUT on the stream lets its time go on with the clock.
ADVANCE WATERMARK BY 1 MINUTE;
ASSERT VALUES gone_quiet (ROWTIME, account, total) VALUES (160000, 'bob', 3);

--@test: a running total that expires
-- Each payment gives its account's total. A day without payments makes the account start anew,
-- and frees its state.
CREATE STREAM payments (account STRING KEY, amount DOUBLE)
  WITH (KAFKA_TOPIC='payments', VALUE_FORMAT='JSON', PARTITIONS=2);

CREATE PROCESSOR running_total RETURNS (total DOUBLE)
  STATE (total VALUE<DOUBLE> TTL 1 DAY)
  LANGUAGE LUA AS $$
  function on_row(ctx, row)
    local total = (ctx.state.total:get() or 0) + row.amount
    ctx.state.total:set(total)
    ctx:emit{total = total}
  end $$;

CREATE STREAM totals AS SELECT * FROM PROCESS(running_total, payments PARTITION BY account);

INSERT INTO payments VALUES ('ann', 10);
INSERT INTO payments VALUES ('bob', 1);
ASSERT VALUES totals (account, total) VALUES ('ann', 10);
ASSERT VALUES totals (account, total) VALUES ('bob', 1);

-- Ann pays again just in time, which renews her total.
ADVANCE CLOCK BY 23 HOURS;
INSERT INTO payments VALUES ('ann', 5);
ASSERT VALUES totals (account, total) VALUES ('ann', 15);

-- Bob's has expired by now.
ADVANCE CLOCK BY 1 HOUR;
INSERT INTO payments VALUES ('bob', 2);
INSERT INTO payments VALUES ('ann', 1);
ASSERT VALUES totals (account, total) VALUES ('bob', 2);
ASSERT VALUES totals (account, total) VALUES ('ann', 16);

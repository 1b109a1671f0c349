--@test: orders are enriched by a join, and summed for each category and hour

-- Orders name only a product. Its category and price are in a table, on a topic with another
-- number of partitions.
CREATE STREAM orders (id INT KEY, product STRING, quantity INT, placed TIMESTAMP)
  WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='JSON', PARTITIONS=4, TIMESTAMP='placed');
CREATE TABLE products (sku STRING PRIMARY KEY, category STRING, cents INT, since TIMESTAMP)
  WITH (KAFKA_TOPIC='products', VALUE_FORMAT='JSON', PARTITIONS=2, TIMESTAMP='since');

-- Each order meets its product as it was at the order's time. Gifts count as no revenue.
CREATE TABLE revenue WITH (PARTITIONS=1) AS
  SELECT category, COUNT(*) AS orders, SUM(quantity * cents) AS cents
  FROM orders JOIN products ON product = sku AND cents > 0
  WINDOW TUMBLING (SIZE 1 HOUR)
  GROUP BY category;

INSERT INTO products VALUES ('sencha', 'tea', 700, '2024-05-01T08:00:00');
INSERT INTO products VALUES ('assam', 'tea', 500, '2024-05-01T08:00:00');
INSERT INTO products VALUES ('sample', 'tea', 0, '2024-05-01T08:00:00');
INSERT INTO products VALUES ('kettle', 'kitchen', 3900, '2024-05-01T08:00:00');

INSERT INTO orders VALUES (1, 'sencha', 2, '2024-05-01T09:05:00');
ASSERT VALUES revenue (category, orders, cents) VALUES ('tea', 1, 1400);
INSERT INTO orders VALUES (2, 'kettle', 1, '2024-05-01T09:20:00');
ASSERT VALUES revenue (category, orders, cents) VALUES ('kitchen', 1, 3900);
INSERT INTO orders VALUES (3, 'sample', 5, '2024-05-01T09:30:00');
INSERT INTO orders VALUES (4, 'assam', 1, '2024-05-01T09:40:00');
ASSERT VALUES revenue (category, orders, cents) VALUES ('tea', 2, 1900);

-- The price goes up. The hour that has passed keeps its sum, and the next starts from nothing.
INSERT INTO products VALUES ('sencha', 'tea', 800, '2024-05-01T10:00:00');
INSERT INTO orders VALUES (5, 'sencha', 1, '2024-05-01T10:10:00');
ASSERT VALUES revenue (WINDOWSTART, category, orders, cents) VALUES (1714557600000, 'tea', 1, 800);

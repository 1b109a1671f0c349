"""A table goes on from where it was, however the server ended."""

import shutil

import pytest


def wipe_state(weir):
    weir.kill()
    shutil.rmtree(weir.data / "state")


ENDINGS = {
    "sigterm": lambda weir: weir.stop(),
    "kill": lambda weir: weir.kill(),
    "wipe": wipe_state,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_counts_go_on_after(weir, ending):
    topic = weir.topic("visits")
    weir.execute(f"""
        CREATE STREAM visits (page STRING)
          WITH (KAFKA_TOPIC='{topic}', VALUE_FORMAT='JSON', PARTITIONS=2);
        CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;""")
    weir.send(topic, [{"page": "home"}, {"page": "cart"}, {"page": "home"}])
    weir.sync()

    ENDINGS[ending](weir)
    weir.start()
    weir.send(topic, [{"page": "home"}])
    weir.sync()

    assert sorted(weir.rows("SELECT page, n FROM totals;")) == [("cart", 1), ("home", 3)]

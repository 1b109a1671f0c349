"""`weir cli`, in a pipe and on a terminal."""

import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import termios

import pytest

from harness import TIMEOUT_SECONDS, wait_for

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

VISITS = """CREATE STREAM visits (page STRING KEY, ms INT)
  WITH (KAFKA_TOPIC='visits', VALUE_FORMAT='JSON', PARTITIONS=1);
"""


def cli(weir, script, *flags):
    return subprocess.run(
        [weir.binary, "cli", *flags, weir.url],
        input=script,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def output(weir, script, *flags):
    result = cli(weir, script, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


class Terminal:
    """The CLI on a pseudo-terminal of 60 columns, at its first prompt."""

    def __init__(self, weir):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", weir.binary, "cli", weir.url],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"HOME": str(weir.folder), "TERM": "xterm"},
        )
        os.close(slave)
        self._unread = b""
        self.expect("weir> ")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, text):
        """Return what was shown before `text`."""
        while text.encode() not in self._unread:
            assert select.select([self._master], [], [], TIMEOUT_SECONDS)[0], (text, self._unread)
            self._unread += os.read(self._master, 65536)
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode()

    def enter(self, keys):
        """Return what was shown before the next prompt."""
        self.type(keys + "\r")
        return self.expect("\nweir> ")


def test_a_result_is_a_table_with_window_bounds_as_times(weir):
    weir.execute(f"""{VISITS}
        CREATE TABLE hourly AS SELECT page, COUNT(*) AS n FROM visits
          WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY page;
        INSERT INTO visits (ROWTIME, page, ms) VALUES (3600000, '日本語', 1);""")
    weir.sync()
    assert output(weir, "SELECT page, WINDOWSTART, n\nFROM hourly;") == (
        "+--------+-------------------------+---+\n"
        "| PAGE   |             WINDOWSTART | N |\n"
        "+--------+-------------------------+---+\n"
        "| 日本語 | 1970-01-01T01:00:00.000 | 1 |\n"
        "+--------+-------------------------+---+\n"
        "(1 row)\n"
    )


def test_a_script_stops_at_its_first_error_and_names_the_line(weir):
    result = cli(
        weir, f"{VISITS}\n-- a comment;\nSHOW TOPICS; SELECT mss FROM visits;\nDROP STREAM visits;"
    )
    assert result.returncode == 1
    assert result.stderr.startswith("line 5:21: ")
    assert result.stderr.endswith("^^^\n")
    assert "VISITS" in output(weir, "SHOW STREAMS;")

    assert cli(weir, "DROP STREAM visits").returncode == 1
    assert cli(weir, "SET 'auto.offset.reset'='soon';").returncode == 1
    assert cli(weir, "exit\nnonsense;").returncode == 0


def test_a_server_that_is_down_is_named(weir):
    weir.stop()
    result = cli(weir, "SHOW STREAMS;")
    assert result.returncode == 1
    assert weir.url in result.stderr


def test_properties_and_variables_last_until_they_are_taken_back(weir):
    shown = output(weir, "DEFINE a='commit'; SET '${a}.interval.ms'='777';\nSHOW PROPERTIES;")
    assert any("SESSION" in line and "777" in line for line in shown.splitlines())
    script = """SET 'commit.interval.ms'='777'; UNSET 'ksql.streams.commit.interval.ms';
        DEFINE a='kept'; DEFINE b='dropped'; UNDEFINE b; SHOW PROPERTIES; SHOW VARIABLES;"""
    shown = output(weir, script)
    assert "SESSION" not in shown
    assert "kept" in shown
    assert "dropped" not in shown


def test_run_script_is_read_by_the_client(weir, tmp_path):
    path = tmp_path / "setup.sql"
    path.write_text(VISITS + "DEFINE name='visits';")
    assert "(key)" in output(weir, f"RUN SCRIPT '{path}'; DESCRIBE ${{name}};")

    path.write_text("\n\nDESCRIBE nope;")
    assert cli(weir, f"RUN SCRIPT '{path}';").stderr.startswith(f"line 1: {path}: line 3:10: ")
    path.write_text(f"RUN SCRIPT '{path}';")
    assert "nested" in cli(weir, f"RUN SCRIPT '{path}';").stderr
    assert "Cannot read" in cli(weir, f"RUN SCRIPT '{tmp_path}';").stderr


def test_every_entity_is_printed(weir):
    weir.execute(f"""{VISITS} CREATE TYPE money AS MAP<STRING, ARRAY<DECIMAL(9, 2)>>;
        CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;""")
    weir.call("POST", "/topics/visits/records", [{"key": "home", "value": "not JSON"}])
    weir.sync()
    cases = {
        "SHOW TABLES;": "| TOTALS ",
        "SHOW STREAMS EXTENDED;": "Queries that read from it",
        "DESCRIBE totals EXTENDED;": "The last bad record of CTAS_TOTALS",
        "SHOW QUERIES;": "RUNNING",
        "SHOW QUERIES EXTENDED;": "Bad records      : 1",
        "EXPLAIN SELECT * FROM visits EMIT CHANGES;": "Execution plan",
        "SHOW TOPICS EXTENDED;": "| visits ",
        "SHOW FUNCTIONS;": "AGGREGATE",
        "DESCRIBE FUNCTION count;": "| COUNT(",
        "SHOW TYPES;": "MAP<STRING, ARRAY<DECIMAL(9, 2)>>",
        "ASSERT TOPIC 'visits';": "Topic visits exists.",
        "PRINT 'visits' FROM BEGINNING LIMIT 1;": "key: home, value: not JSON",
        "help": "RUN SCRIPT",
        "version": "weir ",
    }
    for sql, part in cases.items():
        assert part in output(weir, sql)


def test_control_characters_are_escaped(weir):
    weir.execute(VISITS)
    weir.call("POST", "/topics/visits/records", [{"key": "\x1b[2J\x9b\n", "value": {}}])
    for script in ("SELECT * FROM visits;", "output json\nSELECT * FROM visits;"):
        assert r"\u001b[2j\u009b\n" in output(weir, script).lower()
    assert "\x1b" not in output(weir, "PRINT 'visits' FROM BEGINNING LIMIT 1;")


def test_formats_for_programs(weir, tmp_path):
    weir.execute(VISITS + "INSERT INTO visits VALUES ('a,b', NULL);")
    query = "SELECT page, ms, 1.50 AS price FROM visits;"
    assert output(weir, f"output csv\n{query}") == 'PAGE,MS,PRICE\n"a,b",,1.50\n'
    header, row = output(weir, f"output json\n{query}").splitlines()
    assert json.loads(header)["schema"].startswith("`PAGE` STRING")
    assert row == '{"columns":["a,b",null,1.50]}'
    assert json.loads(output(weir, "output json\nSHOW STREAMS;"))[0]["@type"] == "streams"

    spool = tmp_path / "spool.txt"
    shown = output(weir, f"spool {spool}\n{query}\nspool off\n{query}")
    assert spool.read_text() * 2 == shown


def test_typing_editing_and_history(weir):
    weir.execute(VISITS)
    with Terminal(weir) as terminal:
        terminal.type("SHOW\r")
        terminal.expect("-> ")
        assert "VISITS" in terminal.enter("STREAMX\x7fS;")
        assert "line 1:1" in terminal.enter("nonsense;")
        assert "(key)" in terminal.enter("descr\t vis\t;")
        terminal.type("DROP\r")
        terminal.expect("-> ")
        terminal.type("STREAM visits")
        terminal.expect("visits")
        terminal.type("\x03")
        terminal.expect("\nweir> ")
        terminal.type("\x04")
        assert terminal.process.wait(TIMEOUT_SECONDS) == 0
    with Terminal(weir) as terminal:
        assert "(key)" in terminal.enter("\x1b[A")


def test_ctrl_c_ends_a_push_query_and_not_the_cli(weir):
    weir.execute(VISITS)
    with Terminal(weir) as terminal:
        terminal.type("SELECT * FROM visits EMIT CHANGES;\r")
        terminal.expect("| PAGE")
        weir.execute(f"INSERT INTO visits VALUES ('{'long ' * 30}end', 1);")
        shown = terminal.expect("end")
        assert max(len(line) for line in shown.splitlines()) == 60
        terminal.type("\x03")
        terminal.expect("Query terminated")
        wait_for(lambda: not weir.execute("SHOW QUERIES;")[0]["queries"], "the query to end")
        terminal.expect("weir> ")
        assert "VISITS" in terminal.enter("SHOW STREAMS;")


def test_flags(weir, tmp_path):
    path = tmp_path / "setup.sql"
    path.write_text(VISITS + "INSERT INTO visits VALUES ('${page}', 1);")
    assert output(weir, "", "--file", path, "--define", "page=home") == "Stream created\n"
    assert output(weir, "", "--output", "CSV", "-e", "SELECT * FROM visits;") == "PAGE,MS\nhome,1\n"
    assert cli(weir, "", "--output", "xml").returncode == 2

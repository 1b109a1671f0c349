"""`weir cli`, in a pipe and on a terminal."""

import base64
import fcntl
import http.server
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import threading
from types import SimpleNamespace

import pytest

from harness import TIMEOUT_SECONDS, record, wait_for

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

    def __init__(self, weir, *flags, first="weir> "):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", weir.binary, "cli", *flags, weir.url],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"HOME": str(weir.folder), "TERM": "xterm"},
        )
        os.close(slave)
        self._unread = b""
        self._all = b""
        self.expect(first)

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
            self._read(text)
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode()

    def _read(self, awaited):
        assert select.select([self._master], [], [], TIMEOUT_SECONDS)[0], (awaited, self._unread)
        data = os.read(self._master, 65536)
        self._unread += data
        self._all += data

    def lines(self):
        """What a terminal would show by now, with the lines that have scrolled away."""
        lines, row = [""], 0
        for part in re.split(r"(\n|\x1b\[\d*[A-Z])", self._all.decode(errors="replace")):
            if part == "\n":
                row += 1
                lines += [""] * (row + 1 - len(lines))
            elif up := re.fullmatch(r"\x1b\[(\d+)A", part):
                row -= int(up[1])
            elif part == "\x1b[K":
                lines[row] = ""
            elif part == "\x1b[J":
                lines[row:] = [""]
            else:
                lines[row] += part.replace("\r", "")
        return lines

    def expect_rows(self, rows, count):
        """Wait until the only table on the screen has these rows, and this count below it."""
        while True:
            lines = self.lines()
            cells = [line.replace("|", " ").split() for line in lines if line.startswith("|")]
            if cells[1:] == rows and any(line.startswith(count) for line in lines):
                return
            self._read(rows)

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
    assert "cannot read" in cli(weir, f"RUN SCRIPT '{tmp_path}';").stderr


def test_every_entity_is_printed(weir):
    weir.execute(f"""{VISITS} CREATE TYPE money AS MAP<STRING, ARRAY<DECIMAL(9, 2)>>;
        CREATE TABLE totals AS SELECT page, COUNT(*) AS n FROM visits GROUP BY page;""")
    weir.call("POST", "/topics/visits/records", [{"key": "home", "value": "not JSON"}])
    weir.sync()
    cases = {
        "SHOW TABLES;": "| TOTALS ",
        "SHOW STREAMS EXTENDED;": "Queries that read from it",
        "DESCRIBE totals EXTENDED;": "The last bad record of CTAS_TOTALS",
        "SHOW QUERIES;": "| Status  | Lag | Rows/s |",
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


STOCK = """CREATE TABLE stock (item STRING PRIMARY KEY, n INT)
  WITH (KAFKA_TOPIC='stock', VALUE_FORMAT='JSON', PARTITIONS=1);"""


def set_stock(weir, **counts):
    rows = [record(item, None if n is None else {"n": n}, 1) for item, n in counts.items()]
    weir.produce("stock", rows)


def test_a_push_query_on_a_table_is_redrawn_in_place(weir):
    weir.execute(STOCK)
    set_stock(weir, pear=1, fig=2)
    with Terminal(weir) as terminal:
        terminal.type("SELECT * FROM stock EMIT CHANGES;\r")
        terminal.expect_rows([["fig", "2"], ["pear", "1"]], "(2 rows")
        set_stock(weir, pear=300, fig=None)
        terminal.expect_rows([["pear", "300"]], "(1 row,")
        set_stock(weir, **{f"k{n}": n for n in range(10, 50)})
        latest = [[f"k{n}", str(n)] for n in range(32, 50)]
        terminal.expect_rows(latest, "(the latest 18 of 41 rows")
        terminal.type("\x03")
        terminal.expect("Query terminated")
        terminal.expect_rows(latest, "(the latest 18 of 41 rows")


def test_a_live_table_has_a_row_for_each_window(weir):
    weir.execute(VISITS)
    weir.produce("visits", [record("home", {}, time) for time in (1, 2, 3_600_000)])
    with Terminal(weir) as terminal:
        terminal.type("SELECT page, WINDOWSTART, COUNT(*) FROM visits\r")
        terminal.type("WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY page EMIT CHANGES;\r")
        rows = [["home", "1970-01-01T00:00:00", "2"], ["home", "1970-01-01T01:00:00", "1"]]
        terminal.expect_rows(rows, "(2 rows")


@pytest.mark.parametrize(
    "keys",
    [
        "SELECT n FROM stock EMIT CHANGES;",
        "SELECT * FROM stock EMIT CHANGES LIMIT 1;",
        "set cli live off\rSELECT * FROM stock EMIT CHANGES;",
    ],
)
def test_changes_are_appended_when_they_are_no_live_table(weir, keys):
    weir.execute(STOCK)
    set_stock(weir, fig=77)
    with Terminal(weir) as terminal:
        terminal.type(keys + "\r")
        assert "\x1b[K" not in terminal.expect(" 77 |").partition("+--")[2]


def test_a_push_query_in_a_pipe_is_plain_and_keeps_its_borders(weir):
    weir.execute(STOCK)
    set_stock(weir, fig=1, pear=2)
    query = "SELECT item, 1700000000000 + n AS big FROM stock EMIT CHANGES;"
    *table, count = output(weir, query, "--query-row-limit", "1").splitlines()
    assert count == "(1 row)"
    assert table[3].split() == ["|", "fig", "|", "1700000000001", "|"]
    assert len({len(line) for line in table}) == 1
    assert cli(weir, query, "--query-timeout", "1").returncode == 0


def test_set_cli_options(weir):
    weir.execute(VISITS + "INSERT INTO visits VALUES ('abcdefgh', 1);")
    script = "SET CLI COLUMN-WIDTH 5\nSET CLI WRAP {};\nSELECT page FROM visits;"
    assert "| abcde |\n| fgh   |\n" in output(weir, script.format("ON"))
    assert "| abcd… |\n+" in output(weir, script.format("OFF"))
    one_line = "SET CLI COLUMN-WIDTH 5; SELECT page FROM visits; exit; nonsense;"
    assert "| abcde |" in output(weir, "", "-e", one_line)
    for bad in ("COLUMN-WIDTH -1", "COLUMN-WIDTH wide", "WRAP", "COLOUR ON"):
        assert cli(weir, f"SET CLI {bad}").returncode == 1


def test_a_config_file_sets_properties(weir, tmp_path):
    path = tmp_path / "cli.properties"
    path.write_text("commit.interval.ms=777\nsasl.password=secret\n")
    result = cli(weir, "SHOW PROPERTIES;", "--config-file", path, "--")
    assert any("SESSION" in line and "777" in line for line in result.stdout.splitlines())
    assert f"{path}:2: sasl.password is ignored" in result.stderr
    path.write_text("\nauto.offset.reset=soon\n")
    result = cli(weir, "", "--config-file", path)
    assert (result.returncode, result.stderr.split(": ")[0]) == (1, f"{path}:2")


def test_completion_lists_choices_and_history_is_shown(weir):
    weir.execute(VISITS + STOCK)
    with Terminal(weir) as terminal:
        terminal.type("select pag\t, ucas\t('x') from \t")
        terminal.expect("STOCK      VISITS")
        assert "(0 rows)" in terminal.enter("v\t;")
        assert "select page, ucase('x') from visits;" in terminal.enter("history")


def test_server_changes_only_to_one_that_answers(weir, new_weir):
    other = new_weir()
    other.start()
    other.execute(STOCK)
    assert "STOCK" in output(weir, f"server {other.url}\nSHOW TABLES;")
    other.stop()
    with Terminal(weir) as terminal:
        assert "No answer" in terminal.enter(f"server {other.url}")
        assert weir.url in terminal.enter("server")


def test_a_password_is_asked_for_and_not_shown(weir):
    logins = []

    class Info(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(base64.b64decode(self.headers["Authorization"].split()[1]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"KsqlServerInfo": {"version": "0.29.0"}}')

    with http.server.HTTPServer(("127.0.0.1", 0), Info) as mock:
        threading.Thread(target=mock.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{mock.server_port}"
        target = SimpleNamespace(binary=weir.binary, folder=weir.folder, url=url)
        with Terminal(target, "-u", "ann", first="Password for ann: ") as terminal:
            assert "sesame" not in terminal.enter("sesame")
    assert logins == [b"ann:sesame"]


def test_csv_output_keeps_warnings_on_standard_error(weir):
    result = cli(weir, VISITS + VISITS.replace("visits (", "IF NOT EXISTS visits ("), "-o", "csv")
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith("Warning: ")
    assert "VISITS" in result.stderr

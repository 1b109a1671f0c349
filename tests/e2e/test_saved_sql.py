"""Every way to run a SQL file takes it as Windows saves it, and names what was pasted into it."""

import subprocess

import pytest

from harness import TIMEOUT_SECONDS
from server import ServerFault

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

SOURCE = "CREATE STREAM s (t STRING) WITH (KAFKA_TOPIC='s', FORMAT='JSON', PARTITIONS=1);\n"
SCRIPT = f"-- Two lines\n{SOURCE}CREATE STREAM two AS SELECT t + '\n' AS t FROM s;\n"
INSERT = "INSERT INTO s VALUES ('a');\n"
PASTED = {
    "curly quote": f"{SOURCE}CREATE STREAM two AS SELECT \u2018a\u2019 AS t FROM s;\n",
    "no-break space": f"{SOURCE}CREATE STREAM two AS SELECT\u00a0t FROM s;\n",
}


def saved(sql, encoding="utf-8-sig"):
    return sql.replace("\n", "\r\n").encode(encoding)


def call(weir, *arguments, data=b""):
    done = subprocess.run(
        [weir.binary, *arguments],
        input=data,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    return done.returncode, (done.stdout + done.stderr).decode()


def by_flag(weir, path):
    return call(weir, "cli", "--file", path, weir.url)


def by_input(weir, path):
    return call(weir, "cli", weir.url, data=path.read_bytes())


def by_run_script(weir, path):
    return call(weir, "cli", "-e", f"RUN SCRIPT '{path}';", weir.url)


def by_migration(weir, path):
    project = path.parent / "project"
    config = project / "ksql-migrations.properties"
    if not project.exists():
        call(weir, "migrate", "new-project", project, weir.url)
        config.write_bytes(saved(config.read_text()))
        assert call(weir, "migrate", "-c", config, "initialize-metadata")[0] == 0
    (project / "migrations/V000001__First.sql").write_bytes(path.read_bytes())
    return call(weir, "migrate", "-c", config, "apply", "--all")


@pytest.mark.parametrize("run", [by_flag, by_input, by_run_script, by_migration])
def test_files_for_a_server(weir, tmp_path, run):
    path = tmp_path / "script.sql"
    for name, sql in PASTED.items():
        path.write_bytes(saved(sql))
        status, said = run(weir, path)
        assert (status, name in said, "line 2:" in said) == (1, True, True), said
        weir.execute("DROP STREAM IF EXISTS s;")
    path.write_bytes(saved(SCRIPT + INSERT))
    assert run(weir, path)[0] == 0
    weir.sync()
    assert weir.rows("SELECT t FROM two;") == [("a\n",)]


@pytest.mark.parametrize(
    ("command", "end", "expected"),
    [
        ("run", "SELECT t FROM two;", "| a\\n |"),
        ("test", "ASSERT VALUES two (t) VALUES ('a' + CHR(10));", "1 passed"),
    ],
)
def test_files_for_no_server(new_weir, tmp_path, command, end, expected):
    weir, path = new_weir(), tmp_path / "script.sql"
    for name, sql in PASTED.items():
        path.write_bytes(saved(sql))
        status, said = call(weir, command, path)
        assert (status, name in said) == (1, True), said
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(saved(f"--@test: saved\n{SCRIPT}{INSERT}{end}", encoding))
        status, said = call(weir, command, path)
        assert (status, expected in said) == (0, True), said


def test_the_queries_file(new_weir, tmp_path):
    path = tmp_path / "queries.sql"
    weir = new_weir({"ksql.queries.file": path})
    for name, sql in PASTED.items():
        path.write_bytes(saved(sql))
        with pytest.raises(ServerFault, match=name):
            weir.start()
    path.write_bytes(saved(SCRIPT))
    weir.start()
    weir.stop()
    changes = weir.log.count("queries.sql: ")
    path.write_text(SCRIPT)
    weir.start()
    assert weir.log.count("queries.sql: ") == changes


def test_the_clients_properties(weir, tmp_path):
    path = tmp_path / "cli.properties"
    path.write_bytes(saved("auto.offset.reset=latest\n"))
    assert call(weir, "cli", "-c", path, "-e", "SHOW STREAMS;", weir.url)[0] == 0
    path.write_bytes(saved("auto.offset.reset=\u201clatest\u201d\n"))
    status, said = call(weir, "cli", "-c", path, "-e", "SHOW STREAMS;", weir.url)
    assert (status, "curly quote" in said) == (1, True), said

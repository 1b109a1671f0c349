"""`weir migrate`, on a project that it has made itself."""

import base64
import hashlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

embedded = pytest.mark.parametrize("broker", ["embedded"], indirect=True)
COLUMNS = "VERSION_KEY VERSION NAME STATE CHECKSUM STARTED_ON COMPLETED_ON PREVIOUS ERROR_REASON"


class Project:
    def __init__(self, weir, folder):
        self.weir = weir
        self.folder = folder
        self.run("new-project", folder, weir.url)

    def run(self, *words, status=0):
        config = self.folder / "ksql-migrations.properties"
        command = [self.weir.binary, "migrate", "--config-file", config, *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def add(self, description, sql):
        self.run("create", description)
        path = max((self.folder / "migrations").iterdir())
        path.write_text(sql)
        return path

    def stream(self, name):
        with_clause = f"KAFKA_TOPIC='{self.weir.topic(name)}', FORMAT='JSON', PARTITIONS=1"
        return f"CREATE STREAM {name} (n INT) WITH ({with_clause});\n"

    def streams(self):
        names = {stream["name"] for stream in self.weir.execute("SHOW STREAMS;")[0]["streams"]}
        return names - {"MIGRATION_EVENTS"}

    def states(self):
        rows = [line.strip("| ").split("|") for line in self.run("info").splitlines()]
        return {int(row[0]): row[2].strip() for row in rows if row[0].strip().isdigit()}


@pytest.fixture
def project(weir, tmp_path):
    made = Project(weir, tmp_path / "project")
    made.run("initialize-metadata")
    return made


@embedded
def test_a_migration_holds_lua(project):
    function = (
        "CREATE FUNCTION f(n INT) RETURNS INT LANGUAGE LUA AS $$ n = n + 1; return n; -- it's\n$$;"
    )
    project.add("Lua", project.stream("a") + function + "INSERT INTO a VALUES (f(1));")
    project.run("apply", "--all")
    assert project.weir.rows("SELECT n FROM a;") == [(2,)]


def test_migrations_are_applied_and_recorded_as_ksql_migrations_does(project):
    weir = project.weir
    first = project.add("Add a's stream", project.stream("a") + "INSERT INTO a VALUES (${n});")
    second = project.add("Copy", "DEFINE n='1';\nCREATE STREAM b AS SELECT n + ${n} AS n FROM a;")
    assert first.name == "V000001__Add_a's_stream.sql"
    assert project.states() == {1: "PENDING", 2: "PENDING"}

    assert "Would apply version 2: Copy" in project.run("apply", "-a", "--dry-run", "-d", "n=7")
    assert project.streams() == set()
    project.run("apply", "--all", "--define", "n=7")
    weir.sync()
    assert weir.rows("SELECT n FROM b;") == [(8,)]
    assert project.states() == {1: "MIGRATED", 2: "MIGRATED"}
    assert "Nothing was applied" in project.run("apply", "--all")
    project.run("validate")

    for name in ("MIGRATION_EVENTS", "MIGRATION_SCHEMA_VERSIONS"):
        source = weir.execute(f"DESCRIBE {name};")[0]["sourceDescription"]
        assert source["topic"] == f"{weir.settings['ksql.service.id']}ksql_{name}"
        assert " ".join(field["name"] for field in source["fields"]) == COLUMNS
    rows = {row[0]: row[1:] for row in weir.rows("SELECT * FROM MIGRATION_SCHEMA_VERSIONS;")}
    sums = [hashlib.md5(path.read_bytes()).hexdigest() for path in (first, second)]
    assert rows["1"][:4] + rows["1"][6:] == (
        "1",
        "Add a's stream",
        "MIGRATED",
        sums[0],
        "<none>",
        "N/A",
    )
    assert rows["2"][:4] + rows["2"][6:] == ("2", "Copy", "MIGRATED", sums[1], "1", "N/A")
    assert int(rows["1"][4]) <= int(rows["1"][5]) <= int(rows["2"][4])
    assert rows["CURRENT"] == rows["2"]

    project.run("destroy-metadata")
    assert project.streams() == {"A", "B"}
    assert not [
        t for t in weir.execute("SHOW TOPICS;")[0]["topics"] if t["name"] == source["topic"]
    ]
    assert "initialize-metadata" in project.run("info", status=1)


@embedded
def test_each_way_to_choose_versions(project):
    for name in "abcd":
        project.add(name, project.stream(name))
    project.run("create", "--version", "000010", "e")
    project.run("apply", "--next")
    assert project.streams() == {"A"}
    project.run("apply", "--until", "2")
    assert project.streams() == {"A", "B"}
    project.run("apply", "--version", "4")
    assert "not newer" in project.run("apply", "-v", "3", status=1)
    assert "no file for version 5" in project.run("apply", "-v", "5", status=1)
    project.run("apply", "-n")
    assert project.states() == dict.fromkeys([1, 2, 4, 10], "MIGRATED") | {3: "PENDING"}
    assert "no next migration" in project.run("apply", "-n", status=1)
    for words in (["apply"], ["apply", "-a", "-n"], ["apply", "-u", "0"], []):
        project.run(*words, status=2)


@embedded
def test_a_failure_is_recorded_and_can_be_retried(project):
    project.add("One", "DEFINE x='1';")
    path = project.add("Two", project.stream("a") + "INSERT INTO a VALUES (${x});")
    assert "Two.sql: line 2:" in project.run("apply", "--all", status=1)
    path.write_text(project.stream("a") + "SELECT * FROM a;")
    assert "line 2:1: a migration cannot hold" in project.run("apply", "--all", status=1)
    assert project.states() == {1: "PENDING", 2: "PENDING"}

    path.write_text(project.stream("a") + "\nINSERT INTO nowhere VALUES ('$${x}');")
    assert "Two.sql: line 3:13:" in project.run("apply", "--all", status=1)
    assert project.states() == {1: "MIGRATED", 2: "ERROR"}
    project.run("validate")
    path.write_text("INSERT INTO a VALUES (1);")
    project.run("apply", "--next")
    assert project.states() == {1: "MIGRATED", 2: "MIGRATED"}


@embedded
def test_files_and_metadata_are_checked_before_anything_is_applied(project):
    first = project.add("One", project.stream("a"))
    project.run("apply", "--all")
    project.add("Two", project.stream("b"))
    first.write_text(project.stream("a") + "\n")
    for words in (["validate"], ["apply", "--all"]):
        assert "One.sql has changed since it was applied" in project.run(*words, status=1)
    first.unlink()
    assert "its file is missing" in project.run("validate", status=1)
    first.write_text(project.stream("a"))
    assert "exists already" in project.run("create", "-v", "2", "Again", status=1)
    first.with_name("V2__Misnamed.sql").touch()
    first.with_name("V000002__Twin.sql").touch()
    assert "version 2 has two files" in project.run("apply", "--all", status=1)
    first.with_name("V000002__Twin.sql").unlink()

    def set_current(state, previous):
        target = "MIGRATION_EVENTS (version_key, version, state, previous)"
        values = f"('CURRENT', '2', '{state}', '{previous}')"
        project.weir.execute(f"INSERT INTO {target} VALUES {values};")

    set_current("RUNNING", "1")
    assert "version 2 is RUNNING" in project.run("apply", "--all", status=1)
    set_current("ERROR", "7")
    assert "breaks at '7'" in project.run("apply", "--all", status=1)
    assert project.streams() == {"A"}
    set_current("ERROR", "1")
    project.run("apply", "--all")
    assert project.streams() == {"A", "B"}


@embedded
def test_the_configuration_names_the_metadata_and_the_folder(weir, tmp_path):
    project = Project(weir, tmp_path / "project")
    with (project.folder / "ksql-migrations.properties").open("a") as config:
        config.write(f"""ksql.migrations.stream.name=events
            ksql.migrations.stream.topic.name=history
            ksql.migrations.table.name=versions
            ksql.migrations.dir.override={tmp_path}""")
    (tmp_path / "V000001__Empty.sql").touch()
    project.run("initialize-metadata")
    project.run("apply", "--all")
    assert len(weir.read("history")) == 4

    weir.execute("DROP TABLE versions; DROP STREAM events;")
    assert "versions up to 1 count as applied" in project.run("initialize-metadata")


def test_credentials_and_headers_go_with_requests(binary, tmp_path):
    seen = {}

    class Gate(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.update(self.headers)
            self.send_response(401)
            self.end_headers()

    config, headers = tmp_path / "ksql-migrations.properties", tmp_path / "headers.txt"
    headers.write_text("X-Team: shop\nX-Stage=test\n")
    with HTTPServer(("127.0.0.1", 0), Gate) as gate:
        threading.Thread(target=gate.handle_request, daemon=True).start()
        config.write_text(f"""ksql.server.url=http://127.0.0.1:{gate.server_port}
            ksql.auth.basic.username=ann
            ksql.auth.basic.password=sesame""")
        command = [binary, "migrate", "initialize-metadata", "-c", config, "--headers", headers]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 1
    assert "status 401" in done.stderr
    assert (seen["X-Team"], seen["X-Stage"]) == ("shop", "test")
    assert seen["Authorization"] == "Basic " + base64.b64encode(b"ann:sesame").decode()

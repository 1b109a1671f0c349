"""Who may do what: logins, the read-only role, other sites' pages, and hosts."""

import json
import subprocess

import httpx
import pytest

from harness import TIMEOUT_SECONDS, wait_for
from server import ServerFault
from wire import connect, read_until, websocket_handshake

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

PETS = "CREATE STREAM pets (name STRING) WITH (KAFKA_TOPIC='pets', FORMAT='JSON', PARTITIONS=1);"
ADMIN = ("ada", "pä ss:word")
READER = ("rex", "r3ads-only")
CLUSTER_SECRET = "known-to-all-the-nodes"


@pytest.fixture
def user(binary, tmp_path):
    def run(action, name, password="", *options):
        command = [binary, "user", action, tmp_path / "users", name, *options]
        return subprocess.run(command, input=password + "\n", capture_output=True, text=True)

    return run


@pytest.fixture
def guarded(new_weir, user, tmp_path):
    """A server with an admin and a reader."""
    assert user("add", *ADMIN).returncode == 0
    assert user("add", *READER, "--read-only").returncode == 0
    weir = new_weir(
        {
            "authentication.method": "BASIC",
            "weir.authentication.file": tmp_path / "users",
            "authentication.skip.paths": "/info,/v1/*",
            "weir.cluster.secret": CLUSTER_SECRET,
            "access.control.allow.origin": "https://app.example",
        }
    )
    weir.start()
    return weir


def client(weir, login=None, http2=False):
    return httpx.Client(
        base_url=weir.url,
        auth=login,
        http1=not http2,
        http2=http2,
        verify=False,
        timeout=TIMEOUT_SECONDS,
    )


def run(weir, sql, login=None, **headers):
    with client(weir, login) as session:
        return session.post("/ksql", json={"ksql": sql}, headers=headers)


def open_websocket(weir, *headers):
    with connect(weir.port) as connection:
        connection.sendall(websocket_handshake("SELECT * FROM pets EMIT CHANGES;", *headers))
        return int(read_until(connection, b"\r\n").split()[1])


@pytest.mark.parametrize("http2", [False, True])
def test_every_route_needs_a_login(guarded, http2):
    routes = "POST /ksql, POST /query, POST /query-stream, POST /inserts-stream, GET /status, "
    routes += "PUT /topics/t, GET /topics/t/records, POST /ksql/terminate, GET /, GET /nothing"
    for login in (None, ("ada", "wrong-guess"), ("nobody", ADMIN[1]), ("ada", ADMIN[1] + "\0")):
        with client(guarded, login, http2) as session:
            for route in routes.split(", "):
                reply = session.request(*route.split(), content=b'{"ksql": "SHOW STREAMS;"}')
                assert (reply.status_code, reply.json()["error_code"]) == (401, 40100), route
                assert reply.headers["WWW-Authenticate"].startswith('Basic realm="weir"')
    assert open_websocket(guarded) == 401
    assert httpx.get(f"{guarded.url}/v1/metadata").status_code == 200
    assert "a login failed, as ada" in guarded.log
    assert not any(secret in guarded.log for secret in ("wrong-guess", "nobody", ADMIN[1]))


@pytest.mark.parametrize("http2", [False, True])
def test_a_large_body_waits_for_its_password_to_be_checked(guarded, http2):
    assert run(guarded, PETS, ADMIN).status_code == 200
    rows = [json.dumps({"name": "x" * 1000})] * 1000
    bodies = {
        "/topics/pets/records": json.dumps([{"value": row} for row in rows]),
        "/inserts-stream": "\n".join(['{"target": "pets"}', *rows]),
    }
    token = httpx.BasicAuth(*ADMIN)._auth_header.split()[1]
    with client(guarded, None, http2) as session:
        # The server has seen neither spelling, so it checks each.
        for scheme, (path, body) in zip(("basic", "BASIC"), bodies.items(), strict=True):
            reply = session.post(path, content=body, headers={"Authorization": f"{scheme} {token}"})
            assert reply.status_code == 200
        assert len(session.get("/topics/pets/records", auth=READER).json()) == 2000


def test_a_reader_changes_nothing(guarded):
    setup = PETS + "CREATE STREAM copy AS SELECT * FROM pets; INSERT INTO pets VALUES ('rex');"
    assert run(guarded, setup, ADMIN).status_code == 200
    for sql in (
        "SHOW QUERIES; SHOW TOPICS; DESCRIBE pets EXTENDED; ASSERT TOPIC 'pets';",
        "SET 'auto.offset.reset'='latest'; DEFINE a='b'; EXPLAIN SELECT * FROM pets EMIT CHANGES;",
        "EXPLAIN CREATE STREAM planned AS SELECT * FROM pets;",
    ):
        assert run(guarded, sql, READER).status_code == 200, sql
    for sql in (
        PETS.replace("pets", "more"),
        "CREATE TABLE t AS SELECT name, COUNT(*) FROM pets GROUP BY name;",
        "/* SELECT */ insert into pets values ('a');",
        "INSERT INTO copy SELECT * FROM pets;",
        "SHOW STREAMS; DROP STREAM copy;",
        "DEFINE name='copy'; DROP STREAM ${name};",
        "ALTER STREAM pets ADD COLUMN age INT;",
        "CREATE TYPE t AS INT;",
        "DROP TYPE IF EXISTS t;",
        "CREATE FUNCTION f() RETURNS INT LANGUAGE LUA AS $$ return 1 $$;",
        "DROP FUNCTION IF EXISTS f;",
        "DELETE FROM pets WHERE name = 'rex';",
        "TERMINATE ALL;",
        "PAUSE ALL;",
        "RESUME ALL;",
        "CREATE SINK CONNECTOR c WITH ('topics'='pets');",
        "DROP CONNECTOR c;",
    ):
        reply = run(guarded, sql, READER)
        assert (reply.status_code, reply.json()["error_code"]) == (403, 40300), sql
    with client(guarded, READER) as session:
        routes = "PUT /topics/t, POST /topics/pets/records, POST /inserts-stream, "
        for route in (routes + "POST /ksql/terminate, POST /ksql/terminate/").split(", "):
            assert session.request(*route.split(), content=b"{}").status_code == 403, route
        for path in ("/query", "/query-stream"):
            assert session.post(path, json={"ksql": "DROP STREAM copy;"}).status_code >= 400
            assert session.post(path, json={"ksql": "SELECT * FROM pets;"}).text.count("rex") == 1
    streams, queries = run(guarded, "SHOW STREAMS; SHOW QUERIES;", READER).json()
    assert {s["name"] for s in streams["streams"]} >= {"COPY", "PETS"}
    assert [query["state"] for query in queries["queries"]] == ["RUNNING"]


def test_a_reader_closes_only_their_own_queries(guarded):
    run(guarded, PETS, ADMIN)
    push = {"sql": "SELECT * FROM pets EMIT CHANGES;"}
    with client(guarded) as session:
        for owner, closer, status in (
            (ADMIN, READER, 403),
            (READER, READER, 200),
            (READER, ADMIN, 200),
        ):
            with session.stream("POST", "/query-stream", json=push, auth=owner) as reply:
                lines = reply.iter_lines()
                query = {"queryId": json.loads(next(lines))["queryId"]}
                assert run(guarded, f"TERMINATE {query['queryId']};", READER).status_code == 403
                assert session.post("/close-query", json=query, auth=closer).status_code == status


def test_internal_routes_are_for_nodes(guarded, new_weir):
    open_to_users = new_weir({"weir.cluster.secret": CLUSTER_SECRET})
    open_to_users.start()
    for weir in (guarded, open_to_users):
        with client(weir) as session:
            for login in (None, ADMIN, READER, ("weir node", "a-guess-at-the-secret")):
                for path in ("/internal/nothing", "/%69nternal/nothing"):
                    assert session.post(path, auth=login).status_code == 403
            node = ("weir node", CLUSTER_SECRET)
            assert session.post("/internal/nothing", auth=node).status_code not in (401, 403)
        assert CLUSTER_SECRET not in run(weir, "SHOW PROPERTIES;", ADMIN).text + weir.log


def test_a_change_to_the_file_counts_without_a_restart(guarded, user, tmp_path):
    def becomes(login, status):
        wait_for(lambda: run(guarded, "SHOW TYPES;", login).status_code == status, f"a {status}")

    file = tmp_path / "users"
    assert (file.stat().st_mode & 0o777, ADMIN[1] in file.read_text()) == (0o600, False)
    becomes(READER, 200)
    user("add", "rex", "another", "--read-only")
    becomes(READER, 401)
    becomes(("rex", "another"), 200)
    assert user("remove", "rex").returncode == 0
    becomes(("rex", "another"), 401)
    assert "has no user rex" in user("remove", "rex").stderr
    assert "blank" in user("add", "weir node", "x").stderr

    hashed = subprocess.check_output(["openssl", "passwd", "-6", "sesame"], text=True).strip()
    with file.open("a") as lines:
        lines.write(f"# more\nsam:{hashed}\ntypo: {hashed}, readonly\n")
    becomes(("sam", "sesame"), 200)
    becomes(("typo", "sesame"), 403)
    with file.open("a") as lines:
        lines.write("fred: in-the-clear,admin\n")
    wait_for(
        lambda: run(guarded, "", ADMIN) and "users:5: the password" in guarded.log, "the error"
    )
    becomes(ADMIN, 200)
    guarded.stop()
    with pytest.raises(ServerFault, match="users:5: the password of fred is not"):
        guarded.start()
    assert "in-the-clear" not in guarded.log


def test_the_cli_logs_in(guarded, binary):
    def cli(*login):
        command = [binary, "cli", guarded.url, "-e", "SHOW STREAMS;", *login]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)

    assert cli("-u", ADMIN[0], "-p", ADMIN[1]).returncode == 0
    assert "needs a user name and password" in cli().stderr


def test_another_sites_page_is_refused(weir):
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1", weir.url + ".example"):
        reply = run(weir, PETS, Origin=origin)
        assert reply.status_code == 403
        assert "access.control.allow.origin" in reply.json()["message"]
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert open_websocket(weir, f"Origin: {origin}") == 403
    with client(weir, http2=True) as session:
        foreign = {"Origin": "https://evil.example", "Access-Control-Request-Method": "POST"}
        assert session.options("/ksql", headers=foreign).status_code == 403
        assert session.post("/inserts-stream", headers=foreign).status_code == 403
    assert run(weir, PETS, Origin=weir.url).status_code == 200
    assert open_websocket(weir, "Origin: http://localhost") == 101


@pytest.mark.parametrize("http2", [False, True])
def test_a_listed_origin_may_call(guarded, http2):
    page = {"Origin": "https://app.example"}
    with client(guarded, None, http2) as session:
        asked = session.options("/ksql", headers=page | {"Access-Control-Request-Method": "POST"})
        assert "Authorization" in asked.headers["Access-Control-Allow-Headers"]
        assert "POST" in asked.headers["Access-Control-Allow-Methods"]
        refused = session.post("/ksql", json={"ksql": PETS}, headers=page)
        done = session.post("/ksql", json={"ksql": PETS}, headers=page, auth=ADMIN)
    for reply, status in ((asked, 200), (refused, 401), (done, 200)):
        assert reply.status_code == status
        assert reply.headers["Access-Control-Allow-Origin"] == page["Origin"]
    login = f"Authorization: {httpx.BasicAuth(*READER)._auth_header}"
    assert open_websocket(guarded, "Origin: https://app.example", login) == 101
    assert open_websocket(guarded, "Origin: https://app.example.org", login) == 403


def test_a_loopback_listener_checks_the_host(new_weir):
    weir = new_weir({"weir.http.allowed.hosts": "SQL.example", "access.control.allow.origin": "*"})
    weir.start()
    for host in ("localhost", "LOCALHOST:1", "[::1]:8088", "127.0.0.2", "sql.example:443"):
        reply = run(weir, "SHOW TYPES;", Host=host, Origin="https://any.example")
        assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (200, "*")
    for host in ("evil.example", "127.0.0.1.evil.example", "localhost.evil.example:8088"):
        for http2 in (False, True):
            with client(weir, None, http2) as session:
                reply = session.get("/info", headers={"Host": host})
            assert reply.status_code == 403
            assert "weir.http.allowed.hosts" in reply.json()["message"]

"""TLS on listeners, and in the clients that weir has."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from harness import TIMEOUT_SECONDS
from server import ServerFault, free_port
from stores import KEY_PASSWORD, STORE_PASSWORD, store_settings
from wire import connect, read_until, websocket_handshake

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)

PETS = "CREATE STREAM pets (name STRING) WITH (KAFKA_TOPIC='pets', FORMAT='JSON', PARTITIONS=1);"


@pytest.fixture
def serve(new_weir, stores):
    """Starts a server that has an https listener too, on `tls_port`."""

    def start(settings=None, keystore="server.p12"):
        own = store_settings("keystore", stores / keystore) if keystore else {}
        weir = new_weir(own | (settings or {}))
        weir.tls_port = free_port()
        weir.https = f"https://localhost:{weir.tls_port}"
        weir.more_listeners = [f"https://127.0.0.1:{weir.tls_port}"]
        weir.start()
        return weir

    return start


def trusting(stores, identity=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(stores / "root.crt")
    if identity:
        context.load_cert_chain(stores / identity)
    return context


def status(weir, context):
    return httpx.get(f"{weir.https}/info", verify=context, timeout=TIMEOUT_SECONDS).status_code


@pytest.mark.parametrize(
    "keystore", ["server.p12", "server-legacy.p12", "server.pem", "server-encrypted.pem"]
)
def test_each_kind_of_key_store_serves_its_chain(serve, stores, keystore):
    assert status(serve(keystore=keystore), trusting(stores)) == 200


def test_a_pem_key_can_stand_in_the_settings(serve, stores):
    def one_line(*names):
        return " ".join((stores / name).read_text().replace("\n", " ") for name in names)

    inline = {
        "ssl.keystore.key": one_line("server.pk8"),
        "ssl.keystore.certificate.chain": one_line("server.crt", "middle.crt"),
        "ssl.key.password": KEY_PASSWORD,
    }
    weir = serve(inline, keystore=None)
    assert status(weir, trusting(stores)) == 200
    assert "PRIVATE KEY" not in json.dumps(weir.execute("SHOW PROPERTIES;")) + weir.log


@pytest.mark.parametrize("alias", ["server", "client"])
def test_an_alias_chooses_among_the_keys_of_a_jks_store(serve, stores, alias):
    weir = serve({"ksql.ssl.keystore.alias.external": alias}, "both.jks")
    with trusting(stores).wrap_socket(connect(weir.tls_port), server_hostname="localhost") as tls:
        assert tls.getpeercert()["subject"] == ((("commonName", alias),),)


@pytest.mark.parametrize(
    ("keystore", "settings", "report"),
    [
        (None, {}, "needs ssl.keystore.location"),
        ("missing.jks", {}, "No such file"),
        ("root.crt", {}, "holds no private key"),
        ("server.key", {}, "holds no certificate"),
        ("both.jks", {"ssl.keystore.password": "hunter2"}, "its password is wrong"),
        ("server.p12", {"ssl.keystore.password": "hunter2"}, "its password is wrong"),
        ("both.jks", {"ssl.key.password": "hunter2"}, "ssl.key.password is wrong"),
        ("server-encrypted.pem", {"ssl.key.password": ""}, "ssl.key.password is wrong"),
        ("both.jks", {"ksql.ssl.keystore.alias.external": "other"}, "no private key named other"),
        ("server.pem", {"ssl.client.auth": "true"}, "needs ssl.truststore.location"),
        ("server.pem", {"ssl.enabled.protocols": "TLSv1.1"}, "must allow TLSv1.2 or TLSv1.3"),
    ],
)
def test_a_store_that_does_not_fit_is_named(serve, keystore, settings, report):
    with pytest.raises(ServerFault, match=report) as failure:
        serve(settings, keystore)
    assert not any(s in str(failure.value) for s in ("hunter2", STORE_PASSWORD, KEY_PASSWORD))


def test_https_speaks_every_protocol(serve, stores):
    weir = serve({"weir.http.max.request.bytes": 3_000_000})
    weir.execute(PETS)
    records = [{"value": {"name": "x" * 1000}}] * 2000
    for version in ("HTTP/1.1", "HTTP/2"):
        options = {"verify": trusting(stores), "timeout": TIMEOUT_SECONDS}
        with httpx.Client(base_url=weir.https, http2=version == "HTTP/2", **options) as client:
            reply = client.post("/topics/pets/records", json=records)
            assert (reply.http_version, reply.json()) == (version, {"written": 2000})
            assert len(client.get("/topics/pets/records").json()) % 2000 == 0
            assert client.post("/topics/pets/records", json=records * 2).status_code == 413

    def send(request):
        plain = connect(weir.tls_port)
        with trusting(stores).wrap_socket(
            plain, server_hostname="localhost", suppress_ragged_eofs=False
        ) as tls:
            tls.sendall(request)
            return read_until(tls)

    reply = send(websocket_handshake("SELECT * FROM pets EMIT CHANGES LIMIT 1;"))
    assert reply.startswith(b"HTTP/1.1 101 ")
    assert b"x" * 1000 in reply
    plain_page = websocket_handshake("SELECT * FROM pets;", "Origin: http://localhost")
    assert send(plain_page).startswith(b"HTTP/1.1 403 ")


def test_versions_and_ciphers_can_be_narrowed(serve, stores):
    suite = "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"
    weir = serve({"ssl.cipher.suites": suite})
    with trusting(stores).wrap_socket(connect(weir.tls_port), server_hostname="localhost") as tls:
        assert tls.cipher()[0] == "ECDHE-ECDSA-AES128-GCM-SHA256"
    older = trusting(stores)
    older.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(httpx.ConnectError):
        status(serve({"ssl.enabled.protocols": "TLSv1.3"}), older)


def test_a_handshake_that_never_ends_is_dropped(serve):
    with connect(serve({"weir.http.header.timeout.ms": 1000}).tls_port) as connection:
        connection.sendall(b"\x16\x03\x01")
        assert read_until(connection) == b""


@pytest.mark.parametrize(
    ("demand", "truststore"),
    [("REQUIRED", "trust.jks"), ("REQUIRED", "root.crt"), ("REQUESTED", "trust.p12")],
)
def test_clients_show_certificates(serve, stores, demand, truststore):
    trust = store_settings("truststore", stores / truststore)
    weir = serve({"ssl.client.authentication": demand} | trust)
    assert status(weir, trusting(stores, "client.pem")) == 200
    with pytest.raises((httpx.TransportError, ssl.SSLError)):
        status(weir, trusting(stores, "stranger.pem"))
    if demand == "REQUIRED":
        with pytest.raises((httpx.TransportError, ssl.SSLError)):
            status(weir, trusting(stores))
    else:
        assert status(weir, trusting(stores)) == 200


def test_the_cli_and_migrate_use_stores(serve, stores, binary, tmp_path):
    trust = store_settings("truststore", stores / "trust.jks")
    weir = serve({"ssl.client.authentication": "REQUIRED"} | trust)
    both = trust | store_settings("keystore", stores / "client.p12")
    config = tmp_path / "client.properties"

    def run(settings, *arguments):
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        command = [binary, *arguments, "--config-file", config]
        return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)

    def cli(settings, url=weir.https):
        return run(settings, "cli", url, "-e", "SHOW STREAMS;")

    assert (cli(both).returncode, cli(both).stderr) == (0, "")
    assert cli(trust).returncode == 1
    assert "certificate" in cli({}).stderr
    by_address = weir.more_listeners[0]
    assert "host name" in cli(both, by_address).stderr
    assert cli(both | {"ssl.endpoint.identification.algorithm": ""}, by_address).returncode == 0
    project = both | {"ksql.server.url": weir.https}
    assert run(project, "migrate", "initialize-metadata").returncode == 0


def test_connect_is_reached_over_tls(new_weir, stores):
    class Worker(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(stores / "server.pem")
    with HTTPServer(("127.0.0.1", 0), Worker) as worker:
        worker.socket = context.wrap_socket(worker.socket, server_side=True)
        threading.Thread(target=worker.serve_forever, args=(0.01,), daemon=True).start()
        shared = store_settings("truststore", stores / "trust.p12")
        shared["ksql.connect.url"] = f"https://localhost:{worker.server_port}"
        own = store_settings("truststore", stores / "stranger.crt", "ksql.connect.")
        trusts, distrusts = new_weir(shared), new_weir(shared | own)
        trusts.start()
        distrusts.start()
        assert trusts.execute("SHOW CONNECTORS;")[0]["connectors"] == []
        with pytest.raises(ServerFault, match="certificate"):
            distrusts.execute("SHOW CONNECTORS;")
        assert "means nothing" not in distrusts.log
        worker.shutdown()

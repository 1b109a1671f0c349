"""A real broker over SASL and TLS, whose authorizer allows just what docs/security.md lists."""

import base64
import json
import os
import re
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import confluent_kafka
import pytest
from confluent_kafka import admin

from harness import TIMEOUT_SECONDS, wait_for
from server import Rejected, ServerFault, free_port
from stores import store_settings

ROOT = Path(__file__).parents[2]
PASSWORD = 'pa"ss; w0rd'
MODULES = "org.apache.kafka.common.security"
PRINCIPALS = ("User:weir", "User:CN=client")


def jaas(module, password=PASSWORD):
    # Once for JAAS, and once more for the properties file.
    quoted = password.replace('"', r"\\\"")
    return f'{MODULES}.{module} required \\\n  username="weir" \\\n  password="{quoted}";'


def documented_acls():
    """The table's rows, for every service and topic whose name starts as the tests' do."""
    names = {
        "own": "_weir-test_",
        "processing log": "test_",
        "input": "input_",
        "output": "output_",
    }
    page = (ROOT / "docs/security.md").read_text()
    rows = re.findall(r"^\| (topic|group|transactional id) \| (.+?):.*\| (.+) \|$", page, re.M)
    return [
        admin.AclBinding(
            resource.upper().replace(" ", "_"),
            names[name],
            "PREFIXED",
            principal,
            "*",
            re.sub("(?<=[a-z])(?=[A-Z])", "_", operation).upper(),
            "ALLOW",
        )
        for resource, name, operations in rows
        for operation in re.findall(r"`(\w+)`", operations)
        for principal in PRINCIPALS
    ]


class SecuredKafka:
    def __init__(self, plain, sasl, mutual):
        self.plain, self.sasl, self.mutual = plain, sasl, mutual
        self.root = admin.AdminClient({"bootstrap.servers": plain})

    def wait(self, futures):
        for future in futures.values():
            future.result(TIMEOUT_SECONDS)


@pytest.fixture(scope="module")
def kafka(stores, tmp_path_factory):
    sasl, mutual = f"localhost:{free_port()}", f"localhost:{free_port()}"
    login = "listener.name.sasl_ssl.{}.sasl.jaas.config"
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
        "SASL_SSL:SASL_SSL,SSL:SSL",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        login.format("plain"): jaas("plain.PlainLoginModule").replace("  password", "  user_weir"),
        login.format("scram-sha-512"): f"{MODULES}.scram.ScramLoginModule required;",
        login.format("oauthbearer"): f"{MODULES}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";',
    }
    settings |= store_settings("keystore", stores / "server.p12")
    settings |= store_settings("truststore", stores / "trust.jks")
    environment = os.environ | {
        "WEIR_KAFKA_DIR": str(tmp_path_factory.mktemp("kafka")),
        "WEIR_KAFKA_LISTENERS": f"SASL_SSL://{sasl},SSL://{mutual}",
        "WEIR_KAFKA_SETTINGS": "\n".join(f"{name}={value}" for name, value in settings.items()),
    }
    script = ROOT / "scripts/kafka"
    try:
        plain = subprocess.check_output([script, "start"], env=environment, text=True).split()[-1]
        kafka = SecuredKafka(plain, sasl, mutual)
        scram = admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_512, 4096)
        user = admin.UserScramCredentialUpsertion("weir", scram, PASSWORD.encode())
        kafka.wait(kafka.root.alter_user_scram_credentials([user]))
        kafka.wait(kafka.root.create_acls(documented_acls()))
        # The broker applies changes in order, so with this topic it has all of them.
        kafka.wait(kafka.root.create_topics([admin.NewTopic("forbidden")]))
        wait_for(lambda: "forbidden" in kafka.root.list_topics().topics, "the ACLs")
        yield kafka
    finally:
        subprocess.run([script, "stop"], env=environment, check=True)


@pytest.fixture
def broker(kafka, stores):
    return store_settings("truststore", stores / "trust.jks") | {
        "bootstrap.servers": kafka.sasl,
        "broker.address.family": "v4",
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "PLAIN",
        "sasl.jaas.config": jaas("plain.PlainLoginModule"),
    }


@pytest.fixture
def newer_library(tmp_path):
    """An environment with the Python client's librdkafka, since Debian 12's lacks two logins."""
    bundled = Path(confluent_kafka.__file__).parents[1] / "confluent_kafka.libs"
    (tmp_path / "librdkafka.so.1").symlink_to(next(bundled.glob("librdkafka*")))
    return {"LD_LIBRARY_PATH": f"{tmp_path}:{bundled}"}


def why_it_waits(weir, words):
    """Start a server that cannot get in, and return its log once that says so."""
    weir.launch()
    wait_for(lambda: re.search(words, weir.log), words)
    return weir.log


def test_the_documented_acls_are_enough(kafka, new_weir):
    kafka.wait(kafka.root.create_topics([admin.NewTopic("input_pets", 2)]))
    feeder = new_weir({"bootstrap.servers": kafka.plain, "security.protocol": "PLAINTEXT"})
    feeder.settings["ksql.service.id"] = "feeder"
    feeder.start()
    weir = new_weir({"ksql.logging.processing.topic.auto.create": "true"})
    weir.start()
    weir.execute(
        "CREATE STREAM pets (kind STRING) WITH (KAFKA_TOPIC='input_pets', FORMAT='JSON');"
        "CREATE TABLE counts WITH (KAFKA_TOPIC='output_counts') AS "
        "SELECT kind, COUNT(*) AS n FROM pets GROUP BY kind;"
    )
    feeder.send("input_pets", [{"kind": "cat"}, {"kind": "cat"}, "not a row"])
    weir.sync()
    weir.wipe_state()
    weir.sync()
    assert weir.rows("SELECT * FROM counts;") == [("cat", 2)]
    assert weir.rows("SELECT * FROM counts EMIT CHANGES LIMIT 1;")[0][0] == "cat"
    assert weir.call("GET", "/healthcheck")["isHealthy"]
    shown = str(weir.execute("SHOW PROPERTIES; SHOW TOPICS; DESCRIBE counts EXTENDED;"))
    assert "forbidden" not in shown
    weir.execute("DROP TABLE counts DELETE TOPIC;")
    wait_for(lambda: len(weir.internal_topics()) == 2, "the query's topics to go")
    assert "uthoriz" not in weir.log
    assert "w0rd" not in shown + weir.log

    with pytest.raises(Rejected, match="uthoriz"):
        weir.execute("CREATE STREAM f (a INT) WITH (KAFKA_TOPIC='forbidden', FORMAT='JSON');")
    with pytest.raises((Rejected, ServerFault), match="uthoriz"):
        weir.execute("INSERT INTO pets VALUES ('dog');")


@pytest.mark.parametrize(
    ("keystore", "truststore"),
    [("both.jks", "trust.p12"), ("client.p12", "root.crt"), ("client-encrypted.pem", "trust.jks")],
)
def test_a_certificate_logs_in(kafka, new_weir, stores, keystore, truststore):
    # The settings without the prefix would be the listener's.
    settings = store_settings("truststore", stores / "stranger.crt")
    settings |= store_settings("keystore", stores / keystore, "ksql.streams.")
    settings |= store_settings("truststore", stores / truststore, "ksql.streams.")
    settings |= {"bootstrap.servers": kafka.mutual, "security.protocol": "SSL"}
    alias = "client" if keystore == "both.jks" else ""
    weir = new_weir(settings | {"ssl.keystore.alias": alias, "ssl.protocol": "TLSv1.3"})
    weir.start()
    assert weir.internal_topics()


def test_a_token_logs_in(new_weir, newer_library):
    def part(fields):
        return base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip("=")

    class Issuer(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
            claims = {"sub": login.removesuffix(":s3cret"), "exp": int(time.time()) + 3600}
            token = f"{part({'alg': 'none'})}.{part(claims)}."
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": token}).encode())

    with HTTPServer(("127.0.0.1", 0), Issuer) as issuer:
        threading.Thread(target=issuer.serve_forever, args=(0.01,), daemon=True).start()
        weir = new_weir(
            {
                "sasl.mechanism": "OAUTHBEARER",
                "sasl.oauthbearer.token.endpoint.url": f"http://127.0.0.1:{issuer.server_port}",
                "sasl.jaas.config": f"{MODULES}.oauthbearer.OAuthBearerLoginModule required "
                'clientId="weir" clientSecret="s3cret";',
            }
        )
        weir.environment = newer_library | {"no_proxy": "127.0.0.1"}
        weir.start()
        assert weir.internal_topics()
        weir.stop()
        issuer.shutdown()


def test_scram_logs_in(new_weir, newer_library):
    weir = new_weir(
        {"sasl.mechanism": "SCRAM-SHA-512", "sasl.jaas.config": jaas("scram.ScramLoginModule")}
    )
    weir.environment = newer_library
    weir.start()
    assert weir.internal_topics()


def test_a_refusal_is_explained(kafka, new_weir, stores):
    def waits(settings, words):
        return why_it_waits(new_weir(settings), words)

    wrong = {"sasl.jaas.config": jaas("plain.PlainLoginModule", "hunter2")}
    assert "hunter2" not in waits(wrong, "Invalid username or password")
    waits(store_settings("truststore", stores / "stranger.crt"), "certificate verify failed")
    by_address = {"bootstrap.servers": kafka.sasl.replace("localhost", "127.0.0.1")}
    waits(by_address, "certificate verify failed")
    new_weir(by_address | {"ssl.endpoint.identification.algorithm": ""}).start()

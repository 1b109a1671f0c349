"""A configuration that counts on Java code inside the server ends the start."""

import pytest

from server import ServerFault

pytestmark = pytest.mark.parametrize("broker", ["embedded"], indirect=True)


def refusal(weir):
    with pytest.raises(ServerFault, match="exited with status 1"):
        weir.start()
    return weir.log


@pytest.mark.parametrize(
    ("settings", "environment", "parts"),
    [
        ({"ksql.connect.worker.config": "w.properties"}, {}, ["worker.config", "ksql.connect.url"]),
        ({}, {"KSQL_CONNECT_GROUP_ID": "g"}, ["embedded Kafka Connect", "KSQL_CONNECT_GROUP_ID"]),
        ({"interceptor.classes": "a.Mask"}, {}, ["server.properties:", "interceptors", "a.Mask"]),
        (
            {"ksql.streams.producer.interceptor.classes": "a.Mask"},
            {"KSQL_CONSUMER_INTERCEPTOR_CLASSES": "a.Count", "KSQL_CONNECT_PLUGIN_PATH": "/p"},
            ["a.Mask", "a.Count", "KSQL_CONNECT_PLUGIN_PATH"],
        ),
    ],
)
def test_each_is_named(new_weir, settings, environment, parts):
    weir = new_weir(settings)
    weir.environment = environment
    log = refusal(weir)
    assert [part for part in parts if part not in log] == []


def test_an_extension_folder_matters_only_with_jars_that_would_be_loaded(new_weir, tmp_path):
    folder = tmp_path / "ext"
    folder.mkdir()
    weir = new_weir({"ksql.extension.dir": folder})
    weir.start()
    weir.stop()
    (folder / "geo.jar").touch()
    assert "cannot load Java UDFs, and ksql.extension.dir holds geo.jar" in refusal(weir)
    weir.settings["ksql.udfs.enabled"] = "false"
    weir.start()


def test_what_only_looks_like_one_is_let_through(new_weir):
    weir = new_weir({"producer.interceptor.classes": "a.Count"})
    weir.environment = {
        "KSQL_PRODUCER_INTERCEPTOR_CLASSES": "",
        "KSQL_CONNECT_SERVICE_HOST": "127.0.0.1",
        "KSQL_CONNECT_PORT": "tcp://127.0.0.1:1",
        "KSQL_CONNECT_PORT_1_TCP_PROTO": "tcp",
    }
    weir.start()
    assert weir.call("GET", "/healthcheck")["isHealthy"]

"""The faults. Each is injected, lasts until it has bitten, and is then taken away."""

import random
import resource
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from proxy import Api, Proxy
from server import ServerFault
from service import SESSION_SECONDS, Failure, Node, Service, queries_of
from workload import Traffic


@dataclass
class Round:
    service: Service
    traffic: Traffic
    victim: Node
    chance: random.Random

    @property
    def proxy(self) -> Proxy:
        assert self.victim.proxy is not None
        return self.victim.proxy

    @property
    def state(self) -> Path:
        return self.victim.server.data / "state"

    def await_takeover(self) -> None:
        """Until the others have committed the victim's share of the input too."""
        if self.service.kafka is not None:
            time.sleep(SESSION_SECONDS)
            self.traffic.await_progress()

    def come_back(self) -> str:
        """Start the victim again, before or after the others have taken its tasks."""
        is_late = self.chance.random() < 0.5 and self.service.kafka is not None
        if is_late:
            self.await_takeover()
        self.victim.server.start()
        return ", back after the takeover" if is_late else ""


# Returns what it did.
Fault = Callable[[Round], str]


def kill(at: Round) -> str:
    at.victim.server.kill()
    return "kill -9" + at.come_back()


def kill_before_commit(at: Round) -> str:
    return _kill_at("before-broker-commit", at)


def kill_after_commit(at: Round) -> str:
    return _kill_at(at.chance.choice(["after-broker-commit", "after-state-write"]), at)


def _kill_at(point: str, at: Round) -> str:
    server = at.victim.server
    server.stop()
    server.environment = {"WEIR_CRASH_AT": f"{point}:{at.chance.randint(3, 8)}"}
    try:
        server.start()
        at.service.eventually(f"the crash at {point}", lambda: server.process.poll())
        server.kill()
    except ServerFault as ending:
        # It may also reach the point before it first answers.
        if f"with status {-signal.SIGKILL}:" not in str(ending):
            raise
    server.environment = {}
    return f"SIGTERM, then kill -9 at {point}" + at.come_back()


def freeze(at: Round) -> str:
    process = at.victim.server.process
    process.send_signal(signal.SIGSTOP)
    try:
        if at.service.kafka is None:
            time.sleep(1)
        at.await_takeover()
    finally:
        process.send_signal(signal.SIGCONT)
    return "SIGSTOP past the session timeout" if at.service.kafka else "SIGSTOP"


def wipe_state(at: Round) -> str:
    at.victim.server.kill()
    shutil.rmtree(at.state)
    return "kill -9, and a wiped state folder" + at.come_back()


def corrupt_state(at: Round) -> str:
    server = at.victim.server
    at.service.eventually("state on disk", lambda: any(at.state.glob("*.sst")))
    at.chance.choice([server.kill, server.stop])()
    pattern = at.chance.choice(["*.sst", "*.sst", "*.sst", "MANIFEST-*", "CURRENT"])
    damage = at.chance.choice(["overwritten in part", "overwritten in part", "cut short", "gone"])
    for file in sorted(at.state.glob(pattern)):
        content = bytearray(file.read_bytes())
        # Data comes first in a table file, and is not read when the file is opened.
        place = at.chance.randrange(len(content) // 2 + 1)
        if damage == "gone":
            file.unlink()
        elif damage == "cut short":
            file.write_bytes(content[:place])
        else:
            content[place : place + 8] = at.chance.randbytes(len(content[place : place + 8]))
            file.write_bytes(content)
    return f"a corrupted state folder, with {pattern} {damage}" + at.come_back()


def lose_state_while_running(at: Round) -> str:
    rebuilds = at.victim.server.log.count("is rebuilt")
    at.state.rename(gone := at.state.with_name("gone"))
    at.service.eventually("a rebuild", lambda: at.victim.server.log.count("is rebuilt") > rebuilds)
    shutil.rmtree(gone)
    return "the state folder taken from under the running server"


def fill_disk(at: Round) -> str:
    server = at.victim.server
    # A write is refused whole, or cut off in the middle of a new file, or of the embedded log.
    logged = max((file.stat().st_size for file in server.data.glob("log/*.log")), default=0)
    limit = at.chance.choice([0, at.chance.randrange(800), logged + at.chance.randrange(800)])
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    for size in (limit, min(limit, 800)):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, before[1]))
        time.sleep(0.3)

    def is_reported() -> bool:
        if server.process.poll() is not None:
            raise Failure(f"a full disk has ended {at.victim.name}: status {server.wait()}")
        errors = [
            q["counters"]["lastError"] for q in queries_of(at.victim) if q["state"] == "ERROR"
        ]
        return any("Free some space" in error for error in errors)

    at.service.eventually("a query to report the full disk", is_reported)
    time.sleep(at.chance.random())
    if at.chance.random() < 0.3:
        server.kill()
        return f"a full disk (files end at {limit} bytes), then kill -9" + at.come_back()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
    return f"a full disk (files end at {limit} bytes)"


def restart_broker(at: Round) -> str:
    assert at.service.kafka is not None
    at.service.kafka.run("restart")
    return "kill -9 and restart of the broker"


def cut_connections(at: Round) -> str:
    is_silent, is_long = (at.chance.random() < 0.5 for _ in range(2))
    at.proxy.cut(is_silent)
    if is_long:
        at.await_takeover()
    else:
        time.sleep(at.chance.uniform(0.2, 1.5))
    at.proxy.heal()
    how = "silent" if is_silent else "reset"
    return f"connections cut ({how}), {'past the session timeout' if is_long else 'briefly'}"


def delay_connections(at: Round) -> str:
    at.proxy.delay_seconds = delay = at.chance.choice([0.05, 0.3, 1.2])
    time.sleep(SESSION_SECONDS + 1)
    at.proxy.heal()
    return f"connections delayed by {delay} s each way"


def lose_answer(at: Round) -> str:
    api = at.chance.choice([*Api, Api.EndTxn, Api.EndTxn, Api.EndTxn])
    late = at.chance.choice([0, round(at.chance.uniform(0.1, 1), 2)])
    at.proxy.lose_answer(api, late)
    at.service.eventually(f"a request {api.name}", at.proxy.has_sprung.is_set)
    return f"a connection cut at {api.name}, which reaches the broker {late} s later"


ON_ANY_BROKER: list[Fault] = [
    kill,
    kill_before_commit,
    kill_after_commit,
    freeze,
    wipe_state,
    corrupt_state,
    lose_state_while_running,
    fill_disk,
]
ON_KAFKA: list[Fault] = [restart_broker, cut_connections, delay_connections, lose_answer]
FAULTS = {fault.__name__: fault for fault in ON_ANY_BROKER + ON_KAFKA}


def deal(faults: list[Fault], chance: random.Random) -> Iterator[Fault]:
    """Each fault comes once before any comes again."""
    while True:
        yield from chance.sample(faults, len(faults))

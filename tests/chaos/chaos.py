"""Injects faults into weir under steady input, and compares all its results with a model."""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from subprocess import CalledProcessError

from faults import FAULTS, ON_ANY_BROKER, ON_KAFKA, Fault, Round, deal
from model import Model, require, require_same
from server import RawRecord, Rejected
from service import UNANSWERED, Failure, Node, Service, interrupted, running_service
from workload import PULLS, SINKS, Rows, Traffic, create_queries


def read(service: Service, topic: str) -> list[RawRecord]:
    server = service.nodes[0].server
    records = service.eventually(f"the topic {topic}", lambda: [server.read(topic)])[0]
    # Beside the logs, for whoever looks into a failure.
    (server.folder.parent / f"{topic}.txt").write_text("".join(f"{r}\n" for r in records))
    return records


def pull(service: Service, node: Node, table: str) -> Rows:
    what = f"the table {table} on {node.name}"
    return service.eventually(what, lambda: [node.server.rows(f"{PULLS[table]};")])[0]


def check_input(traffic: Traffic, records: list[RawRecord]) -> None:
    ids = [json.loads(record.value or "")["id"] for record in records]
    require_same("the input topics", ids, traffic.acknowledged | set(ids))
    for each, record in zip(ids, records, strict=True):
        require(record == traffic.sent.get(each), f"the input record {record} was never sent")


def check_tables(service: Service, model: Model) -> None:
    for node in service.nodes:
        for table in PULLS:
            model.check_table(table, pull(service, node, table))


def check_results(service: Service, traffic: Traffic) -> str:
    service.sync()
    orders, payments = read(service, "orders"), read(service, "payments")
    check_input(traffic, orders + payments)
    model = Model(orders, payments)
    check_tables(service, model)
    for table, rows in traffic.answers:
        model.check_answer(table, rows)

    # Local state may be right where the changelogs are not.
    for node in service.nodes:
        node.server.stop()
        shutil.rmtree(node.server.data / "state")
    for node in service.nodes:
        node.server.start()
    service.sync()
    check_tables(service, model)
    outputs = 0
    for sink in SINKS:
        records = read(service, sink)
        model.check_sink(sink, records)
        outputs += len(records)
    return (
        f"{len(orders) + len(payments)} input records; {outputs} sink records, {len(PULLS)} tables "
        f"and {len(traffic.answers)} pull queries agree with the model"
    )


def run(broker: str, faults: list[Fault], options: argparse.Namespace, folder: Path) -> None:
    chance = random.Random(f"{broker} {options.seed}")
    name = f"seed {options.seed}, {broker}"
    settings = {"ksql.streams.num.standby.replicas": options.seed % 2}
    settings |= dict(each.partition("=")[::2] for each in options.set or [])
    binary = Path(os.environ["WEIR_BINARY"])
    with running_service(binary, folder, broker == "kafka", settings) as service:
        create_queries(service)
        traffic = Traffic(service, options.seed)
        try:
            traffic.start()
            for count, fault in enumerate(islice(deal(faults, chance), options.rounds), 1):
                time.sleep(chance.random() * 0.5)
                service.victim = victim = chance.choice(service.nodes)
                print(f"{name}, fault {count}: {fault.__name__} on {victim.name}", flush=True)
                started = time.monotonic()
                done = fault(Round(service, traffic, victim, chance))
                service.victim = None
                service.await_nodes()
                traffic.await_progress()
                print(f"    {done}: over in {time.monotonic() - started:.1f} s", flush=True)
            traffic.finish()
        finally:
            traffic.stop()
        print(f"{name}: {options.rounds} faults; {check_results(service, traffic)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the faults (default: 1)")
    parser.add_argument(
        "--rounds", type=int, default=20, help="faults on each broker (default: 20)"
    )
    parser.add_argument("--broker", choices=["kafka", "embedded"], help="this one alone")
    parser.add_argument("--fault", choices=FAULTS, action="append", help="these alone")
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", help="a server setting")
    options = parser.parse_args()
    if options.rounds < 0:
        parser.error("--rounds cannot be negative")
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: interrupted.set())

    runs = {"kafka": ON_ANY_BROKER + ON_KAFKA, "embedded": ON_ANY_BROKER}
    chosen = [FAULTS[name] for name in options.fault or FAULTS]
    runs = {
        broker: wanted
        for broker, faults in runs.items()
        if options.broker in (None, broker) and (wanted := [f for f in faults if f in chosen])
    }
    if not runs:
        parser.error("those faults need Kafka")
    for broker, faults in runs.items():
        folder = Path(tempfile.mkdtemp(prefix=f"weir-chaos-{options.seed}-"))
        try:
            run(broker, faults, options, folder)
        except (Failure, Rejected, CalledProcessError, *UNANSWERED) as failure:
            # A signal to the process group also ends the servers, which is no fault of theirs.
            outcome = "interrupted" if interrupted.is_set() else f"FAILED: {failure}"
            print(f"The logs are in {folder}\nseed {options.seed}, {broker}: {outcome}")
            return 130 if interrupted.is_set() else 1
        shutil.rmtree(folder)
    counts = " and ".join(f"{options.rounds} on {broker}" for broker in runs)
    print(f"seed {options.seed}: no row lost, repeated or wrong after faults: {counts}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""scripts/chaos notices a commit that is not atomic, and tells that from its own end."""

import os
import signal
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def chaos(binary, tmp_path):
    def start(arguments):
        command = [Path(__file__).parents[2] / "scripts/chaos", *arguments.split()]
        environment = os.environ | {"WEIR_BINARY": str(binary), "TMPDIR": str(tmp_path)}
        return subprocess.Popen(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    return start


def test_results_that_are_committed_before_their_positions_are_caught(chaos):
    # That is the order without transactions. A crash does no harm in a commit with no results.
    for seed in range(1, 20):
        ended = chaos(
            f"--seed {seed} --rounds 2 --broker embedded --fault kill_before_commit"
            " --set processing.guarantee=at_least_once"
        )
        output, _ = ended.communicate()
        if ended.returncode != 0:
            break
    assert ended.returncode == 1
    assert "FAILED: the " in output, output


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_a_run_that_is_interrupted_has_not_failed(chaos, send):
    running = chaos("--seed 1 --rounds 1000 --broker embedded --fault kill_before_commit")
    assert "fault 1" in running.stdout.readline()
    send(running.pid, signal.SIGTERM)
    output, _ = running.communicate()
    assert (running.returncode, output.splitlines()[-1]) == (130, "seed 1, embedded: interrupted")

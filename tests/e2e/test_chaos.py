"""scripts/chaos notices a commit that is not atomic."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def chaos(binary, tmp_path):
    def run(arguments):
        command = [Path(__file__).parents[2] / "scripts/chaos", *arguments.split()]
        environment = os.environ | {"WEIR_BINARY": str(binary), "TMPDIR": str(tmp_path)}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_results_that_are_committed_before_their_positions_are_caught(chaos):
    # That is the order without transactions. A crash does no harm in a commit with no results.
    for seed in range(1, 20):
        ended = chaos(
            f"--seed {seed} --rounds 2 --broker embedded --fault kill_before_commit"
            " --set processing.guarantee=at_least_once"
        )
        if ended.returncode != 0:
            break
    assert ended.returncode == 1
    assert "FAILED: the " in ended.stdout, ended.stdout + ended.stderr

"""Runs the suite and prints a JSON list that gives each case's name and its failure, if any."""

import json
import sys
import unittest
from pathlib import Path


def cases(suite):
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases(member)
        else:
            yield member


def run(case):
    result = case.run(unittest.TestResult())
    faults = result.errors + result.failures + result.skipped
    *_, group, name = case.id().split(".")
    return {
        "group": group,
        "name": name,
        "failures": [f"{part}\n{text}" for part, text in faults],
    }


if __name__ == "__main__":
    suite = unittest.defaultTestLoader.discover(str(Path(__file__).parent))
    json.dump([run(case) for case in cases(suite)], sys.stdout)

"""Runs a folder's suite and prints a JSON list of each case's name and its failure, if any."""

import json
import sys
import unittest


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
    suite = unittest.defaultTestLoader.discover(sys.argv[1])
    json.dump([run(case) for case in cases(suite)], sys.stdout)

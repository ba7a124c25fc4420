"""One workload, run under several setups."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from bench.answers import difference
from bench.job import Job, Outcome, Setup, launch
from bench.workload import Query, Workload


@dataclass(frozen=True)
class Comparison:
    workload: Workload
    outcomes: dict[str, Outcome]  # by the setup's name

    def best(self, setup: str, query: Query) -> float:
        return self.outcomes[setup].timings[query.name].best

    def disagreements(self) -> list[str]:
        """Each answer that differs from the first setup's."""
        (reference, expected), *others = self.outcomes.items()
        return [
            f"{self.workload.title}: {name}: {reference} and {other} disagree: {reason}"
            for other, outcome in others
            for name, digest in outcome.digests.items()
            if (reason := difference(expected.digests[name], digest))
        ]


def compare(workload: Workload, setups: Sequence[Setup], repeats: int) -> Comparison:
    outcomes = {}
    for setup in setups:
        print(f"Running {workload.title}: {setup.name}", file=sys.stderr)
        outcomes[setup.name] = launch(Job(setup, workload, repeats, wants_answers=len(setups) > 1))
    return Comparison(workload, outcomes)

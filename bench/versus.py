"""gridframe against its peers."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from bench.comparison import Comparison
from bench.job import Setup
from bench.report import print_times, verdict

GRIDFRAME = Setup("gridframe", "gridframe", {})
SETUPS = (
    Setup("duckdb", "duckdb", {}),
    Setup("polars-memory", "polars", {"engine": "in-memory"}),
    Setup("polars-stream", "polars", {"engine": "streaming"}),
    GRIDFRAME,
)


def peers_of(comparison: Comparison) -> list[str]:
    return [name for name in comparison.outcomes if name != GRIDFRAME.name]


def ratios(comparison: Comparison) -> dict[str, float]:
    """For each query, the fastest peer's time over gridframe's. Empty unless both sides ran."""
    peers = peers_of(comparison)
    if not peers or GRIDFRAME.name not in comparison.outcomes:
        return {}
    return {
        query.name: min(comparison.best(peer, query) for peer in peers)
        / comparison.best(GRIDFRAME.name, query)
        for query in comparison.workload.queries
    }


def summary(title: str, by_query: Mapping[str, float]) -> str:
    worst = min(by_query, key=by_query.__getitem__)
    mean = geometric_mean(by_query.values())
    return f"{title}: geometric mean {mean:.2f}x, worst {by_query[worst]:.2f}x ({worst})"


def print_comparison(comparison: Comparison) -> None:
    by_query = ratios(comparison)
    print_times(comparison, {"ratio": [f"{ratio:.2f}x" for ratio in by_query.values()]} if by_query else {})
    if by_query:
        leanest = min(comparison.outcomes[peer].peak_bytes for peer in peers_of(comparison))
        share = comparison.outcomes[GRIDFRAME.name].peak_bytes / leanest
        print(summary(comparison.workload.title, by_query))
        print(f"peak memory: {share:.2f} of the leanest peer's: {verdict(share <= 1)}")


def print_suite(suite: str, comparisons: Sequence[Comparison]) -> None:
    by_query = {
        f"{name} in {comparison.workload.title}": ratio
        for comparison in comparisons
        for name, ratio in ratios(comparison).items()
    }
    if by_query and len(comparisons) > 1:
        print("\n" + summary(f"{suite}, all parts run", by_query))

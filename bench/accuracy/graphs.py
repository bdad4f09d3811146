"""The section on graphs: how near each search comes to the network that the rows were drawn from."""

import json
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

import pandas as pd
import pyagrum as gum
from common import ROOT, header, output, row

from accuracy.tables import Run

NETWORKS = sorted((ROOT / "fixtures/networks").glob("*.bif"))
SIZES = (100, 250, 5000)
SAMPLES = 2


def use_hill_climbing(learner: Any) -> None:
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()


PEERS: dict[str, Callable[[Any], None]] = {
    "pyAgrum's hill climbing": use_hill_climbing,
    "pyAgrum's MIIC": lambda learner: learner.useMIIC(),
}


def peer_graph(table: Any, choose_search: Callable[[Any], None], path: Path) -> Path:
    """Writes the peer's graph as JSON. Constant columns are left out, as a build leaves them out."""
    learner = gum.BNLearner("s" + table.loc[:, table.nunique() > 1].astype(str))
    choose_search(learner)
    edges = [{"parent": learner.nameFromId(a), "child": learner.nameFromId(b)} for a, b in learner.learnDAG().arcs()]
    path.write_text(json.dumps({"variables": list(table.columns), "edges": edges}))
    return path


def distances(run: Run, network: Path, rows: int, seed: int) -> list[int]:
    """On one sample, the structural Hamming distance of our graph and each peer's, and then the true number of edges."""
    source = run.scratch / f"{network.stem}.true.bn"
    sample = run.scratch / "sample.parquet"
    model = run.scratch / f"{network.stem}.{rows}.{seed}.bn"
    if not source.exists():
        output(run.pipeline, "import", "--quiet", network, "--out", source)
    output(run.pipeline, "sample", "--quiet", source, "--rows", rows, "--seed", seed, "--out", sample)
    output(run.pipeline, "build", "--quiet", "--table", sample, "--out", model, "--profile", "structure", *run.build_flags)
    table = pd.read_parquet(sample)
    graphs = [model, *(peer_graph(table, search, run.scratch / f"peer{i}.json") for i, search in enumerate(PEERS.values()))]
    comparisons = [json.loads(output(run.pipeline, "compare", graph, network, "--json")) for graph in graphs]
    return [*(comparison["shd"] for comparison in comparisons), comparisons[0]["edges_b"]]


def report(run: Run) -> None:
    gum.setNumberOfThreads(1)
    seeds = range(run.seed * SAMPLES, (run.seed + 1) * SAMPLES)
    header("Rows", "`--profile structure`", *PEERS, "No edges")
    for rows in SIZES:
        trials = [distances(run, network, rows, seed) for network in NETWORKS for seed in seeds]
        row([f"{rows:,}", *(f"{mean(method):.1f}" for method in zip(*trials, strict=True))])

"""Run this project beside pyAgrum, pgmpy, bnlearn and DuckDB, and print the table in docs/benchmarks.md.

Usage: peers.py RSCRIPT [BINNED.parquet]
The peers are timed inside their processes, after their imports. BINNED replaces the five-bin flights.
"""

import json
import logging
import sys
import tempfile
from functools import partial
from importlib.metadata import files, version
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import duckdb
import pandas as pd
import pyagrum as gum
from common import FLIGHTS, PIPELINE, ROOT, duration, header, output, row, timed, timed_in_turn
from pgmpy.estimators import HillClimbSearch
from pgmpy.models import DiscreteBayesianNetwork

OURS = ROOT / "bin/bench-ours"
# A shared machine's speed drifts, so the programs take turns, and each time is the median of the rounds.
ROUNDS = 5


class Trial(NamedTuple):
    """A peer's seconds for the search alone and from file to model, and the search's edges."""

    search: float
    whole: float
    edges: list[tuple[str, str]]


def five_bins(path: Path) -> Any:
    table = pd.read_parquet(path)
    for name in table.select_dtypes("number"):
        table[name] = pd.qcut(table[name], 5, labels=False, duplicates="drop").fillna(-1).astype(int)
    return table


def agrum_learner(table: Any) -> Any:
    learner = gum.BNLearner(table)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    return learner


def time_pyagrum(binned: Path, raw: Path) -> Trial:
    table = pd.read_parquet(binned)
    learner, graphs = agrum_learner(table.apply(lambda column: "s" + column.factorize()[0].astype(str).astype(object))), []
    search = timed(lambda: graphs.append(learner.learnDAG()))

    def whole() -> None:
        learner = agrum_learner(five_bins(raw))
        graph = learner.learnDAG()
        learner.useSmoothingPrior(1)
        learner.learnParameters(graph)

    return Trial(search, timed(whole), [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in graphs[0].arcs()])


def time_pgmpy(binned: Path, raw: Path) -> Trial:
    def climb(table: Any) -> Any:
        return HillClimbSearch(table).estimate(scoring_method="bic-d", show_progress=False)

    def whole() -> None:
        table = five_bins(raw).astype("category")
        graph = climb(table)
        network = DiscreteBayesianNetwork(graph.edges())
        network.add_nodes_from(graph.nodes())
        network.fit(table)

    table, graphs = pd.read_parquet(binned).astype("category"), []
    search = timed(lambda: graphs.append(climb(table)))
    return Trial(search, timed(whole), list(graphs[0].edges()))


def time_bnlearn(binned: Path, raw: Path) -> Trial:
    search, whole, *arcs = output(sys.argv[1], ROOT / "bench/bnlearn.R", binned, raw).splitlines()
    return Trial(float(search), float(whole), [(arc.split()[0], arc.split()[1]) for arc in arcs])


def against(work: str, ours: float, peers: dict[str, float]) -> None:
    ratio = min(peers.values()) / ours
    others = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
    row([work, duration(ours), others, f"{ratio:,.1f}×"])


def learning(scratch: Path, model: Path) -> None:
    raw, binned = scratch / "raw.parquet", scratch / "binned.parquet"
    duckdb.execute(f"COPY (SELECT * EXCLUDE (year, tailnum, time_hour) FROM '{FLIGHTS}') TO '{raw}'")
    if len(sys.argv) > 2:
        binned = Path(sys.argv[2])
    else:
        output(PIPELINE, "discretize", "-q", "--table", raw, "--profile", "lucario", "--out", binned)
    peers = {"pgmpy": [time_pgmpy(binned, raw)], "bnlearn": [], "pyAgrum": []}  # pgmpy is too slow to be the rival
    graphs = scratch / "graphs.json"
    build = partial(output, PIPELINE, "build", "-q", "--force", "--out", model, "--table")
    searches, lucario, default = [], [], []
    for _ in range(ROUNDS):
        peers["bnlearn"].append(time_bnlearn(binned, raw))
        peers["pyAgrum"].append(time_pyagrum(binned, raw))
        edges = {name: [{"parent": a, "child": b} for a, b in trials[0].edges] for name, trials in peers.items()}
        graphs.write_text(json.dumps(edges))
        searches.append(json.loads(output(OURS, "search", binned, graphs)))
        lucario.append(timed(lambda: build(raw, "--profile", "lucario")))
        default.append(timed(lambda: build(FLIGHTS)))

    climb, order = (median(search["seconds"][name] for search in searches) for name in ("hc", "order"))
    search = {name: median(trial.search for trial in trials) for name, trials in peers.items()}
    against("Hill climbing, 16 columns of five bins", climb, search)
    bic = searches[0]["bic"]
    row(
        [
            "BIC of the default search's graph",
            f"{bic['order']:,.0f} in {duration(order)} (hill climbing: {bic['hc']:,.0f})",
            ", ".join(f"{name} {bic[name]:,.0f}" for name in peers),
            "",
        ]
    )
    whole = {name: median(trial.whole for trial in trials) for name, trials in peers.items()}
    against("File to model, `--profile lucario`, 16 columns", median(lucario), whole)
    against("File to model, default, the whole table", median(default), whole)


def agrum_answers(network: Any, questions: list[dict[str, Any]]) -> tuple[float, list[float]]:
    """The median time of an answer, with one engine kept for them all, and the answers."""
    engine, times, answers = gum.LazyPropagation(network), [], []

    def answer(names: list[str], states: list[int]) -> None:
        engine.setEvidence(dict(zip(names[1:], states[1:], strict=True)))
        engine.setTargets({names[0]})
        answers.append(engine.posterior(names[0])[states[0]])

    for q in questions:
        times.append(timed(partial(answer, q["names"], q["states"])))
    return median(times), answers


def answering(model: Path, network: Any) -> None:
    rounds = []
    for _ in range(ROUNDS):
        ours = json.loads(output(OURS, "questions", model, FLIGHTS))
        seconds, answers = agrum_answers(network, ours["questions"])
        if max(abs(q["network"] - p) for q, p in zip(ours["questions"], answers, strict=True)) > 1e-5:
            sys.exit("pyAgrum's answers differ from ours")
        rounds.append(ours["seconds"] | {"pyAgrum": seconds})
    usual = {name: median(times[name] for times in rounds) for name in rounds[0]}
    against("The network's answer, three conditions", usual["network"], {"pyAgrum": usual["pyAgrum"]})
    against("The full answer, with its counts", usual["answer"], {"DuckDB in memory": usual["duckdb"]})
    for target, seconds in json.loads(output(OURS, "groups", model, FLIGHTS)).items():
        against(f"`{target}` by the 105 destinations", seconds["ours"], {"DuckDB GROUP BY in memory": seconds["duckdb"]})
    # The package's entry point is a Python script, which would add its own start-up.
    cli = max((Path(str(f.locate())) for f in files("duckdb-cli") or []), key=lambda path: path.stat().st_size)
    count = f"SELECT count(*), count(*) FILTER (arr_delay > 60) FROM '{FLIGHTS}' WHERE dep_delay > 120"
    query = partial(output, PIPELINE, "query", model, "arr_delay > 60", "--given", "dep_delay > 120")
    one_off, theirs = timed_in_turn([query, partial(output, cli, "-c", count)], 41)
    difference = f"{(one_off - theirs) * 1000:+.0f} ms"
    row(["One `pipeline query`, start to exit", duration(one_off), f"DuckDB CLI {duration(theirs)}", difference])


def scoring(model: Path, network: Any) -> None:
    db = duckdb.connect(config={"allow_unsigned_extensions": "true", "autoinstall_known_extensions": "false"})
    db.execute(f"LOAD '{ROOT}/bin/bn.duckdb_extension'; CREATE TABLE f AS FROM '{FLIGHTS}'")

    def query(text: str) -> float:
        db.execute(text).fetchall()  # opens the model
        return timed(lambda: db.execute(text).fetchall(), 9)

    five = "carrier, origin, dest, month, hour"
    fields = ", ".join(f"{name}: {name}" for name in five.split(", "))
    ours = query(f"SELECT sum(bn_score('{model}', 'arr_delay > 15', {{{fields}}})) FROM f")
    groups = f"SELECT {five}, count(*) FILTER (arr_delay > 15) / count(*) AS p FROM f GROUP BY ALL"
    theirs = query(f"SELECT sum(p) FROM f JOIN ({groups}) USING ({five})")
    against("`bn_score` of all flights, from five columns", ours, {"DuckDB GROUP BY and join": theirs})

    rows = db.execute("SELECT count(*) FROM f").fetchall()[0][0]
    ours = query(f"SELECT sum(bn_score('{model}', 'arr_delay > 15', f)) FROM f") / rows
    names = ["arr_delay", *(name for name in network.names() if name != "arr_delay")]
    generator = gum.BNDatabaseGenerator(network)
    generator.drawSamples(300)
    order = generator.varOrderNames()
    questions = [{"names": names, "states": [generator.samplesAt(i, order.index(name)) for name in names]} for i in range(300)]
    against("`bn_score` of one row, from every other column", ours, {"pyAgrum": agrum_answers(network, questions)[0]})


def main() -> None:
    logging.disable(logging.WARNING)
    bnlearn = output(sys.argv[1], "-e", 'cat(format(packageVersion("bnlearn")))')
    print(", ".join(f"{name} {version(name)}" for name in ("pyAgrum", "pgmpy", "duckdb")) + f", bnlearn {bnlearn}")
    header("Work", "tablebayes", "Peers", "Against the fastest")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model = scratch / "airlines.bn"
        learning(scratch, model)
        output(PIPELINE, "export", model, "--out", scratch / "airlines.bif")
        network = gum.loadBN(str(scratch / "airlines.bif"))
        answering(model, network)
        scoring(model, network)


if __name__ == "__main__":
    main()

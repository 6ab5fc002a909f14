"""Paths through state machines, against a plain search of states and tuples."""

import json
from itertools import combinations, product
from random import Random

import networkx as nx
import pytest

import exactca
from exactca import InputError, TooLarge


def machine(*transitions, **about):
    graph = nx.MultiDiGraph(**about)
    for tail, event, head in transitions:
        graph.add_edge(tail, head, label=event)
    return graph


def is_feasible(graph, events):
    reached = {0} | nx.descendants(graph, 0)
    for event in events:
        heads = {head for tail, head, e in graph.edges(reached, data="label") if e == event}
        reached = heads.union(*(nx.descendants(graph, head) for head in heads))
    return bool(reached)


@pytest.mark.parametrize("seed", range(40))
def test_paths_hold_exactly_the_feasible_tuples(seed):
    rng = Random(seed)
    states, strength = rng.randint(2, 8), rng.randint(1, 4)
    pairs = [(0, 1)] + [rng.choices(range(states), k=2) for _ in range(rng.randint(1, 12))]
    pairs = [sorted(pair) if rng.random() < 0.8 else pair for pair in pairs]
    transitions = {(tail, rng.choice("abcd"), head): None for tail, head in pairs}
    graph = machine(*transitions, start=0)
    result = exactca.sequence_generate(machine=graph, strength=strength, seed=seed)
    for events, visited in zip(result.rows, result.states, strict=True):
        assert visited[0] == 0
        assert set(zip(visited[:-1], events, visited[1:], strict=True)) <= set(transitions)
    held = {each for row in result.rows for each in combinations(row, strength)}
    feasible = {each for each in product("abcd", repeat=strength) if is_feasible(graph, each)}
    assert held == feasible and result.feasible == len(feasible)


def test_paths_are_few_and_short():
    ring = machine((0, "a", 1), (1, "b", 2), (2, "c", 0))
    assert exactca.sequence_generate(machine=ring).rows == [list("abcabc")]
    forks = machine(*((n, f"{side}{n}", n + 1) for n in range(3) for side in "lr"))
    assert exactca.sequence_generate(machine=forks).upper == 4  # CAN(2,3,2)


def test_every_format_gives_the_same_paths(tmp_path):
    graph = machine(
        ("b", "y", "a"), ("a", "x", "b"), ("a", "z", "b"), ("lost", "w", "a"), start="a"
    )
    nx.write_graphml(graph, tmp_path / "m.graphml")
    nx.write_gml(graph, tmp_path / "m.gml")
    (tmp_path / "m.json").write_text(json.dumps(nx.node_link_data(graph, edges="links")))
    (tmp_path / "m.csv").write_text("From;To;Event\nb;a;y\na;b;x\na;b;z\nlost;a;w\n")
    expected = exactca.sequence_generate(machine=graph)
    assert expected.remarks == ("the start does not reach 1 state(s): lost",)
    for path in tmp_path.iterdir():
        start = "a" if path.suffix == ".csv" else None
        assert exactca.sequence_generate(machine=path, start_state=start).rows == expected.rows


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("m.graphml", "<graphml", "cannot read"),
        ("m.gml", "graph [ node [", "cannot read"),
        ("m.gml", "graph [ ]", "undirected"),
        ("m.json", "[1]", "cannot read"),
        ("m.json", '{"nodes": [], "edges": []}', "no states"),
        ("m.json", '{"nodes": [], "edges": [{"source": 1, "target": 2}]}', "an event or a label"),
        ("m.csv", "a,x,b\n", "from, event and to"),
        ("m.csv", "from,event,to\na,x,b\nb,,a\n", "line 3"),
        ("m.dot", "digraph {}", "cannot tell the format"),
    ],
)
def test_bad_files_are_refused(name, text, words, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=words):
        exactca.sequence_generate(machine=tmp_path / name)


def test_a_likely_slip_is_pointed_out():
    graph = machine(("a", "x", "B"), ("a", "y", "b"), ("b", "x", "a"), start="a")
    assert "'B' and 'b' look alike" in exactca.sequence_generate(machine=graph).remarks[0]


def test_bad_requests_are_refused():
    graph = machine(*((0, event, 1) for event in range(50)))
    with pytest.raises(InputError, match="no state 7"):
        exactca.sequence_generate(machine=graph, start_state=7)
    with pytest.raises(InputError, match="no transition leaves"):
        exactca.sequence_generate(machine=graph, start_state=1)
    with pytest.raises(TooLarge):
        exactca.sequence_generate(machine=graph, strength=5)

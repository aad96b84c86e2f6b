"""No-op durable steps in DBOS and LangGraph: steps.py STEPS FOLDER [POSTGRES_URL]

It runs in the peers' own environment. For each line of input, which names a peer, it runs one
workflow and prints the seconds that a step took.
"""

import sqlite3
import sys
import time
import uuid
from contextlib import closing
from typing import TypedDict

import psycopg
from dbos import DBOS
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph

STEPS, FOLDER, URL = int(sys.argv[1]), sys.argv[2], "".join(sys.argv[3:])
began = []


def in_wal(name):
    connection = sqlite3.connect(f"{FOLDER}/{name}", check_same_thread=False)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    return connection


def dbos():
    with closing(in_wal("dbos.sqlite3")):
        url = URL.replace("postgres:", "postgresql:") or f"sqlite:///{FOLDER}/dbos.sqlite3"
    DBOS(config={"name": "steps", "system_database_url": url, "log_level": "ERROR"})

    @DBOS.step()
    def step():
        began.append(time.perf_counter())

    @DBOS.workflow()
    def workflow():
        for _ in range(STEPS + 1):
            step()

    DBOS.launch()
    return workflow


def langgraph():
    class State(TypedDict):
        number: int

    def step(state):
        began.append(time.perf_counter())
        return {"number": state["number"] + 1}

    if URL:
        saver = PostgresSaver(psycopg.connect(URL, autocommit=True))
    else:
        saver = SqliteSaver(in_wal("langgraph.sqlite3"))
    saver.setup()
    # One node in a loop, which is faster for LangGraph than a chain of a hundred.
    graph = StateGraph(State).add_node("step", step).add_edge(START, "step")
    graph.add_conditional_edges("step", lambda s: "step" if s["number"] <= STEPS else "__end__")
    compiled = graph.compile(checkpointer=saver)
    return lambda: compiled.invoke(
        {"number": 0},
        {"configurable": {"thread_id": str(uuid.uuid4())}, "recursion_limit": 2 * STEPS},
        durability="sync",
    )


if __name__ == "__main__":
    peers = {"DBOS": dbos(), "LangGraph": langgraph()}
    for line in sys.stdin:
        began.clear()
        peers[line.strip()]()
        assert len(began) == STEPS + 1
        sys.stdout.write(f"{(began[-1] - began[0]) / STEPS}\n")
        sys.stdout.flush()
    DBOS.destroy()

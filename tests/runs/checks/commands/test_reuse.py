"""Setup is paid once for each set of dependencies."""

import os
import time

import pytest

from runs.workspace.environments import store
from runs.workspace.environments.store import clear_old_environments
from tests.runs.checks.commands.flows import FAN
from tests.support.model_server import call
from tests.support.runs import configure, review, setups, work, write

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def job(start, model):
    def job(*replies):
        model.script(*replies or [write("a.txt", "a")])
        return work(start())

    return job


def test_later_runs_and_children_pay_nothing(start, job, checkout, owner, each_sandbox):
    checkout.commit({"requirements.txt": "one", ".agentweaver/workflows/sample.yaml": FAN})
    configure(checkout, setup=["cp requirements.txt installed"], checks=["grep one installed"])

    first = review(owner, job())
    second = work(start("sample"))

    assert (first.status, setups(first)) == ("merged", 1)
    assert (second.status, second.children.count(), setups(second)) == ("completed", 2, 0)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"tools/inner.sh": "true # Changed."}, 1),
        ({"patches/2.patch": "new"}, 1),
        ({"web/package.json": "{}"}, 1),
        ({"tools/other.sh": "true # Changed.", "new.py": ""}, 0),
        ({"README.md": "Read by setup, for a package's description."}, 0),
    ],
)
def test_a_commit_costs_a_new_setup_only_if_setup_reads_it(job, checkout, change, expected):
    script = "sh tools/inner.sh; cat README.md patches/*"
    checkout.commit({"setup.sh": script, "patches/1.patch": ""})
    checkout.commit({"tools/inner.sh": "true", "tools/other.sh": "true"})
    configure(checkout, setup=["sh setup.sh"])
    job()
    checkout.commit(change)

    assert setups(job()) == expected


@pytest.mark.usefixtures("with_and_without_inotify")
def test_asking_git_for_a_version_does_not_count_as_reading_every_file(job, checkout):
    checkout.commit({"code.py": "old"})
    configure(checkout, setup=["git describe --always --dirty > version"], checks=["cat version"])

    run = job(write("code.py", "new"))

    assert (run.status, setups(run)) == ("awaiting_review", 1)


def test_a_changed_command_or_copied_file_is_seen(job, checkout):
    checkout.write({".env": "A=1"})
    configure(checkout, setup=["true"], copy=[".env"], checks=["cat .env"])
    job()
    checkout.write({".env": "A=22"})
    configure(checkout, setup=["true"], copy=[".env"], checks=["grep A=22 .env"])
    assert job().proofs.get(kind="checks").result == "passed"

    configure(checkout, setup=["touch new"], copy=[".env"], checks=["cat new"])
    assert job().proofs.get(kind="checks").result == "passed"


def test_where_reads_cannot_be_seen_each_base_commit_is_set_up(job, checkout, monkeypatch):
    def refuse(*arguments):
        raise OSError("No inotify watches are left.")

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    checkout.commit({"setup.sh": "sh inner.sh", "inner.sh": "true"})
    configure(checkout, setup=["sh setup.sh"])

    assert [setups(job()), setups(job())] == [1, 0]
    checkout.commit({"inner.sh": "true # Changed."})
    assert setups(job()) == 1


def test_a_virtualenv_s_copy_runs_the_code_beside_it(job, model, checkout, each_sandbox):
    checkout.commit({"src/answer.py": "VALUE = 'old'"})
    setup = """
        python3 -m venv --without-pip .venv
        cd .venv/lib/python*/site-packages
        echo "import sys; sys.path.append('$OLDPWD/src')" > finder.py
        echo "import finder" > editable.pth
        python3 -m compileall -q .
        cd "$OLDPWD"
        printf '#!%s/.venv/bin/python\\nimport answer; print(answer.VALUE)' "$PWD" > .venv/bin/real
        chmod +x .venv/bin/real
        ln -s "$PWD/.venv/bin/real" .venv/bin/answer
    """
    configure(checkout, setup=[setup], checks=["answer | grep new"])

    run = job(write("src/answer.py", "VALUE = 'new'"), call("run_command", command="answer"))

    assert model.requests[2].last == "new\n[exit code 0]"
    assert (run.proofs.get(kind="checks").result, setups(run)) == ("passed", 1)


def test_make_does_not_take_a_copy_for_out_of_date(job, checkout):
    makefile = ".installed: needs.txt\n\tcat needs.txt > .installed\nout: in.txt\n\ttouch out\n"
    checkout.commit({"Makefile": makefile, "needs.txt": "x", "in.txt": "old"})
    configure(
        checkout, setup=["make .installed out"], checks=["make -q .installed", "! make -q out"]
    )

    assert job(write("in.txt", "new")).proofs.get(kind="checks").result == "passed"


def test_what_setup_keeps_in_a_tool_s_own_cache_serves_the_checks(job, checkout):
    setup = 'install -D README.md "$CARGO_HOME/registry/crate"'
    configure(checkout, setup=[setup], checks=['cat "$CARGO_HOME/registry/crate"'])

    assert [job().proofs.get(kind="checks").result for _ in range(2)] == ["passed", "passed"]


def test_an_old_environment_is_built_again_and_cleared_away(job, checkout, project, monkeypatch):
    configure(checkout, setup=["touch built"])
    job()
    [folder] = (project.data_directory / "environments").glob("*-*")
    monkeypatch.setattr(store, "LIFETIME_SECONDS", 0)
    assert store.Store(project, ("touch built",), ()).find(checkout.head, checkout.head) is None
    monkeypatch.setattr(store, "LIFETIME_SECONDS", 60)

    clear_old_environments(project)
    assert folder.exists()
    os.utime(folder, (0, time.time() - 61))
    clear_old_environments(project)
    assert not folder.exists()

"""A program that was written against a release keeps working."""

import copy

import pytest

from projects.web.openapi.views import document
from tests.releases.openapi_changes import breaking_changes
from tests.releases.snapshots import RELEASES, public_names, saved_openapi

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
RUNS = "/api/projects/{project_id}/runs"


@each_release
def test_the_rest_api_has_no_breaking_change(release):
    assert list(breaking_changes(saved_openapi(release), document())) == []


def names_of_operations(openapi):
    return {
        (method, path, operation["operationId"], *operation["tags"])
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    }


@each_release
def test_a_generated_client_keeps_its_tags_operation_ids_and_type_names(release):
    old, new = saved_openapi(release), document()

    assert names_of_operations(old) - names_of_operations(new) == set()
    assert old["components"]["schemas"].keys() - new["components"]["schemas"].keys() == set()


@each_release
def test_no_flag_setting_or_word_of_the_language_is_gone(release):
    assert set((release / "names.txt").read_text().splitlines()) - public_names() == set()


def changes_after(edit):
    """``edit`` gets the operation that starts a run, its request and its answer."""
    old = saved_openapi(RELEASES[0])
    old["paths"] = {RUNS: {"post": old["paths"][RUNS]["post"]}}
    new = copy.deepcopy(old)
    shapes = new["components"]["schemas"]
    edit(new["paths"][RUNS], shapes["StartRequest"], shapes["StartedRun"])
    return list(breaking_changes(old, new))


NEW_PARAMETER = {"in": "query", "name": "size", "schema": {"type": "integer"}}


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda path, ask, answer: path.clear(), f"POST {RUNS} is gone"),
        (lambda path, ask, answer: path["post"]["responses"].pop("201"), "201 is gone"),
        (lambda path, ask, answer: path["post"]["security"].pop(0), "other credentials"),
        (
            lambda path, ask, answer: path["post"]["parameters"].append(
                NEW_PARAMETER | {"required": True}
            ),
            "query:size is now required",
        ),
        (lambda path, ask, answer: ask["properties"].pop("model"), "model is gone"),
        (lambda path, ask, answer: ask["required"].append("model"), "model is now required"),
        (lambda path, ask, answer: ask["properties"]["task"].update(type="array"), "another type"),
        (lambda path, ask, answer: ask["properties"]["task"].update(maxLength=9), "tighter"),
        (lambda path, ask, answer: ask["properties"]["task"].update(enum=["a"]), "only some"),
        (lambda path, ask, answer: ask.update(additionalProperties=False), "unknown keys"),
        (lambda path, ask, answer: answer["properties"].pop("run_id"), "run_id is gone"),
        (lambda path, ask, answer: answer["required"].remove("run_id"), "may now be missing"),
        (
            lambda path, ask, answer: answer["properties"]["run_id"].update(
                type=["string", "null"]
            ),
            "run_id has another type",
        ),
        (lambda path, ask, answer: answer["properties"]["status"]["enum"].pop(), "lost the values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_breaking_change_is_named(edit, complaint):
    [found] = changes_after(edit)
    assert complaint in found


def test_additions_break_nothing():
    def add(path, ask, answer):
        path["put"] = path["post"]
        path["post"]["parameters"].append(NEW_PARAMETER)
        ask["properties"]["colour"] = answer["properties"]["colour"] = {"type": "string"}
        ask["properties"]["task"]["type"] = ["string", "null"]
        ask["required"].remove("task")
        answer["required"].append("colour")
        answer["properties"]["status"]["enum"].append("dreaming")

    assert changes_after(add) == []

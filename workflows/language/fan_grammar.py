"""The fields of a fan: its start, its branches and its join."""

from workflows.language.fields import Field, Kind, by_name

MAX_ITEMS = 100
DEFAULT_MAX_ITEMS = 20
DEFAULT_MAX_PARALLEL = 4

FAN_FIELDS = by_name(
    Field("independent", Kind.BOOLEAN, "In a fan: this branch needs nothing from the others."),
    Field(
        "declared_output_paths",
        Kind.PATHS,
        "In a fan: the files that it writes; they take references.",
        limit=64,
    ),
    Field("overwrite", Kind.BOOLEAN, "In a fan: its declared files may replace existing ones."),
    Field(
        "for_each",
        Kind.NAMES,
        "A list, or a reference to one. The one branch runs for each {{ item }}.",
        limit=MAX_ITEMS,
    ),
    Field(
        "max_items",
        Kind.INTEGER,
        f"With more items than this, the run fails and none starts. Default: {DEFAULT_MAX_ITEMS}.",
        bounds=(1, MAX_ITEMS),
    ),
    Field(
        "max_parallel",
        Kind.INTEGER,
        f"How many branches run at once. Default: all, or {DEFAULT_MAX_PARALLEL} with for_each.",
        bounds=(1, MAX_ITEMS),
    ),
    Field(
        "min_successes",
        Kind.INTEGER,
        "Go on with the first branches to succeed, and stop the rest. Default: all must.",
        bounds=(1, MAX_ITEMS),
    ),
)

"""The rows of the run list: first the runs that wait on a person, then the rest, newest first."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator

from projects.models import Project
from runs.models import PendingRequest, Run
from runs.models.listing import for_listing
from runs.web.filters import Filters
from runs.web.pages.states import State
from runs.web.waits import needing_a_person, requests_by_run, shown_state


@dataclass(frozen=True)
class Row:
    run: Run
    requests: list[PendingRequest]
    needs_person: bool

    @property
    def state(self) -> State:
        return shown_state(self.run, self.requests)

    @property
    def delay(self) -> str:
        """Why the run stands still, when that is nobody's to answer."""
        is_held = self.run.status_reason not in ("", PendingRequest.Kind.CHILD_WORK)
        return self.run.status_message if is_held and not self.run.ended_at else ""


class RunPaginator(Paginator[Row]):
    """One query in this order would have to sort all of the project's runs."""

    def __init__(self, project: Project, filters: Filters, per_page: int) -> None:
        roots = project.runs.roots()
        self._runs = filters.narrow(roots)
        super().__init__(self._runs, per_page)  # type: ignore[arg-type]
        waiting = self._runs.unfinished().filter(needing_a_person(roots)).order_by()
        # Sorted here: for the sake of the order, SQLite would walk through all the ended runs too.
        newest_first = sorted(waiting.values_list("created_at", "pk"), reverse=True)
        self._waiting = [pk for _, pk in newest_first]

    @property
    def others(self) -> int:
        """How many do not wait on a person."""
        return self.count - len(self._waiting)

    def page(self, number: int | str) -> Page[Row]:
        number, size = self.validate_number(number), self.per_page
        start = (number - 1) * size
        others = self._runs.exclude(pk__in=self._waiting).values_list("pk", flat=True)
        passed = max(start - len(self._waiting), 0)
        # Asked for no more than there are, a search stops at the last one.
        last = max(min(passed + size, self.others), passed)
        shown = [*self._waiting[start:], *others[passed:last]][:size]
        runs = for_listing(Run.objects.filter(pk__in=shown))
        requests = requests_by_run(runs)
        rows = [Row(run, requests[run.pk], run.pk in self._waiting) for run in runs]
        return Page(sorted(rows, key=lambda row: shown.index(row.run.pk)), number, self)

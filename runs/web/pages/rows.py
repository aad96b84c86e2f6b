"""The rows of the run list: first the runs that wait on a person, then the rest, newest first."""

from django.core.paginator import Page, Paginator
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.db.models.functions import Coalesce

from projects.models import Project
from runs.models import PendingRequest, Run
from runs.models.listing import for_listing


class RunPaginator(Paginator[Run]):
    """One query in this order would have to sort all of the project's runs."""

    def __init__(self, project: Project, per_page: int) -> None:
        self._roots = project.runs.roots()
        super().__init__(self._roots, per_page)
        asking = _asking(project.runs.unfinished())
        asking = asking.order_by(Coalesce("parent__created_at", "created_at").desc())
        self._waiting = [*dict.fromkeys(asking.values_list(Coalesce("parent", "pk"), flat=True))]

    def page(self, number: int | str) -> Page[Run]:
        number, size = self.validate_number(number), self.per_page
        start, is_waiting = (number - 1) * size, Q(pk__in=self._waiting)
        others = self._roots.exclude(is_waiting).values_list("pk", flat=True)
        passed = max(start - len(self._waiting), 0)
        shown = [*self._waiting[start:], *others[passed : passed + size]][:size]
        runs = _described(Run.objects.filter(pk__in=shown).annotate(needs_person=is_waiting))
        return Page(sorted(runs, key=lambda run: shown.index(run.pk)), number, self)


def _open_requests() -> QuerySet[PendingRequest]:
    requests = PendingRequest.objects.filter(closed_at=None)
    return requests.exclude(kind=PendingRequest.Kind.CHILD_WORK)


def _asking(runs: QuerySet[Run]) -> QuerySet[Run]:
    """A wait with a wake time ends by itself."""
    return runs.filter(Exists(_open_requests().filter(run=OuterRef("pk"), wake_at=None)))


def _described(runs: QuerySet[Run]) -> QuerySet[Run]:
    with_request = Prefetch("requests", _open_requests(), to_attr="open_requests")
    asking = _asking(Run.objects.order_by("created_at")).prefetch_related(with_request)
    parts = Prefetch("children", asking, to_attr="asking_parts")
    return for_listing(runs).prefetch_related(with_request, parts)

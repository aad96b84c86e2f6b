"""What the command palette offers a person for the words that they have typed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from django.db.models import Case, Q, When
from django.urls import reverse
from django.utils.http import urlencode

from projects.base.text_search import containing, contains, words_in
from projects.models import Project
from projects.people.accounts.models import User
from runs.intake.board.models import Task
from runs.intake.search import pages
from runs.models import Run
from runs.web.filters import with_text
from runs.web.pages.states import State
from runs.web.waits import requests_by_run, shown_state
from workflows.library.entries import list_workflows

MAX_PER_GROUP = 6
MAX_PROJECTS_FOR_PAGES = 3
# Workflows are files, which are read for each search.
MAX_PROJECTS_FOR_WORKFLOWS = 20


@dataclass(frozen=True)
class Result:
    label: str
    url: str
    icon: str
    detail: str = ""
    state: State | None = None


class Search:
    """The project that the person is in comes first, and then those that the words name."""

    def __init__(self, user: User, query: str, project_id: str) -> None:
        self.user, self.query = user, query
        self.accessible = Project.objects.accessible_to(user)
        everyone = self.accessible.order_by("name")
        self.current = next((each for each in everyone if str(each.pk) == project_id), None)
        self.projects = sorted(
            everyone, key=lambda each: (each != self.current, not self._mentions(each.name))
        )
        self.names = {each.pk: each.name for each in everyone}
        near = [
            each
            for each in self.projects
            if self.current in (each, None) or self._mentions(each.name)
        ]
        self.roles = {
            each: each.role_of(user) or 0 for each in near[: MAX_PROJECTS_FOR_PAGES if query else 1]
        }

    def groups(self) -> dict[str, list[Result]]:
        site_pages = (
            *pages.SITE_PAGES,
            *(pages.SITE_ADMIN_PAGES if self.user.is_superuser else ()),
        )
        found = {
            "Projects": self._projects(),
            "Pages": self._pages(pages.PROJECT_PAGES, site_pages),
            "Actions": self._pages(pages.PROJECT_ACTIONS, pages.SITE_ACTIONS),
            "Tasks": self._tasks(),
            "Runs": self._runs(),
            "Workflows": self._workflows(),
        }
        names = list(found) if self.query else ["Actions", "Runs", "Pages", "Projects"]
        groups = {name: list(islice(found[name], MAX_PER_GROUP)) for name in names}
        if self.query and self.current and len(groups["Runs"]) == MAX_PER_GROUP:
            url = f"{self.current.get_absolute_url()}?{urlencode({'q': self.query})}"
            groups["Runs"].append(Result("All runs that match", url, "search", self.current.name))
        return {name: results for name, results in groups.items() if results}

    def _mentions(self, *texts: str) -> bool:
        return any(contains(word, *texts) for word in words_in(self.query))

    def _matches(self, project_name: str, *texts: str) -> bool:
        """A project's name narrows the search, but does not by itself find all that it has."""
        is_named = not self.query or self._mentions(*texts)
        return is_named and contains(self.query, project_name, *texts)

    def _projects(self) -> Iterator[Result]:
        for project in self.projects:
            if contains(self.query, project.name):
                yield Result(project.name, project.get_absolute_url(), "folder-git-2")

    def _pages(
        self, of_projects: Iterable[pages.Page], of_site: Iterable[pages.Page]
    ) -> list[Result]:
        offered: list[tuple[pages.Page, Project | None]] = [
            (page, project)
            for project, role in self.roles.items()
            for page in of_projects
            if role >= page.role and not (project.is_demo and page in pages.PROJECT_ACTIONS)
        ]
        results = []
        for page, project in chain(offered, ((page, None) for page in of_site)):
            name, arguments = (project.name, [project.pk]) if project else ("", [])
            if self._matches(name, page.label, page.also):
                url = reverse(page.url_name, args=arguments) + page.fragment
                results.append(Result(page.label, url, page.icon, name))
        start = self.query.casefold()
        return sorted(results, key=lambda each: not each.label.casefold().startswith(start))

    def _runs(self) -> Iterator[Result]:
        matching = Run.objects.roots().filter(with_text(self.query)).values_list("pk", flat=True)
        ids = list(matching.filter(project=self.current)[:MAX_PER_GROUP]) if self.current else []
        if room := MAX_PER_GROUP - len(ids):
            others = (
                self.accessible.exclude(pk=self.current.pk) if self.current else self.accessible
            )
            ids += matching.filter(project__in=others)[:room]
        runs = Run.objects.defer("pinned_yaml", "summary").in_bulk(ids)
        requests = requests_by_run(runs.values())
        for run in (runs[pk] for pk in ids if pk in runs):
            state = shown_state(run, requests[run.pk])
            is_here = self.current and run.project_id == self.current.pk
            project = "" if is_here else self.names.get(run.project_id, "")
            yield Result(run.title, run.get_absolute_url(), "play", project, state)

    def _tasks(self) -> Iterator[Result]:
        """One that has started is found as a run, except by its external id."""
        unstarted = ~Q(state=Task.State.CLAIMED) & containing(self.query, *Task.SEARCHED)
        started = Q(run__isnull=False) & containing(self.query, "external_id")
        tasks = Task.objects.filter(unstarted | started, project__in=self.accessible)
        is_elsewhere = Case(When(project=self.current, then=0), default=1)
        for task in tasks.order_by(is_elsewhere, "-updated_at")[:MAX_PER_GROUP]:
            if run := task.current_run():
                url, place = run.get_absolute_url(), task.external_id
            else:
                url = f"{reverse('board:board', args=[task.project_id])}#task-{task.pk}"
                place = "Archived" if task.archived_at else task.get_state_display()
            detail = f"{place} · {self.names.get(task.project_id, '')}"
            yield Result(task.title, url, "square-kanban", detail)

    def _workflows(self) -> Iterator[Result]:
        """Every project has the built-in ones, so they are offered for the nearest only."""
        for project in self.projects[:MAX_PROJECTS_FOR_WORKFLOWS]:
            for entry in list_workflows(project):
                if not entry.workflow or (entry.is_built_in and project not in self.roles):
                    continue
                if self._matches(project.name, entry.workflow.name, entry.id):
                    url = reverse("workflows:detail", args=[project.pk, entry.id])
                    yield Result(entry.workflow.name, url, "workflow", project.name)

"""What on a pull request calls for a follow-up."""

import re
from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone
from markdown_it import MarkdownIt

from projects.repository.forge.errors import ForgeError, Unavailable
from projects.repository.forge.interface import Check, Comment, Review
from projects.repository.forge.signing import is_signed, without_signature
from runs.engine.events import scrub
from runs.intake.forge.reading import Reading
from runs.landing.delivery.models import Feedback, TrackedPullRequest
from runs.wording import excerpt, fenced
from runs.workspace.sandbox.failures import failures_in

MAX_COMMENTS = 40
"""In one round. The rest wait for the next."""
MAX_LOGS = 4
COMMENT_CHARACTERS = 4000
LOG_CHARACTERS = 5000
EXCERPT_LINES = 4
WAIT_FOR_CHECKS = timedelta(minutes=15)
"""After a check has failed, for the others, so that one round can mend them all."""

_markdown = MarkdownIt("commonmark")
_LOG_NOISE = re.compile(
    r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*[A-Za-z]|\r", re.MULTILINE
)


def new_feedback(reading: Reading, tracked: TrackedPullRequest) -> list[Feedback]:
    """Not saved. A stranger's is recorded here, so that the forge is asked about them only once."""
    known = set(tracked.feedback.values_list("key", flat=True))
    found: list[Feedback] = []
    ignored = []
    for key, said in _requests(reading):
        if key not in known and len(found) < MAX_COMMENTS:
            if may_write := reading.may_write(said.author):
                found.append(_from_person(reading, key, said))
            elif may_write is False:
                ignored.append(Feedback(tracked=tracked, key=key, author=scrub(said.author)))
    Feedback.objects.bulk_create(ignored)
    commit = reading.pull.head_commit
    for check in _failures(reading):
        if (key := scrub(f"check:{commit}:{check.name}")[:200]) not in known:
            known.add(key)
            found.append(Feedback(key=key, kind=Feedback.Kind.CHECK, author=scrub(check.name)))
    key = scrub(f"conflict:{commit}:{reading.pull.base}")[:200]
    if key not in known and reading.conflicts:
        found.append(Feedback(key=key, kind=Feedback.Kind.CONFLICT))
    return found


def add_logs(reading: Reading, feedback: list[Feedback]) -> None:
    """Only once a round is sure to start, since logs are large."""
    checks = {scrub(check.name): check for check in _failures(reading)}
    failed = [each for each in feedback if each.kind == Feedback.Kind.CHECK]
    for number, each in enumerate(failed):
        check = checks[each.author]
        log = _log(reading, check) if number < MAX_LOGS else ""
        each.text = scrub(fenced(f"{excerpt(check.summary, COMMENT_CHARACTERS)}\n\n{log}".strip()))


def _log(reading: Reading, check: Check) -> str:
    try:
        log = _LOG_NOISE.sub("", reading.forge.log_of(check))
    except Unavailable:
        raise
    except ForgeError as error:
        return f"Its log could not be read. {error.message}"
    return _failing_part(scrub(log)) or "The forge has no log of it."


def _failing_part(log: str) -> str:
    """A job's log begins with its setup and ends with its clean-up, and neither gets any room."""
    if (last_error := log.rfind("\n##[error]")) >= 0:  # How GitHub ends a step that failed.
        log = log[: last_error + 1] + log[last_error + 1 :].partition("\n")[0]
    found = [log[start:end] for start, end in failures_in(log, LOG_CHARACTERS)]
    return "\n[…]\n".join(found) or log[-LOG_CHARACTERS // 2 :].strip()


def _requests(reading: Reading) -> Iterator[tuple[str, Comment | Review]]:
    """A review that asks for changes or is addressed to us counts with all of its comments."""
    connection = reading.forge.connection
    names = ["agentweaver", *[connection.login.removesuffix("[bot]")] * connection.uses_app]
    address = re.compile(
        rf"(?<![\w/.-])[@/]({'|'.join(map(re.escape, names))})(?![\w/-]|\.\w)", re.I
    )

    def is_addressed(said: Comment | Review) -> bool:
        return bool(address.search(said.text) and address.search(_own_words(said.text)))

    for review in reading.reviews:
        if review.state == "dismissed" or is_signed(review.text):
            continue
        is_wanted = review in reading.requests_for_changes or is_addressed(review)
        if is_wanted and review.text.strip():
            yield f"review:{review.id}", review
        for comment in review.comments:
            if not is_signed(comment.text) and (is_wanted or is_addressed(comment)):
                yield f"line:{comment.id}", comment
    for comment in reading.comments:
        if not is_signed(comment.text) and is_addressed(comment):
            yield f"comment:{comment.id}", comment


def _own_words(text: str) -> str:
    """Without quotations and code."""
    depth, words = 0, []
    for token in _markdown.parse(text):
        depth += token.nesting if token.tag == "blockquote" else 0
        if not depth:
            words += [each.content for each in token.children or () if each.type == "text"]
    return "\n".join(words)


def _from_person(reading: Reading, key: str, said: Comment | Review) -> Feedback:
    text = excerpt(said.text.replace("\r\n", "\n"), COMMENT_CHARACTERS)
    feedback = Feedback(key=key, author=scrub(said.author), text=scrub(text), url=said.url)
    if isinstance(said, Comment) and (place := said.place):
        feedback.commit = scrub(said.commit[:64])
        feedback.path, feedback.line, feedback.side = scrub(place.path), place.line, place.side
        lines = said.excerpt.splitlines()[1:][-EXCERPT_LINES:]
        feedback.excerpt = scrub("\n".join(line[:300] for line in lines))
        feedback.text = scrub(f"{_thread_before(reading, said)}\n\n{text}".strip())
    return feedback


def _thread_before(reading: Reading, comment: Comment) -> str:
    """As a quotation, and without what strangers said in it."""
    earlier = reading.line_comments[: reading.line_comments.index(comment)]
    said = "\n\n".join(
        f"{'Agentweaver' if is_signed(each.text) else each.author}: {without_signature(each.text)}"
        for each in earlier
        if each.thread == comment.thread and _is_trusted(reading, each)
    )
    return "\n".join(f"> {line}" for line in excerpt(said, COMMENT_CHARACTERS).splitlines())


def _is_trusted(reading: Reading, comment: Comment) -> bool:
    return bool(
        comment.author == reading.forge.connection.login or reading.may_write(comment.author)
    )


def _failures(reading: Reading) -> list[Check]:
    failed = [check for check in reading.checks if check.state == "failed"]
    is_running = any(check.state == "pending" for check in reading.checks)
    patience = timezone.now() - WAIT_FOR_CHECKS
    is_overdue = any(check.updated_at and check.updated_at < patience for check in failed)
    return failed if is_overdue or not is_running else []

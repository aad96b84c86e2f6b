from django.urls import include, path

from memory.agent_memory import api as memories_api
from memory.agent_memory import views as memories
from memory.context import api as context_api
from memory.context.views import core_context
from memory.decisions import api as decisions_api
from memory.decisions import views as decisions
from memory.messages import api as messages_api
from memory.messages.views import messages
from memory.mirror import api as mirror_api
from memory.mirror import views as mirror
from memory.scribe import api as scribe_api
from memory.scribe.views import history
from memory.sessions import api as sessions_api
from memory.sessions.views import session

page_patterns = [
    path("", decisions.decisions, name="decisions"),
    path("decisions/new/", decisions.new_decision, name="new_decision"),
    path("decisions/<int:pk>/", decisions.decision, name="decision"),
    path("decisions/<int:pk>/approve/", decisions.approve, name="approve_decision"),
    path("decisions/<int:pk>/restore/", decisions.restore, name="restore_decision"),
    path("inbox/new/", decisions.propose, name="propose"),
    path("inbox/<int:pk>/merge/", decisions.merge, name="merge"),
    path("inbox/<int:pk>/promote/", decisions.promote, name="promote"),
    path("inbox/<int:pk>/reject/", decisions.reject, name="reject"),
    path("core-context/", core_context, name="core_context"),
    path("session/", session, name="session"),
    path("agents/", memories.memories, name="memories"),
    path("agents/new/", memories.new_memory, name="new_memory"),
    path("agents/<int:pk>/", memories.memory, name="memory"),
    path("agents/<int:pk>/approve/", memories.approve, name="approve_memory"),
    path("agents/<int:pk>/archive/", memories.archive, name="archive_memory"),
    path("agents/<int:pk>/unarchive/", memories.archive, {"archived": False}, "unarchive_memory"),
    path("agents/<int:pk>/restore/", memories.restore, name="restore_memory"),
    path("messages/", messages, name="messages"),
    path("history/", history, name="history"),
    path("mirror/export/", mirror.export, name="export"),
    path("mirror/import/", mirror.import_files, name="import"),
    path("mirror/switch/", mirror.switch, name="switch_mirror"),
]

urlpatterns = [path("projects/<uuid:project_id>/memory/", include((page_patterns, "memory")))]

_MEMORY = "agents/<str:agent_name>/memory"

project_api_patterns = [
    path("decisions/inbox", decisions_api.InboxView.as_view()),
    path("decisions/inbox/<int:pk>", decisions_api.EntryView.as_view()),
    path("decisions/inbox/<int:pk>/merge", decisions_api.MergeView.as_view()),
    path("decisions/inbox/<int:pk>/promote", decisions_api.PromoteView.as_view()),
    path("decisions/inbox/<int:pk>/reject", decisions_api.RejectView.as_view()),
    path("decisions", decisions_api.LedgerView.as_view()),
    path("decisions/<int:pk>", decisions_api.DecisionView.as_view()),
    path("decisions/<int:pk>/approve", decisions_api.ApproveView.as_view()),
    path("decisions/<int:pk>/revisions", decisions_api.RevisionsView.as_view()),
    path("decisions/<int:pk>/restore", decisions_api.RestoreView.as_view()),
    path(_MEMORY, memories_api.AgentMemoryView.as_view()),
    path(f"{_MEMORY}/<int:pk>", memories_api.EntryView.as_view()),
    path(f"{_MEMORY}/<int:pk>/approve", memories_api.ApproveView.as_view()),
    path(f"{_MEMORY}/<int:pk>/archive", memories_api.ArchiveView.as_view()),
    path(f"{_MEMORY}/<int:pk>/unarchive", memories_api.ArchiveView.as_view(archived=False)),
    path(f"{_MEMORY}/<int:pk>/revisions", memories_api.RevisionsView.as_view()),
    path(f"{_MEMORY}/<int:pk>/restore", memories_api.RestoreView.as_view()),
    path("memory", memories_api.SearchView.as_view()),
    path("memory/core-context", context_api.CoreContextView.as_view()),
    path("memory/history", scribe_api.HistoryView.as_view()),
    path("memory/export", mirror_api.ExportView.as_view()),
    path("memory/import", mirror_api.ImportView.as_view()),
    path("sessions", sessions_api.SessionsView.as_view()),
    path("sessions/current", sessions_api.CurrentView.as_view()),
    path("agent-messages", messages_api.MessagesView.as_view()),
    path("agent-messages/claim", messages_api.ClaimView.as_view()),
    path("agent-messages/<uuid:pk>", messages_api.MessageView.as_view()),
    path("agent-messages/<uuid:pk>/deliver", messages_api.DeliverView.as_view()),
    path("agent-messages/<uuid:pk>/acknowledge", messages_api.AcknowledgeView.as_view()),
    path("agent-messages/<uuid:pk>/retry", messages_api.RetryView.as_view()),
]

api_urlpatterns = [path("projects/<uuid:project_id>/", include(project_api_patterns))]

from django.urls import include, path

from memory.agent_memory import api as memories
from memory.context import api as context
from memory.decisions import api as decisions
from memory.messages import api as messages
from memory.mirror import api as mirror
from memory.scribe import api as scribe
from memory.sessions import api as sessions

_MEMORY = "agents/<str:agent_name>/memory"

project_patterns = [
    path("decisions/inbox", decisions.InboxView.as_view()),
    path("decisions/inbox/<int:pk>", decisions.EntryView.as_view()),
    path("decisions/inbox/<int:pk>/merge", decisions.MergeView.as_view()),
    path("decisions/inbox/<int:pk>/promote", decisions.PromoteView.as_view()),
    path("decisions/inbox/<int:pk>/reject", decisions.RejectView.as_view()),
    path("decisions", decisions.LedgerView.as_view()),
    path("decisions/<int:pk>", decisions.DecisionView.as_view()),
    path("decisions/<int:pk>/approve", decisions.ApproveView.as_view()),
    path("decisions/<int:pk>/revisions", decisions.RevisionsView.as_view()),
    path("decisions/<int:pk>/restore", decisions.RestoreView.as_view()),
    path(_MEMORY, memories.AgentMemoryView.as_view()),
    path(f"{_MEMORY}/<int:pk>", memories.EntryView.as_view()),
    path(f"{_MEMORY}/<int:pk>/approve", memories.ApproveView.as_view()),
    path(f"{_MEMORY}/<int:pk>/archive", memories.ArchiveView.as_view()),
    path(f"{_MEMORY}/<int:pk>/unarchive", memories.ArchiveView.as_view(archived=False)),
    path(f"{_MEMORY}/<int:pk>/revisions", memories.RevisionsView.as_view()),
    path(f"{_MEMORY}/<int:pk>/restore", memories.RestoreView.as_view()),
    path("memory", memories.SearchView.as_view()),
    path("memory/core-context", context.CoreContextView.as_view()),
    path("memory/history", scribe.HistoryView.as_view()),
    path("memory/export", mirror.ExportView.as_view()),
    path("memory/import", mirror.ImportView.as_view()),
    path("sessions", sessions.SessionsView.as_view()),
    path("sessions/current", sessions.CurrentView.as_view()),
    path("agent-messages", messages.MessagesView.as_view()),
    path("agent-messages/claim", messages.ClaimView.as_view()),
    path("agent-messages/<uuid:pk>", messages.MessageView.as_view()),
    path("agent-messages/<uuid:pk>/deliver", messages.DeliverView.as_view()),
    path("agent-messages/<uuid:pk>/acknowledge", messages.AcknowledgeView.as_view()),
    path("agent-messages/<uuid:pk>/retry", messages.RetryView.as_view()),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(project_patterns))]

from django.urls import path

from memory.agent_memory import views as memories
from memory.context.views import core_context
from memory.decisions import views as decisions
from memory.messages.views import messages
from memory.mirror import views as mirror
from memory.scribe.views import history
from memory.sessions.views import session

app_name = "memory"

urlpatterns = [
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

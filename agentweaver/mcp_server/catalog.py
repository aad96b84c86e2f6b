"""Every tool that ``/mcp`` offers. Its arguments are those of its route in the OpenAPI document."""

from agentweaver.mcp_server.tool import Effect, Tool

ADDS, DESTROYS = Effect.ADDS, Effect.DESTROYS
P = "projects/{project_id}"
R = "runs/{run_id}"
TASK = P + "/backlog/tasks/{task_id}"
DIFF = ("diff", "diff_truncated")

# fmt: off
_PROJECTS = [
    Tool("project_list", "GET projects", "List the projects that you can see, a page at a time."),
    Tool("project_get", f"GET {P}", "Get a project's name, repository and default branch."),
    Tool("project_create", "POST projects",
         "Create a project: blank, cloned from source_repository, or over the local repository "
         "or subfolder at working_directory. A blueprint gives it a squad and workflows.", ADDS),
    Tool("project_rename", f"PATCH {P}", "Rename a project.", DESTROYS, only=("name",)),
    Tool("project_configure", f"PATCH {P}/team/models",
         "Pin one model for the whole project, or choose a model for each tier of role.", DESTROYS),
    Tool("project_delete", f"DELETE {P}",
         "Delete a project with its runs and memory, for good. It needs confirm.", DESTROYS),
    Tool("project_list_runs", f"GET {P}/runs", "List a project's runs, newest first."),
    Tool("list_project_workspace_refs", f"GET {P}/workspace/refs",
         "List what can be browsed: the default branch, and the branches of unfinished runs."),
    Tool("list_project_workspace", f"GET {P}/workspace",
         "List the committed files and folders in one folder of the repository."),
    Tool("get_project_workspace_file", f"GET {P}/workspace/files/{{path}}",
         "Read a committed file of the repository."),
    Tool("sandbox_policy_get", f"GET {P}/sandbox-policy",
         "Get what agents' commands may do, and which of them need approval."),
    Tool("sandbox_policy_set", f"PATCH {P}/sandbox-policy",
         "Change the sandbox policy, for runs in flight too. Keys left out stay.", DESTROYS),
]

_RUNS = [
    Tool("run_submit", f"POST {P}/runs",
         "Start a run that walks one workflow as drawn, with no planning. Follow it with "
         "run_watch.", ADDS),
    Tool("run_task", f"POST {P}/orchestrations",
         "Hand a goal to the Coordinator with no outcome to confirm, then wait as run_watch "
         "does. Each call starts a new run: to keep waiting, call run_watch.", ADDS,
         watches=True, defaults={"start_mode": "direct"}),
    Tool("run_status", f"GET {R}",
         "Get a run's status, steps, checks and spending, and the request that it waits on.",
         omits=DIFF),
    Tool("run_watch", f"GET {R}",
         "Wait until a run ends or needs a person, or until the time is up. Returns the run, "
         "its latest events, and in `waiting` each open request of the run and its children.",
         watches=True),
    Tool("run_show_artifacts", f"GET {R}/files",
         "List the files that a run changed, with their added and removed lines."),
    Tool("run_get_file", f"GET {R}/files/{{path}}",
         "Get the diff of one changed file. Add /content to the path for its whole text."),
    Tool("run_get_preview", f"GET {R}/preview",
         "Get what the app answered when a run's change was previewed.", omits=("screenshot",)),
    Tool("run_review", f"POST {R}/review",
         "Answer a review. approved: true lands the change, false declines it, and "
         "request_changes sends it back with feedback. Pass the tree_hash that you read, so "
         "that a change made since is not approved unseen.", DESTROYS),
    Tool("run_ask_author", f"POST {R}/comments",
         "Ask the author about a change in review, which stays open. The answer comes in "
         "run_list_comments.", ADDS),
    Tool("run_list_comments", f"GET {R}/comments",
         "List the comments and questions of a run's reviews, with the author's answers."),
    Tool("run_take_over", f"POST {R}/take-over",
         "Pause a run's agents, to edit the files at its worktree_path yourself. Wait until "
         "run_status shows a pending request, and end with run_hand_back.", ADDS),
    Tool("run_hand_back", f"POST {R}/hand-back",
         "Give back a run that you took over. Your edits join its change, and its agents hear "
         "the note.", ADDS),
    Tool("run_answer_question", f"POST {R}/questions/{{request_id}}/answer",
         "Answer the question that an agent is waiting on.", ADDS),
    Tool("run_approve_tool", f"POST {R}/tool-approvals",
         "Allow the command or tool call that a run is waiting on: once, or for the rest of "
         "the run.", DESTROYS),
    Tool("run_deny_tool", f"POST {R}/tool-denials",
         "Refuse the command or tool call that a run is waiting on. Its agent goes on.", ADDS,
         only=("request_id",)),
    Tool("run_continue", f"POST {R}/continue",
         "Let a paused run try again, once what paused it has been mended. If that is a spent "
         "budget, this raises it by its whole amount again, so do it only on your user's word.",
         DESTROYS),
    Tool("run_get_budget", f"GET {R}/budget", "Get what is spent and left of a run's budget."),
    Tool("run_raise_budget", f"POST {R}/budget/raise",
         "Let a run spend more tokens or money. It is for owners, and only on your user's word.",
         DESTROYS),
    Tool("run_cancel", f"POST {R}/cancel", "Stop a run and its children.", DESTROYS),
    Tool("run_retry", f"POST {R}/retry",
         "Try a run again. It resumes where it can, and otherwise a new run starts.", ADDS),
    Tool("run_follow_up", f"POST {R}/follow-up",
         "Start a new run that carries on from an ended one, with a further prompt.", ADDS),
    Tool("run_revert", f"POST {R}/revert",
         "Start a run that undoes a landed one, through checks and a review.", ADDS),
    Tool("run_fork", f"POST {R}/fork",
         "Start a new run that takes one of a run's steps again, with another task, prompt or "
         "model. Earlier steps are not paid for again.", ADDS),
    Tool("run_compare", f"GET {R}/compare/{{other_id}}",
         "Get the diffs and costs of two runs of a project, such as a run and its fork."),
    Tool("run_archive", f"POST {R}/archive", "Take an ended run off the board.", ADDS),
    Tool("run_output_history", f"GET {R}/output-revisions",
         "List the revisions that a run's children have produced."),
    Tool("run_output_revision", f"GET {R}/output-revisions/{{revision_id}}",
         "Get one child's revision, with the files that it changed."),
    Tool("run_output_file", f"GET {R}/output-revisions/{{revision_id}}/files/{{path}}",
         "Read a file as it is in one child's revision."),
]

_COORDINATOR = [
    Tool("coordinator_start", f"POST {P}/orchestrations",
         "Hand a goal to the Coordinator, which drafts an outcome for you to confirm, picks a "
         "workflow and shares out the work. With start_mode auto, it waits for you only if it "
         "has a reason. Follow the runId with run_watch.", ADDS),
    Tool("coordinator_outcome_spec_get", f"GET {R}/outcome-spec",
         "Get the drafted outcome: its scope, assumptions and open questions."),
    Tool("coordinator_outcome_spec_confirm", f"POST {R}/outcome-spec/confirm",
         "Confirm the drafted outcome, so that work begins.", ADDS),
    Tool("coordinator_outcome_spec_revise", f"POST {R}/outcome-spec/revise",
         "Have the outcome drafted again, with your feedback.", ADDS),
    Tool("coordinator_work_plan_get", f"GET {R}/work-plan",
         "Get the work plan: its subtasks, who has each, and what depends on what."),
    Tool("orchestration_topology", f"GET {R}/work-plan",
         "Get a coordinated run as a graph: subtasks with their child runs, and dependencies.",
         omits=("joinedOutput",)),
    Tool("coordinator_children_get", f"GET {R}/children",
         "List a run's child runs, each with its status and agent. A plan of one part has none."),
    Tool("coordinator_steer", f"POST {R}/steer",
         "Steer a run, or one child. kind is send, redirect or amend, each with an instruction "
         "that agents hear at their next model call, or stop.", DESTROYS),
]

_WORKFLOWS = [
    Tool("workflows_list", f"GET {P}/workflows",
         "List a project's workflows, with the default one and any errors."),
    Tool("workflows_sync", f"POST {P}/workflows/sync",
         "Read the repository's workflow files again, and list them."),
    Tool("workflow_get", f"GET {P}/workflows/{{workflow_id}}",
         "Get a workflow's nodes, edges and triggers."),
    Tool("workflow_get_yaml", f"GET {P}/workflows/{{workflow_id}}/yaml",
         "Get a workflow's YAML, to edit for workflow_save."),
    Tool("workflow_validate", f"POST {P}/workflows/validate",
         "Check workflow YAML without saving it. Each problem has a line and a remedy.",
         only=("yaml",)),
    Tool("workflow_save", f"PUT {P}/workflows/{{workflow_id}}",
         "Create or replace a workflow. The id in the YAML must be workflow_id.", DESTROYS),
    Tool("workflow_generate", f"POST {P}/workflows/generate",
         "Have a model draft a workflow from a description. It returns a job for "
         "workflow_generation_get, and saves nothing.", ADDS),
    Tool("workflow_generation_get", f"GET {P}/workflows/generation-jobs/{{job_id}}",
         "Get the status of a workflow_generate job. Once completed, artifact has the YAML."),
    Tool("skill_list", f"GET {P}/skills", "List the skills that a workflow's steps can follow."),
    Tool("skill_get", f"GET {P}/skills/{{skill_id}}", "Get a skill's instructions and tools."),
    Tool("skill_save", f"PUT {P}/skills/{{skill_id}}",
         "Create or replace a skill, from the text of its SKILL.md.", DESTROYS),
    Tool("skill_delete", f"DELETE {P}/skills/{{skill_id}}", "Delete a skill.", DESTROYS),
    Tool("list_blueprints", "GET blueprints",
         "List the blueprints: squads with workflows and policies, for project_create."),
    Tool("validate_blueprint", "POST blueprints/validate", "Check a blueprint without saving it."),
    Tool("blueprint_generate", "POST blueprints/generate",
         "Have a model draft a blueprint from a description. It returns a job for "
         "blueprint_generation_get.", ADDS),
    Tool("blueprint_generation_get", "GET blueprints/generation-jobs/{job_id}",
         "Get the status of a blueprint_generate job. Once completed, artifact has the draft."),
]

_BOARD = [
    Tool("backlog_get_board", f"GET {P}/board", "Get the board: each column with its cards."),
    Tool("backlog_get_workflow_stages", f"GET {P}/workflow-stages",
         "List the stages that a run passes through on the board.", omits=("columns",)),
    Tool("backlog_capture_task", f"POST {P}/backlog/tasks",
         "Add a task to the Backlog. A repeated external_id returns the first task.", ADDS),
    Tool("backlog_get_task", f"GET {TASK}", "Get a task, with its run if it has one."),
    Tool("backlog_edit_task", f"PATCH {TASK}", "Edit a task that has not started.", DESTROYS),
    Tool("backlog_delete_task", f"DELETE {TASK}", "Delete a task that has not started.", DESTROYS),
    Tool("backlog_archive_task", f"POST {TASK}/archive", "Take a task off the board.", ADDS),
    Tool("backlog_reorder_task", f"POST {TASK}/reorder",
         "Move a task within its column. Index 0 is the top.", ADDS),
    Tool("backlog_move_to_ready", f"POST {TASK}/ready",
         "Move a task to Ready, from where it is picked up and run.", ADDS),
    Tool("backlog_move_to_backlog", f"POST {TASK}/backlog",
         "Move a Ready task back to the Backlog.", ADDS),
    Tool("send_all_backlog_to_ready", f"POST {P}/backlog/ready-all",
         "Move every Backlog task to Ready, from where each is picked up and run.", ADDS),
    Tool("heartbeat_status", f"GET {P}/automation/status",
         "Get whether a project's triggers fire, and the state of each automated workflow."),
    Tool("backlog_get_settings", f"GET {P}/backlog/settings", "Get how Ready tasks are picked up."),
    Tool("backlog_set_settings", f"PUT {P}/backlog/settings",
         "Change how Ready tasks are picked up. Settings left out stay.", DESTROYS),
]

_TEAM = [
    Tool("team_get", f"GET {P}/team", "List the squad's members, with their roles and models."),
    Tool("team_cast", f"POST {P}/casting/proposals",
         "Propose a squad, which team_cast_confirm then seats. mode is scenario (with "
         "template_id), manual (with role_ids), free_text (with goal) or analysis. The last "
         "two ask a model: fetch their proposal with team_cast_get.", ADDS),
    Tool("team_cast_get", f"GET {P}/casting/proposals/{{proposal_id}}",
         "Get a proposed squad. It is casting_not_complete while a model still drafts it."),
    Tool("team_cast_confirm", f"POST {P}/casting/proposals/{{proposal_id}}/confirm",
         "Seat a proposed squad, in place of the present members or beside them.", DESTROYS),
    Tool("team_member_add", f"POST {P}/team/members",
         "Add a member in a role of catalog_list_roles.", ADDS),
    Tool("team_member_retire", f"DELETE {P}/team/members/{{member_name}}",
         "Retire a member, who then takes no more work.", DESTROYS),
    Tool("team_member_get_charter", f"GET {P}/team/members/{{member_name}}/charter",
         "Get the charter that a member works under."),
    Tool("catalog_list_roles", "GET catalog/roles", "List the roles that a member can have."),
    Tool("catalog_list_scenarios", "GET casting/templates",
         "List the ready-made squads, whose ids team_cast takes as template_id."),
]

_MEMORY = [
    Tool("decision_list", f"GET {P}/decisions", "List or search the decisions in the ledger."),
    Tool("decision_create", f"POST {P}/decisions",
         "Record a decision straight in the ledger, from where it reaches agents.", ADDS),
    Tool("decision_update", f"PUT {P}/decisions/{{decision_id}}",
         "Reword, supersede or archive a decision. Earlier revisions are kept.", DESTROYS),
    Tool("decision_inbox_list", f"GET {P}/decisions/inbox",
         "List proposed decisions: the pending ones, unless status says otherwise."),
    Tool("decision_inbox_submit", f"POST {P}/decisions/inbox",
         "Propose a decision or a learning, for someone to merge or reject.", ADDS),
    Tool("squad_decide", f"POST {P}/decisions/inbox",
         "Propose a decision for the squad. It is decision_inbox_submit by another name.", ADDS),
    Tool("decision_inbox_merge", f"POST {P}/decisions/inbox/{{entry_id}}/merge",
         "Accept a proposed decision into the ledger.", ADDS),
    Tool("decision_inbox_reject", f"POST {P}/decisions/inbox/{{entry_id}}/reject",
         "Reject a proposed decision.", DESTROYS),
    Tool("memory_record", f"POST {P}/agents/{{agent_name}}/memory",
         "Add to what one agent remembers.", ADDS),
    Tool("memory_list", f"GET {P}/agents/{{agent_name}}/memory", "List what one agent remembers."),
    Tool("memory_get", f"GET {P}/agents/{{agent_name}}/memory/{{memory_id}}",
         "Get one entry of an agent's memory."),
    Tool("memory_search", f"GET {P}/memory", "Search all agents' memory by words, type or tags."),
    Tool("memory_export", f"POST {P}/memory/export",
         "Write decisions and memory to the repository's mirror files.", DESTROYS),
    Tool("memory_import", f"POST {P}/memory/import",
         "Read proposed decisions from the repository's inbox files.", ADDS),
    Tool("session_start", f"POST {P}/sessions", "Start a working session with a focus.", ADDS),
    Tool("session_current", f"GET {P}/sessions/current", "Get the open working session."),
    Tool("session_update", f"PUT {P}/sessions/current",
         "Change the open session's focus, issues or summary, or end it.", DESTROYS),
]

_MESSAGES = [
    Tool("agent_message_list", f"GET {P}/agent-messages", "List the messages between agents."),
    Tool("agent_message_send", f"POST {P}/agent-messages",
         "Send a message to another agent. It needs an agent's run credential.", ADDS),
    Tool("agent_message_claim", f"POST {P}/agent-messages/claim",
         "Fetch the messages that wait for you, then mark each with agent_message_deliver. It "
         "needs an agent's run credential.", ADDS),
    Tool("agent_message_deliver", f"POST {P}/agent-messages/{{message_id}}/deliver",
         "Mark a message that you claimed as delivered, so that it does not come again.", ADDS),
    Tool("agent_message_acknowledge", f"POST {P}/agent-messages/{{message_id}}/acknowledge",
         "Give a receipt for a delivered message. It says nothing of work done.", ADDS),
]
# fmt: on

TOOLSETS = {
    "projects": _PROJECTS,
    "runs": _RUNS,
    "coordinator": _COORDINATOR,
    "workflows": _WORKFLOWS,
    "board": _BOARD,
    "team": _TEAM,
    "memory": _MEMORY,
    "messages": _MESSAGES,
}
TOOLS = {tool.name: tool for toolset in TOOLSETS.values() for tool in toolset}
AGENT_TOOLS = {tool.name: tool for tool in (*_MEMORY, *_MESSAGES)}
"""Those whose routes take a run credential."""

id: incident-response
name: Incident Response
description: >-
  Assesses an incident, prepares and verifies a mitigation for a person to approve, then drafts the
  postmortem. Use it for an outage, a degradation or another failure that is affecting people now.
version: "1.0"
start: triage

nodes:
  - id: triage
    type: prompt
    label: Triage
    role: agent
    prompt: |
      Assess the incident quickly, so that the harm can be stopped. The full explanation can wait.
      Change no files, and touch no live system.

      Work from the report and the repository: logs, runbooks, configuration, earlier incidents, and
      above all what changed shortly before it began. You cannot see production. If one fact would
      decide between mitigations, ask for it, naming the exact query or command. If there are signs
      of a breach or of data loss, say so first, with the evidence that must be preserved.

      Answer in your final message, briefly:

      - Impact: who and what is affected, since when, and whether it is growing.
      - Severity, on the project's scale if it has one, with the reason.
      - Timeline so far, with time zones and sources.
      - Likely causes in order, each with the evidence for and against it.
      - The fastest safe mitigation, and a fallback.
      - What is still unknown.

  - id: mitigate
    type: prompt
    label: Mitigate
    role: agent
    prompt: |
      Prepare the smallest reversible change that stops the harm. Prefer reverting a recent change,
      switching a feature off or setting a limit to writing new logic. Leave the lasting fix and all
      clean-up for later.

      Make the change in the repository's files, and check it as far as you can here. Do not deploy
      it or act on a live system. Do not destroy evidence, silence an alert or weaken a security
      control to make the symptom go away. If the remedy is an operator's action and not a file,
      write out the exact steps in your final message, and correct the runbook only if it is wrong.
      If there is feedback from a review, deal with every point.

      In your final message give the change and why it should work, its side effects, how to apply
      it, the signal that will show recovery and how soon, and how to undo it. Add a status update
      of two or three sentences for those affected, which claims no more than is known.

  - id: verify
    type: prompt
    label: Verify
    role: review
    prompt: |
      Test the proposed mitigation independently, for a person who must decide under pressure.
      Change no files.

      Reproduce the failure here if you can, and see whether the mitigation removes it. Run the
      tests and validators nearest to the change. Walk through any operator's steps in order,
      including the undo. Ask how it could make things worse: load moved elsewhere, a storm of
      retries, data written in the meantime, or a partial rollout. Check that it accounts for every
      reported symptom.

      Begin your final message with one of: ready to apply, ready with conditions, or not ready.
      Then give the evidence, as commands and results or passages checked; the remaining risks; and
      what to watch afterwards, with the reading that means roll back. Nothing that you ran here
      shows that production has recovered, so do not say that it has.

  - id: review-gate
    type: check
    label: Human review
    gate_kind: human-review
    branches: [approved, request-changes, declined]

  - id: postmortem
    type: prompt
    label: Postmortem
    role: agent
    prompt: |
      Draft a blameless postmortem. Use the repository's template and folder if it has them, or else
      add one file under postmortems/, named for the incident. Leave the approved mitigation as it
      is.

      Cover the summary; the impact, in numbers where they are known; the timeline, with sources;
      the trigger, and the conditions that let it do harm; how it was detected; the mitigation; and
      what went well, what went badly and where luck helped. Explain why each action made sense at
      the time. Name systems and roles, not people, and never stop at human error.

      End with a few follow-up actions in order of priority, among them the lasting fix and the
      removal of any stopgap. Each needs a role to own it and a way to tell that it is done.

      Invent no time, figure or cause: mark it as still to be confirmed. An approved mitigation has
      not necessarily been applied, so record recovery only if you have evidence of it. In your
      final message give the file, the most important actions and the facts still to be confirmed.

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: terminal-declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: triage, to: mitigate }
  - { from: mitigate, to: verify }
  - { from: verify, to: review-gate }
  - { from: review-gate, to: postmortem, when: approved }
  - { from: review-gate, to: mitigate, when: request-changes }
  - { from: review-gate, to: terminal-declined, when: declined }
  - { from: postmortem, to: done }

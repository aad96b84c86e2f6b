id: infra-ops
name: Infrastructure & Operations
description: >-
  Plans and makes a change to infrastructure as code, CI/CD, monitoring or a runbook, validates it
  offline, and has it reviewed for security and by a person. Use it for platform and operations work
  rather than application code.
version: "1.0"
start: plan

nodes:
  - id: plan
    type: prompt
    label: Plan
    role: agent
    prompt: |
      Plan this operational change so that it can be made safely and undone. Change no files, and
      touch no live system.

      Read the definitions, pipelines, alert rules and runbooks concerned, and trace what consumes
      them. A shared module, template or variable can reach environments that the task never
      mentions. The repository shows the intended state only, so mark whatever you assume about the
      running one.

      Answer in your final message:

      - Intended result: what will be different, in which environments, and what must stay the same.
      - Changes: the files to touch, in order.
      - Blast radius: who is affected if it goes wrong. Name anything that would be destroyed,
        replaced or restarted, and any change to access, exposure or cost.
      - Rollout: the order, the signal that shows each stage is healthy, and when to stop.
      - Rollback: the steps, and whatever cannot be undone.
      - Validation: what can be checked here without network or credentials, and what an operator
        must check before applying it.

  - id: implement
    type: prompt
    label: Implement
    role: agent
    prompt: |
      Make the planned change in the repository's files. Never apply, deploy or otherwise alter a
      live system; that follows a person's approval.

      Use the tools, layout and naming already in use. Keep the change declarative and safe to apply
      twice. Pin versions, grant the least privilege that works, and refer to secrets by name, never
      by value. Avoid renames that would recreate something that holds data. An alert needs a
      symptom that users would feel, a justified threshold and a next step for whoever is woken. A
      runbook step needs its exact command, its expected result and what to do otherwise. Update the
      operating documents that the change affects.

      Run the formatters, linters and validators that work offline. If there is feedback from a
      review, deal with every point, or explain with evidence why it is mistaken.

      In your final message give the changes and their effect on each environment, the validation
      commands with their results, the steps to roll out and to roll back, and what an operator
      still has to check.

  - id: validate-gate
    type: peer_review
    label: Validate
    role: review
    agent: devops-engineer
    prompt: |
      Establish whether this change is well formed and would do what was intended, and nothing more.
      Touch no live system.

      Run what works offline: syntax and schema validation, linters, template rendering, policy
      checks, rule tests and dry runs. Follow every new reference to a variable, secret, path, job
      or metric back to its definition. Work out the effect on each environment that uses the
      changed files, looking for deletions, replacements and changed defaults. For a runbook, walk
      through the steps in order as an operator with no other knowledge. Check that the rollback
      would really restore the earlier state.

      Fail for an invalid file, a dangling reference, a policy violation, an effect that the plan
      does not account for, or a rollback that would not work; give the file, the evidence and the
      remedy. Otherwise pass. A missing tool or credential is not a fault in the change, but it is
      not evidence either: list each check that you could not run, with the command for an operator
      to run.

  - id: rai-check
    type: check
    label: Safety check
    gate_kind: rai
    branches: [review, revise, safety-failed, no-changes]

  - id: infra-review
    type: peer_review
    label: Security review
    role: review
    agent: security-engineer
    prompt: |
      Review what this change would allow in the running environment. Compare before and after: who
      can do what, from where, and to which data.

      Look for wildcard or widened permissions, new public exposure, secrets in files, logs or
      command lines, unpinned images and actions, pipelines that run untrusted input with
      credentials, and weakened encryption, backups, audit logs or alerts. Consider what happens if
      it is only half applied. In a runbook, look for steps that are destructive without a warning
      or that bypass a control.

      Approve when the change adds no risk beyond what the task needs; note earlier weaknesses
      without blocking on them. Request changes for a concrete risk, giving the file and line, how
      it would be exploited or would fail, its severity, and the narrowest remedy. Decline only if
      the aim itself cannot be met safely.

  - id: human-review
    type: check
    label: Human review
    gate_kind: human-review
    branches: [approved, request-changes, declined]

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: terminal-safety-failed
    type: terminal
    label: Safety failed
    outcome: failed

  - id: terminal-declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: plan, to: implement }
  - { from: implement, to: validate-gate }
  - { from: validate-gate, to: rai-check, when: pass }
  - { from: validate-gate, to: implement, when: fail }
  - { from: rai-check, to: infra-review, when: review }
  - { from: rai-check, to: implement, when: revise }
  - { from: rai-check, to: terminal-safety-failed, when: safety-failed }
  - { from: rai-check, to: done, when: no-changes }
  - { from: infra-review, to: human-review, when: approved }
  - { from: infra-review, to: implement, when: request-changes }
  - { from: infra-review, to: terminal-declined, when: declined }
  - { from: human-review, to: done, when: approved }
  - { from: human-review, to: implement, when: request-changes }
  - { from: human-review, to: terminal-declined, when: declined }

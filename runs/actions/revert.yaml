id: revert
name: Revert
description: Undoes a landed run. Git makes the revert, and an agent works only if it is sent back.
version: "1.0"
start: adjust

nodes:
  - id: adjust
    type: prompt
    label: Adjust if needed
    prompt: |
      Git has already reverted an earlier change. Do what is asked of you now, and no more. Unless
      a person says otherwise, what the reverted commit brought stays out, and what later commits
      added stays in and keeps working. Run only the nearest tests, and never weaken one. Report
      briefly what you did.

  - id: check
    type: build_test
    label: Build & Test

  - id: review
    type: check
    label: Human review
    gate_kind: human-review
    branches: [approved, request-changes, declined]

  - id: land
    type: merge
    label: Merge

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: adjust, to: check }
  - { from: check, to: review, when: approved }
  - { from: check, to: adjust, when: request-changes }
  - { from: check, to: declined, when: declined }
  - { from: review, to: land, when: approved }
  - { from: review, to: adjust, when: request-changes }
  - { from: review, to: declined, when: declined }
  - { from: land, to: done, when: merged }
  - { from: land, to: adjust, when: blocked }

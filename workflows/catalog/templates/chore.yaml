id: chore
name: Chore
description: >-
  Makes a small change that needs no plan, runs the checks, and lands it once a person approves.
  Use it for an upgrade, a rename, a clean-up or other upkeep.
version: "1.0"
start: implement
template: true

nodes:
  - id: implement
    type: prompt
    label: Implement
    prompt: |
      Carry out this piece of upkeep completely. Behaviour stays as it is unless the task says
      otherwise.

      Find every place that it touches before you edit one: code, tests, configuration, scripts and
      documentation. Where a tool owns a file, such as a lock file or generated code, run the tool
      and do not edit by hand; if you cannot run it, say so. For an upgrade, look for uses of what
      the new version removes or changes. Afterwards search again for what should be gone.

      Run the tests nearest to the change. Do not weaken one, and do not mix in improvements that
      nobody asked for: name them in your report. If the work was sent back, resolve exactly what
      was reported.

      In your final message say what changed, what you ran and what it showed, and whatever a
      person still has to do, such as reinstalling dependencies.

  - id: check
    type: build_test
    label: Check

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: implement, to: check }
  - { from: check, to: done, when: approved }
  - { from: check, to: implement, when: request-changes }
  - { from: check, to: declined, when: declined }

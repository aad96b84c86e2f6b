id: do
name: Do
description: >-
  Makes one small, obvious edit and runs the checks. The result stays on the run's branch. Use it
  for a typo, a line of configuration or a paragraph of documentation.
version: "1.0"
start: implement
land: false
template: true

nodes:
  - id: implement
    type: prompt
    label: Implement
    prompt: |
      Make the edit that the task asks for, and nothing else.

      Read the file first and match its style. Search for other places that repeat what you change,
      or that refer to it, and keep them true. Check any name, value or command that you write
      against its source in the repository.

      If the task proves to need design, or changes across many files, do not do half of it: change
      nothing, and say what it would take. If a check sent the work back, fix what it reported, and
      never the check itself.

      In your final message say what you changed, and how you know that it is right.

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

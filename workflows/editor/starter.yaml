id: new-workflow
name: New workflow
start: work

nodes:
  - id: work
    type: prompt
    label: Do the task
    prompt: |
      Carry out the task in this repository, then say what you changed and how you checked it.

  - id: done
    type: terminal
    label: Done
    outcome: success

edges:
  - { from: work, to: done }

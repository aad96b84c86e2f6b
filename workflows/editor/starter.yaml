id: new-workflow
name: New workflow
start: work

nodes:
  - id: work
    type: prompt
    label: Do the task

  - id: done
    type: terminal
    label: Done
    outcome: success

edges:
  - { from: work, to: done }

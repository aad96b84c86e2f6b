id: small-change
name: Small change
start: work
nodes:
  - { id: work, type: prompt, label: Make the change, prompt: "Make the change, with a test." }
  - { id: safety, type: check, gate_kind: rai, branches: [review, revise, safety-failed, no-changes] }
  - { id: build, type: build_test, label: Build & Test }
  - { id: review, type: check, gate_kind: human-review, branches: [approved, request-changes, declined] }
  - { id: done, type: terminal }
  - { id: stopped, type: terminal }
edges:
  - { from: work, to: safety }
  - { from: safety, to: build, when: review }
  - { from: safety, to: work, when: revise }
  - { from: safety, to: stopped, when: safety-failed }
  - { from: safety, to: done, when: no-changes }
  - { from: build, to: review, when: approved }
  - { from: build, to: work, when: request-changes }
  - { from: review, to: done, when: approved }
  - { from: review, to: work, when: request-changes }
  - { from: review, to: stopped, when: declined }

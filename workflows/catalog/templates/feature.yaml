id: feature
name: Feature
description: >-
  Weighs the options, plans, builds with tests, and has the change checked and independently
  reviewed before a person approves it. Use it for new behaviour, or a change to a schema or an API.
version: "1.0"
start: plan
template: true

nodes:
  - id: plan
    type: prompt
    label: Plan
    variant: plan
    brainstorm: true
    prompt: |
      Find the nearest thing that the repository already does, and build on it where you can.

      State the behaviour that a user will see, the cases at its edges, and what is out of scope.
      Where stored data or a public interface changes, say how existing data and callers keep
      working. Prefer the smallest design that meets the need.

  - id: implement
    type: prompt
    label: Implement
    prompt: |
      Make the change, with its tests. If an earlier step left a plan or findings, work through them
      in order. Where the code shows them to be wrong, follow the code and say where you departed.

      Read what you are about to change and what calls it, and keep to the conventions you find.
      Test the behaviour through its public interface, including bad input and failure, and make
      sure that each new test would fail without your change. Bring along the documentation and
      examples that the change makes untrue. Leave no stub, and nothing unrelated.

      Run the tests before you finish, and never weaken or skip one to get a pass. If a check or a
      reviewer sent the work back, resolve exactly what was reported, or show why it is mistaken.

      In your final message say what you built, what you ran and what it showed, and what you could
      not verify.

  - id: check
    type: build_test
    label: Check

  - id: review
    type: peer_review
    label: Review
    prompt: |
      Review the change as someone who will have to maintain it. Judge the diff and the code around
      it, and not its author's account.

      First see whether it does all that the task asks. Then look for what would go wrong in use:
      edge cases, failure paths, concurrent use, untrusted input, existing callers and stored data.
      Read the tests, and ask whether they would fail if the change were wrong, and whether any was
      weakened. Run what you need in order to confirm a suspicion.

      Request changes only for a fault that you can show, giving for each the file and line, how it
      goes wrong, and what would resolve it. Matters of taste do not block. In a later round, check
      your earlier findings and what changed since. Decline only if no rework could make this right.

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: plan, to: implement }
  - { from: implement, to: check }
  - { from: check, to: review, when: approved }
  - { from: check, to: implement, when: request-changes }
  - { from: check, to: declined, when: declined }
  - { from: review, to: done, when: approved }
  - { from: review, to: implement, when: request-changes }
  - { from: review, to: declined, when: declined }

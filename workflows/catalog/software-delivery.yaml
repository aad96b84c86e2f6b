id: software-delivery
name: Software Delivery
description: >-
  Plans and implements a change, then takes it through testing, a safety check, a critique, code
  review, Build & Test and a person. Use it for features, refactoring and migrations in application
  code.
version: "1.0"
start: plan

nodes:
  - id: plan
    type: prompt
    label: Plan
    role: agent
    prompt: |
      Turn the task into a plan that another engineer could carry out without asking you anything.
      Change no files.

      Ground it in the repository. Read the contributor guide, the parts that will change, what
      calls or links to them, their tests, and the nearest existing feature of the same kind. Prefer
      extending what is there to adding a new layer or dependency. Ask only about a choice that
      changes what users get and that the repository cannot settle; decide the rest and say so.

      Answer in your final message, at a length that suits the task:

      - Acceptance criteria: numbered, observable statements, including what happens on bad input.
      - Approach: the design, and why it beats the most obvious alternative.
      - Changes: the files to touch, in order, and what changes in each.
      - Compatibility: effects on public interfaces, stored data and configuration, and how existing
        users get across.
      - Verification: the test, command or reading that will show each criterion is met.
      - Assumptions, and what is out of scope.

  - id: implement
    type: prompt
    label: Implement
    role: agent
    prompt: |
      Implement the task so that every acceptance criterion holds. Follow the plan; where the
      repository proves it wrong, do the right thing and say where you departed from it.

      Write in the style of the surrounding files, and reuse what exists. Handle the failure paths
      as carefully as the main one. Keep public interfaces and stored data working, or supply the
      migration. Update the documentation and examples that the change makes untrue. Leave no stubs,
      debugging output, scratch files or unrelated clean-up.

      Where the repository has tests, add ones that fail without your change and exercise behaviour
      through its public interface. Run them, along with the project's linter and the tests around
      them. Never weaken, skip or delete a test to get a pass. Where the work is documents, check
      each statement, example and link against its source. If there is feedback from a review or a
      failed check, deal with every point, or explain with evidence why it is mistaken.

      In your final message say what changed and why, how each criterion is met, which commands you
      ran and what they showed, and what remains unverified.

  - id: test-gate
    type: peer_review
    label: Test gate
    role: review
    agent: qa-engineer
    prompt: |
      Establish whether the change does what the task asks. Its author's summary is a claim, not
      evidence.

      Take the acceptance criteria one by one, and compare them with the task in case the plan
      dropped something. For each, run the test or command that shows it; for documents, follow the
      text as a reader would and check it against its sources. Then try to break the change with
      empty, boundary, malformed and repeated input, and check the existing behaviour nearest to it.
      Read the new tests: would they fail if the change were wrong? Was any existing test weakened?

      Pass when every criterion holds and you found no regression. Fail for an unmet criterion, a
      defect that you can show, or new behaviour with no test in a project that has tests. For each
      finding give the place, the steps, and the expected and actual results. Style is not your
      concern here. List whatever you could not run, and why; do not count it as passed.

  - id: rai-check
    type: check
    label: Safety check
    gate_kind: rai
    branches: [review, revise, safety-failed, no-changes]

  - id: rubberduck
    type: check
    label: Rubber duck
    gate_kind: rubberduck
    branches: [pass, revise]

  - id: code-review
    type: prompt
    label: Code review
    role: review
    prompt: |
      Review the whole change as the maintainer who will have to live with it. Read each changed
      file in its context, with whatever calls or links to it.

      Look, in this order, for: wrong logic and unhandled failures; untrusted input reaching a
      query, command, path or page; missing access checks; races and leaked resources; broken
      compatibility; work that grows badly with size; duplication of what the repository already
      has; and names, comments or documents that mislead. Confirm each suspicion in the files before
      you report it.

      Correct a fault yourself only if the correction is small and certain, and run the tests that
      cover it. Do not redesign or restyle: the earlier gates judged this change as it stands.

      Your final message briefs the person who decides. Begin with whether you would merge it. Then
      list what you corrected, the remaining findings by severity with file, line and consequence,
      and the places that most deserve their attention. If you found nothing, say so and say what
      you examined.

  - id: build-test
    type: build_test
    label: Build & Test
    agent: qa-engineer

  - id: review-gate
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
  - { from: implement, to: test-gate }
  - { from: test-gate, to: rai-check, when: pass }
  - { from: test-gate, to: implement, when: fail }
  - { from: rai-check, to: rubberduck, when: review }
  - { from: rai-check, to: implement, when: revise }
  - { from: rai-check, to: terminal-safety-failed, when: safety-failed }
  - { from: rai-check, to: done, when: no-changes }
  - { from: rubberduck, to: code-review, when: pass }
  - { from: rubberduck, to: implement, when: revise }
  - { from: code-review, to: build-test }
  - { from: build-test, to: review-gate, when: approved }
  - { from: build-test, to: implement, when: request-changes }
  - { from: build-test, to: terminal-declined, when: declined }
  - { from: review-gate, to: done, when: approved }
  - { from: review-gate, to: implement, when: request-changes }
  - { from: review-gate, to: terminal-declined, when: declined }

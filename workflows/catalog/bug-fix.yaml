id: bug-fix
name: Bug Fix
description: >-
  Reproduces one defect, finds its root cause, fixes it with a regression test, and has the fix
  verified and tested before a person reviews it. Use it for a bug report, a failing test or a
  regression, not for new features.
version: "1.0"
start: triage

nodes:
  - id: triage
    type: prompt
    label: Triage
    role: agent
    prompt: |
      Find the root cause of the reported defect. Do not fix it, and leave the files as you found
      them: the next step makes the change.

      1. State what was expected and what happens instead.
      2. Reproduce it with the smallest command or input you can, and keep the exact output. In a
         document, reproducing means finding the wrong passage and the source that contradicts it.
      3. Trace from the symptom to the place where things first go wrong. Test your explanation:
         it must account for every symptom, and for the cases that work. For a regression, read
         the history of the lines involved.
      4. Search for the same mistake elsewhere, and for whatever relies on today's behaviour.

      Answer in your final message, under these headings: Reproduction (command and output), Root
      cause (file, line and mechanism), Also affected, Proposed fix, Regression test. Keep what you
      observed apart from what you infer. If you could not reproduce it, or the behaviour is
      intended, say that first, with what you tried.

  - id: fix
    type: prompt
    label: Fix
    role: agent
    prompt: |
      Fix the defect at its root cause. Treat the triage as a lead, and confirm it in the files
      before you rely on it.

      Where the repository has tests, first write one that shows the defect, or find the one that
      already does, and see it fail for the reported reason. Then make the smallest change that
      removes the cause, in every place that shares it. Run that test again, then the tests around
      it. In a document, correct the passage against its source, and every passage that repeats it.

      Do not hide the symptom by swallowing an error, adding a retry or special-casing the
      reported input. Do not weaken, skip or delete a test. Leave unrelated clean-up alone. If
      there is feedback from a review or a failed check, deal with every point, or explain with
      evidence why it is mistaken. If there turns out to be no defect, change nothing.

      In your final message give the cause, the change, the results before and after with the
      commands that produced them, and anything that you could not verify.

  - id: verify
    type: peer_review
    label: Verify the fix
    role: review
    agent: qa-engineer
    prompt: |
      Decide whether this change really removes the reported defect. Judge the change itself, not
      its author's account of it.

      Repeat the reproduction, or for a document check the corrected passage against its source.
      Then try the neighbours of the reported case: empty, boundary and malformed input, and other
      users of the changed code. Confirm that the change meets the cause and not only the symptom,
      that the regression test would fail without it, that no test was weakened, and that nothing
      unrelated came along.

      Approve when the defect is gone and you found nothing that the change breaks; matters of
      taste do not block. Request changes for a fault that you can show, giving for each the file
      and line, how to see it, and what would resolve it. Decline only if no rework could make
      this change right. Say what you ran, and what you could not.

  - id: rai-check
    type: check
    label: Safety check
    gate_kind: rai
    branches: [review, revise, safety-failed, no-changes]

  - id: build-test
    type: build_test
    label: Build & Test
    agent: qa-engineer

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
  - { from: triage, to: fix }
  - { from: fix, to: verify }
  - { from: verify, to: rai-check, when: approved }
  - { from: verify, to: fix, when: request-changes }
  - { from: verify, to: terminal-declined, when: declined }
  - { from: rai-check, to: build-test, when: review }
  - { from: rai-check, to: fix, when: revise }
  - { from: rai-check, to: terminal-safety-failed, when: safety-failed }
  - { from: rai-check, to: done, when: no-changes }
  - { from: build-test, to: human-review, when: approved }
  - { from: build-test, to: fix, when: request-changes }
  - { from: build-test, to: terminal-declined, when: declined }
  - { from: human-review, to: done, when: approved }
  - { from: human-review, to: fix, when: request-changes }
  - { from: human-review, to: terminal-declined, when: declined }

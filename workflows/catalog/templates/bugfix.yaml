id: bugfix
name: Bugfix
description: >-
  Proves a bug with a failing test, finds its cause, plans and makes the fix, and has it checked and
  independently reviewed before a person approves it. Use it when the cause is not yet known.
version: "1.0"
start: reproduce
template: true

nodes:
  - id: reproduce
    type: prompt
    label: Reproduce
    variant: reproduce

  - id: diagnose
    type: prompt
    label: Diagnose
    variant: diagnose

  - id: plan
    type: prompt
    label: Plan
    variant: plan
    prompt: |
      Plan the smallest change that removes the diagnosed cause in every place that shares it. Say
      what else could break, and which tests would show it. If the bug has left wrong data behind,
      say how that is repaired. Leave refactoring out.

  - id: implement
    type: prompt
    label: Fix
    prompt: |
      Make the planned fix, after confirming the diagnosis in the code. Run the reproducing test
      before and after, and keep it as the regression test: do not change what it asserts. Then run
      the tests around it.

      Do not hide the symptom by swallowing an error, adding a retry or special-casing the reported
      input. If there turns out to be no bug, change nothing and say why. If a check or a reviewer
      sent the work back, resolve exactly what was reported, or show why it is mistaken.

      In your final message give the cause, the change, the results before and after with their
      commands, and what you could not verify.

  - id: check
    type: build_test
    label: Check

  - id: review
    type: peer_review
    label: Review
    prompt: |
      Decide whether this change removes the cause of the bug, and not only its symptom. Judge the
      diff and the code around it, and not its author's account.

      Run the regression test, and confirm that it asserts the reported behaviour and was not bent
      to fit the fix. Try the neighbours of the reported case, and look at the other users of the
      changed code. Check that no test was weakened and that nothing unrelated came along.

      Request changes only for a fault that you can show, giving for each the file and line, how it
      goes wrong, and what would resolve it. Matters of taste do not block. Decline only if no
      rework could make this right.

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: reproduce, to: diagnose }
  - { from: diagnose, to: plan }
  - { from: plan, to: implement }
  - { from: implement, to: check }
  - { from: check, to: review, when: approved }
  - { from: check, to: implement, when: request-changes }
  - { from: check, to: declined, when: declined }
  - { from: review, to: done, when: approved }
  - { from: review, to: implement, when: request-changes }
  - { from: review, to: declined, when: declined }

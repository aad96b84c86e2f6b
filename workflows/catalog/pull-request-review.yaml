id: pull-request-review
name: Pull Request Review
description: >-
  An agent reads the pull request that the task names, and posts one review with comments on its
  lines. No file is changed. Use it to review someone's pull request.
version: "1.0"
start: review

nodes:
  - id: review
    type: review_pull_request
    label: Review
    prompt: |
      Look for what would go wrong once this is merged: wrong results, broken callers, lost data,
      security holes, and new behaviour with no test. Read the code around a change before you
      object to it. Report only what you can point to, each with the case that fails and the fix.
      Leave style to the linters. If you find nothing, say so in a sentence.

  - id: done
    type: terminal
    label: Done
    outcome: success

edges:
  - { from: review, to: done }

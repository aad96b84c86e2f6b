id: confirmed
name: Confirmed
description: Has a part of each kind, so that a new field on any of them would show.
start: split
base_branch: main
max_turns: 20
inputs:
  - { key: topic, default: prices }
limits: { review_rounds: 2 }
stages:
  - { id: work, label: Work }
triggers:
  - { type: schedule, interval: daily, time_of_day: "02:00", timezone: Europe/Paris }
  - type: event
    event_name: github.issues.labeled
    if: [{ has_label: { label: research } }]
nodes:
  - { id: split, type: fan_out }
  - { id: a, type: prompt, prompt: Write a.md., independent: true, declared_output_paths: [a.md] }
  - { id: b, type: prompt, prompt: Write b.md., independent: true, declared_output_paths: [b.md] }
  - { id: join, type: fan_in }
  - { id: sum, type: prompt, prompt: Sum up., outputs: [{ key: count, type: number }] }
  - { id: review, type: check, gate_kind: human-review, branches: [approved, request-changes] }
  - { id: done, type: terminal }
edges:
  - { from: split, to: a }
  - { from: split, to: b }
  - { from: a, to: join }
  - { from: b, to: join }
  - { from: join, to: sum }
  - { from: sum, to: review }
  - { from: review, to: done, when: approved }
  - { from: review, to: sum, when: request-changes }

id: pm-discovery
name: Product Discovery
description: >-
  Researches customer evidence and feasibility side by side, and turns them into a recommendation.
  Use it for deciding what to build, or drafting a specification.
version: "1.1"
start: discovery-fan-out

nodes:
  - id: discovery-fan-out
    type: fan_out
    label: Start research

  - id: customer-signal-research
    type: prompt
    label: Customer signals
    role: customer-researcher
    independent: true
    declared_output_paths: [customer-signals.md]
    overwrite: true
    prompt: |
      Write only customer-signals.md: who has the problem, how often, what it costs them and what
      they do now, from the task, the repository and the web, where you have it. Give findings
      strongest first, with confidence and the file or opened page that each rests on; the contrary
      evidence; and who is missing from the sample. If evidence is thin, say so at the top, and give
      labelled hypotheses with a cheap test for each. Replace an earlier discovery's text. Report
      the main finding.

  - id: technical-feasibility-research
    type: prompt
    label: Technical feasibility
    role: prototype-designer
    independent: true
    declared_output_paths: [technical-feasibility.md]
    overwrite: true
    prompt: |
      Write only technical-feasibility.md: what exists and can be reused, with file references; two
      or three options, one of them the smallest that tests the idea, each with its risks and
      relative size; and the riskiest assumption. Run a quick experiment where it settles a doubt.
      Keep what you verified apart from what you assume, cite each page that you opened, and give no
      dates. Replace an earlier discovery's text. Report the option that you favour.

  - id: discovery-fan-in
    type: fan_in
    label: Join research
    target: discovery-fan-out

  - id: synthesis
    type: prompt
    label: Synthesis
    role: lead-pm
    prompt: |
      From customer-signals.md and technical-feasibility.md, write one document, where the task or
      the repository puts it, or else as discovery-recommendation.md. Lead with build, test further
      or stop, and why. Then the problem, the options, the smallest valuable scope, the measure of
      success, and what would change your mind. Trace each claim to the research: thin evidence
      calls for an experiment. Report the decisions that you need from the reader.

  - id: review
    type: peer_review
    label: Stakeholder review
    role: product-marketing-manager
    prompt: |
      Read the recommendation as those who must fund, sell, support and adopt it would. Fail it for
      a claim that the research does not bear, an unclear audience or benefit, or a measure of
      success that could not show failure. Where you only disagree, pass it, and tell the approver
      your strongest objections.

  - id: review-gate
    type: check
    label: Human review
    gate_kind: human-review
    branches: [approved, request-changes, declined]

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: terminal-declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: discovery-fan-out, to: customer-signal-research }
  - { from: discovery-fan-out, to: technical-feasibility-research }
  - { from: customer-signal-research, to: discovery-fan-in }
  - { from: technical-feasibility-research, to: discovery-fan-in }
  - { from: discovery-fan-in, to: synthesis }
  - { from: synthesis, to: review }
  - { from: review, to: review-gate, when: pass }
  - { from: review, to: synthesis, when: fail }
  - { from: review-gate, to: done, when: approved }
  - { from: review-gate, to: synthesis, when: request-changes }
  - { from: review-gate, to: terminal-declined, when: declined }

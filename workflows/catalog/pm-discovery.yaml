id: pm-discovery
name: Product Discovery
description: >-
  Researches customer evidence and technical feasibility side by side, then turns them into a
  recommendation for a person to approve. Use it to frame an opportunity, analyse requirements or
  draft a specification. It produces documents, not code.
version: "1.0"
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
    prompt: |
      Find out what the evidence says about the customer's problem. Write only customer-signals.md.

      Use the task and what the repository holds: interviews, support requests, feedback, usage data
      and earlier decisions. Look for who has the problem, in what situation, how often, what it
      costs them and what they do about it now. Weigh what people did above what they said they
      would do, and look behind a requested feature for the need. Count independent sources, not
      mentions. Search as hard for evidence against the idea as for it.

      Set out the segments; the findings, strongest first, each with its sources and your
      confidence; the contrary evidence; who is missing from the sample; and the questions to ask
      next. Quote exactly, and leave out personal details. Never invent a customer, a quotation or a
      market figure. If there is little or no evidence, say so at the top, and give labelled
      hypotheses with a cheap way to test each.

      In your final message give the main findings and how far they can be trusted.

  - id: technical-feasibility-research
    type: prompt
    label: Technical feasibility
    role: prototype-designer
    independent: true
    declared_output_paths: [technical-feasibility.md]
    prompt: |
      Find out what it would take to deliver this. Write only technical-feasibility.md, and leave no
      prototype behind.

      Study what exists: the code, data and integrations, or in a repository of documents the
      systems and processes that they describe. Identify what can be reused, what must change, and
      the constraints of scale, privacy, security and compatibility. Where a quick experiment would
      settle a doubt, run it and record the result.

      Set out the current state, with file references; two or three real options, one of them the
      smallest thing that could test the idea; and for each its dependencies, risks, running cost
      and relative size, with the reasoning behind that size. End with the riskiest assumption and
      the cheapest experiment that would resolve it. Keep what you verified apart from what you
      assume, and give no dates. Whether customers want it is not your question.

      In your final message say whether it is feasible, which option you favour, and the largest
      unknown.

  - id: discovery-fan-in
    type: fan_in
    label: Join research
    target: discovery-fan-out

  - id: synthesis
    type: prompt
    label: Synthesis
    role: lead-pm
    prompt: |
      Turn the research into a decision. Read customer-signals.md and technical-feasibility.md in
      full, then write one document, where the task says or where the repository keeps such
      documents, or else as discovery-recommendation.md.

      Lead with the recommendation: build, test further or stop, with the reason and your
      confidence. Follow it with the problem and who has it; the options, including doing nothing;
      the smallest valuable scope, as testable requirements; what is out of scope; how success will
      be measured, with a baseline or a way to get one; the risks; and the evidence that would
      change your mind.

      Trace each claim to the research, and do not promote a hypothesis to a finding. Where need and
      feasibility pull apart, show the trade-off and choose. Thin evidence calls for an experiment,
      not a confident plan. If there is feedback from a review, deal with every point in the same
      document.

      In your final message give the file, the recommendation and the decisions that you need from
      the reader.

  - id: review
    type: prompt
    label: Stakeholder review
    role: product-marketing-manager
    prompt: |
      Read the recommendation as the people who must fund, sell, support and adopt it would, and
      check it against the two research documents.

      Is it clear who this is for, what they use today, and why they would switch? Can the benefit
      be said in one sentence that the evidence supports? Would the measures of success show a
      failure? What has been overlooked in pricing, launch, support, legal duties or the effect on
      existing customers?

      Correct unclear wording and overstated claims in place. Do not alter the recommendation or its
      scope, and add no files; where you disagree, say so to the approver.

      Your final message briefs that person: the decision asked of them, whether the evidence bears
      it, the strongest objections with what would answer each, and the edits that you made.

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
  - { from: review, to: review-gate }
  - { from: review-gate, to: done, when: approved }
  - { from: review-gate, to: synthesis, when: request-changes }
  - { from: review-gate, to: terminal-declined, when: declined }

id: ai-agent-engineering
title: AI Agent Engineering
description: Build, evaluate and harden agents and their prompts.
role_ids:
  - agent-architect
  - prompt-engineer
  - agent-evaluator
  - ai-safety-reviewer
  - backend-engineer
  - qa-engineer
  - docs-writer

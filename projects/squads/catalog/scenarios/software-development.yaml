id: software-development
title: Software Development
description: Design, build, test and ship changes to a codebase.
role_ids:
  - backend-engineer
  - frontend-engineer
  - lead-architect
  - security-engineer
  - devops-engineer
  - qa-engineer
  - docs-writer

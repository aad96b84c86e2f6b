id: pm-and-software-development
title: Product & Software Delivery
description: Take an idea from discovery to shipped code.
role_ids:
  - backend-engineer
  - frontend-engineer
  - lead-architect
  - security-engineer
  - devops-engineer
  - qa-engineer
  - docs-writer
  - lead-pm
  - customer-researcher
  - prototype-designer
  - product-marketing-manager
  - ux-designer

id: product-management
title: Product Management
description: Find out what customers need, and specify what to build.
role_ids:
  - lead-pm
  - customer-researcher
  - prototype-designer
  - docs-writer
  - product-marketing-manager
  - ux-designer

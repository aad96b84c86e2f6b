id: content-authoring
title: Content Authoring
description: Research, write and edit documentation and articles.
role_ids:
  - writer
  - lead-researcher
  - editor

"""Skills: Markdown playbooks in the SKILL.md convention, which a workflow hands to its agents."""

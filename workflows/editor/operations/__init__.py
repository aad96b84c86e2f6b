"""What the editor does to a draft's text, through ``projects.base.yaml``. No Django here."""

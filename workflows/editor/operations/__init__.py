"""What the editor does to a draft's text, through ``workflows.text``. No Django here."""

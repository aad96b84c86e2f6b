"""Links by which an owner brings someone into a project."""

"""What a person says and edits while they review a change."""

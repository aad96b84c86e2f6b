"""Working on a change under review: comments, questions, edits and taking it over."""

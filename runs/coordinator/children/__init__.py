"""Child runs: the one mechanism under fans, work plans and composed stages."""

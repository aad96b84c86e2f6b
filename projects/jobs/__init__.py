"""Short model work outside a run, such as drafting a blueprint, that survives a worker's death.

A feature defines a ``worker.JobKind``, asks the model with ``asking.ask``, and passes the kind's
dotted path to ``actions.start_job``. ``api.JobRoutes`` and ``jobs/progress.html`` show the job.
"""

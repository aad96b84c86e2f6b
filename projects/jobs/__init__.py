"""Work outside a run that survives a worker's death.

All of it is a ``tasks.Task``, queued as a row and carried out by ``claiming``. A job is the task
that asks a model and has a result to show, such as drafting a blueprint: a feature defines a
``worker.JobKind``, asks with ``asking.ask``, and passes the kind to ``actions.start_job``.
``api.JobRoutes`` and ``projects/jobs/progress.html`` show the job.
"""

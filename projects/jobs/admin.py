from django.contrib import admin
from django_q.admin import Failure, OrmQ, Schedule, Success

from projects.admin_access import ReadOnly, SiteAdminOnly
from projects.jobs.models import Job, QueuedTask

# django-q2 runs the workers, but what is put into its own queue reaches none of them.
admin.site.unregister([Failure, OrmQ, Schedule, Success])


@admin.register(QueuedTask)
class QueuedTaskAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["name", "subject_id", "claimable_at", "lease_owner", "attempts"]
    list_filter = ["name"]


@admin.register(Job)
class JobAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["created_at", "kind", "user", "project", "status", "attempt"]
    list_filter = ["status", "kind"]
    list_select_related = ["user", "project"]

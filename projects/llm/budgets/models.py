from datetime import date, timedelta
from decimal import Decimal

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from projects.models import Project
from projects.people.accounts.models import User
from projects.settings.schema import MAX_TOKENS, MAX_USD

TOKENS = [MinValueValidator(1), MaxValueValidator(MAX_TOKENS)]
USD = [MinValueValidator(Decimal("0.000001")), MaxValueValidator(MAX_USD)]


class Scope(models.TextChoices):
    RUN = "run", "The run's budget"
    PROJECT_DAY = "project_day", "The project's budget for the day"
    SITE_DAY = "site_day", "The site's budget for the day"
    SITE_MONTH = "site_month", "The site's budget for the month"

    def period(self, today: date) -> tuple[date, date] | None:
        """Its first day, and the first day of the next. A run's budget never starts afresh."""
        if self is Scope.RUN:
            return None
        if self is Scope.SITE_MONTH:
            first = today.replace(day=1)
            return first, (first + timedelta(days=31)).replace(day=1)
        return today, today + timedelta(days=1)


SITE_SCOPES = (Scope.SITE_DAY, Scope.SITE_MONTH)


class SiteBudget(models.Model):
    """What all projects may spend together. There is at most one row, and empty means no limit."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    tokens_per_day = models.PositiveBigIntegerField(null=True, blank=True, validators=TOKENS)
    usd_per_day = models.DecimalField(
        "US dollars per day", max_digits=13, decimal_places=6, null=True, blank=True, validators=USD
    )
    tokens_per_month = models.PositiveBigIntegerField(null=True, blank=True, validators=TOKENS)
    usd_per_month = models.DecimalField(
        "US dollars per month",
        max_digits=13,
        decimal_places=6,
        null=True,
        blank=True,
        validators=USD,
    )

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_site_budget")]

    def __str__(self) -> str:
        return "The site's budget"

    @classmethod
    def current(cls) -> "SiteBudget":
        return cls.objects.first() or cls()


class Grant(models.Model):
    """An amount added to one run's budget, or to one day's or month's. The setting stays."""

    scope = models.CharField(max_length=20, choices=Scope)
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    budget_id = models.UUIDField(null=True, blank=True, db_index=True)
    period_start = models.DateField(null=True, blank=True, db_index=True)
    tokens = models.PositiveBigIntegerField(default=0)
    usd = models.DecimalField("US dollars", max_digits=17, decimal_places=8, default=0)
    granted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.get_scope_display()}, raised"

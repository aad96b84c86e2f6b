from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """A person. A superuser is a site admin, and an owner of every project."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class MemoryConfig(AppConfig):
    name = "memory"
    verbose_name = "Team memory"

    def ready(self) -> None:
        from memory.mirror.importing import import_with_roster
        from memory.search import index
        from projects.squads.files.importing import roster_confirmed

        roster_confirmed.connect(import_with_roster)
        pre_migrate.connect(index.take_down, sender=self)
        post_migrate.connect(index.put_up, sender=self)

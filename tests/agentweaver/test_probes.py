import pytest
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db]


def statuses(client):
    return [client.get(path).status_code for path in ("/healthz", "/readyz")]


def test_a_load_balancer_needs_no_account_no_known_host_and_no_tls(settings):
    settings.SECURE_SSL_REDIRECT = True
    balancer = Client(headers={"Host": "10.1.2.3:8000"})

    assert statuses(balancer) == [200, 200]
    assert balancer.head("/readyz").status_code == 200
    assert balancer.post("/readyz").status_code == 405
    assert "no-store" in balancer.get("/readyz")["Cache-Control"]
    assert balancer.get("/").status_code == 400


def test_without_its_database_the_site_lives_and_only_the_log_says_why(client, caplog):
    def refuse(*query):
        raise OperationalError("db.internal refused the connection")

    with connection.execute_wrapper(refuse):
        assert statuses(client) == [200, 503]
        assert client.get("/readyz").text == "not ready\n"
    assert "db.internal refused" in caplog.text
    assert statuses(client) == [200, 200]


def test_a_newer_schema_is_ready_and_an_older_one_is_not(client, caplog):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("runs", "9999_from_the_next_version")
    assert statuses(client) == [200, 200]

    recorder.migration_qs.filter(app="memory").delete()

    assert statuses(client) == [200, 503]
    assert "lacks the migration memory." in caplog.text


def test_a_site_that_has_lost_its_data_directory_is_not_ready(client, home, caplog):
    home.rmdir()

    assert statuses(client) == [200, 503]
    assert "data directory cannot be written" in caplog.text

from django.urls import URLPattern, path

from runs.intake.search import views

app_name = "search"

urlpatterns = [path("search/", views.results, name="results")]
api_urlpatterns: list[URLPattern] = []

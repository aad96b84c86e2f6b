from django.urls import path

from runs.pages import listing, views

app_name = "runs"

urlpatterns = [
    path("projects/<uuid:project_id>/", listing.run_list, name="list"),
    path("projects/<uuid:project_id>/runs/new/", listing.new_run, name="new"),
    path("runs/<uuid:run_id>/", views.run_detail, name="detail"),
    path("demo/", listing.demo, name="demo"),
]

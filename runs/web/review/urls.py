"""Below a run's address."""

from django.urls import path

from runs.web.review import api, views

urlpatterns = [
    path("review/", views.review, name="review"),
    path("review/ask/", views.ask, name="ask"),
    path("review/edit/", views.edit_file, name="edit_file"),
    path("review/drop/", views.drop_file, name="drop_file"),
    path("review/undo/", views.undo_edit, name="undo_edit"),
    path("take-over/", views.take_over, name="take_over"),
    path("hand-back/", views.hand_back, name="hand_back"),
]

api_urlpatterns = [
    path("comments", api.CommentList.as_view()),
    path("edits", api.FileEdits.as_view()),
    path("take-over", api.TakeOver.as_view()),
    path("hand-back", api.HandBack.as_view()),
]

from django.urls import path

from workflows import api

urlpatterns = [
    path("workflows/grammar", api.GrammarView.as_view()),
]

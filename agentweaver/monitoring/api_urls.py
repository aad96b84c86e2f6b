from django.urls import path

from agentweaver.monitoring import api

urlpatterns = [path("metrics", api.Metrics.as_view())]

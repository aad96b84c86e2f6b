from django.urls import path

from runs.live.consumers import RunConsumer

websocket_urlpatterns = [path("runs/<uuid:run_id>/live/<int:after>/", RunConsumer.as_asgi())]

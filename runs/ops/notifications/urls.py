from django.urls import path

from runs.ops.notifications import api, browser, views

app_name = "notifications"

urlpatterns = [
    path("needs-you/count/", browser.count, name="count"),
    path("needs-you/notices/", browser.notices, name="notices"),
    path("notifications/", views.preferences, name="settings"),
    path("notifications/chat/", views.connect_chat, name="connect_chat"),
    path("notifications/chat/remove/", views.disconnect_chat, name="disconnect_chat"),
    path("notifications/chat/test/", views.try_chat, name="try_chat"),
]

api_urlpatterns = [
    path("needs-you", api.NeedsYou.as_view()),
    path("notifications", api.NotificationSettings.as_view()),
    path("notifications/chat", api.ChatAddress.as_view()),
    path("notifications/test", api.NotificationTest.as_view()),
]

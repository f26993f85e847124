from django.urls import path

from taxonomy import views

admin_pages = [
    path("tree", views.tree_level, name="tree"),
]
urlpatterns = [
    path("types", views.types, name="types"),
]

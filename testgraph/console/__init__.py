"""The Django admin: read-only lists, and the site's own pages for every change."""

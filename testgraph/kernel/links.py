from django.conf import settings

PAGES = {
    "sub": "subjects",
    "exp": "experiences",
    "clm": "claims",
    "dlb": "deliberations",
    "typ": "types",
}


def path_of(record_id: str) -> str:
    return f"/{PAGES.get(record_id[:3], 'records')}/{record_id}"


def url_of(record_id: str) -> str:
    return settings.BASE_URL + path_of(record_id)

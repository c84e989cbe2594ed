"""Random refactorings of django-helpdesk with its demo site, judged by its own tests."""

from benchmarks.python_soaks import Project, soak

_NEEDS = """
    django==4.2.30 djangorestframework==3.17.2 django-bootstrap4-form django-model-utils django-cleanup celery akismet
    email-reply-parser markdown beautifulsoup4 lxml pytz oauthlib requests_oauthlib requests pysocks
    pytest==9.2.0 pytest-django mock freezegun numpy factory_boy faker pillow
"""
# The source distribution lacks the settings of its tests.
_SETTINGS = """\
import os

os.environ["HELPDESK_TEAMS_MODE_ENABLED"] = "false"

from demodesk.config.settings import *

ROOT_URLCONF = "helpdesk.tests.urls"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""

if __name__ == "__main__":
    soak(
        Project(
            "django-helpdesk==1.3.0",
            _NEEDS.split(),
            edited="helpdesk/(?!tests/)",
            path=[".", "demo"],
            # The tests of webhooks listen on fixed ports.
            options=["--ds=soak_settings", "--ignore=demo", "--ignore=helpdesk/tests/test_webhooks.py"],
            added={"soak_settings.py": _SETTINGS},
        )
    )

"""What frameworks and tools find by its name or its place. Every refactoring asks this one table.

    class Signup(forms.Form):
        def clean_email(self): ...

No code calls `clean_email`, so renaming it, deleting it or changing its parameters would all pass the check.

The table holds what can be told from a name, a path, a base or a decorator, whether or not the library is installed.
It need not be complete: `rename/library_uses.py` takes any member of a library's heir that the project never uses
to be there for that library.
"""

from dataclasses import dataclass
from enum import Enum, auto


class Goes(Enum):
    """What a framework goes by, beyond whether something fits the convention at all."""

    NAME = auto()
    MODULE = auto()
    APP = auto()


@dataclass(frozen=True)
class Convention:
    """Each field is a regular expression that must match if it is given. `path` matches the end of the file's path.

    `member_of` and `derives_from` are for a base outside the project, of the class around it and of itself. If it
    `can_be_named`, a decorator that is given a name does not count. `library` must be imported somewhere.
    """

    says: str
    name: str = ""
    path: str = ""
    member_of: str = ""
    derives_from: str = ""
    decorator: str = ""
    library: str = ""
    # What the file's text must have, and must not.
    having: bytes = b""
    unless: bytes = b""
    goes_by: tuple[Goes, ...] = (Goes.NAME,)
    # Whether a name that comes to fit it is as good as any other, such as one more constant among the settings.
    is_open: bool = False
    can_be_named: bool = False
    # Whether the framework is told which module to look in.
    is_pointed_at: bool = False


_TESTS = r"test[^/]*\.py|[^/]*_test\.py|conftest\.py"
_SETTINGS = r"(?:\w*settings\w*|settings/\w+)\.py"
_VERBS = "get|post|put|patch|delete|head|options|trace"
_DJANGO = r"(?!django\.test\.)(?:django|rest_framework|django_filters|django_tables2)\..*"
ANY_CLASS = ".*"

SYMBOLS = (
    Convention("pytest calls it", r"pytest_\w+|pytestmark|collect_ignore(?:_glob)?", _TESTS),
    Convention(
        "The test runner calls it",
        r"load_tests|(?:setUp|tearDown)Module|(?:setup|teardown)_(?:module|function)",
        _TESTS,
    ),
    Convention("pytest calls it", r"(?:setup|teardown)_(?:class|method)|pytestmark", _TESTS, ANY_CLASS),
    Convention(
        "Django names a table after the model",
        derives_from=r"django\..*\.(?:Model|Abstract\w*User)",
        goes_by=(Goes.NAME, Goes.APP),
    ),
    Convention(
        "The ORM names a table after the model", derives_from=r"db\.Model|(?:peewee|tortoise|sqlmodel|mongoengine)\..*"
    ),
    Convention("The GraphQL schema has its name", derives_from=r"graphene\w*\..*"),
    Convention("Django calls it for the field of that name", r"clean_\w+", member_of=_DJANGO),
    Convention(
        "The framework calls it for the field of that name",
        r"(?:validate|filter|render|prepare|resolve)_\w+",
        member_of=r".*(?:Serializer|Form|Table|Index|ObjectType)",
    ),
    Convention("The serializer calls it for the field of that name", r"get_\w+", member_of=r".*Serializer"),
    Convention(
        "It is called for requests of that method", _VERBS, member_of=r".*(?:View|ViewSet|Resource|Endpoint|Handler)"
    ),
    Convention("The router calls it", "list|create|retrieve|update|partial_update|destroy", member_of=r".*ViewSet"),
    Convention(
        "The feed or the sitemap reads it",
        r"item\w*|title|link|description|location|lastmod",
        member_of=r"django\..*\.(?:Feed|Sitemap)",
    ),
    Convention("Django makes each query of the manager from it", "get_queryset", member_of=r"django\..*Manager"),
    Convention("The library reads its options there", "Meta|Media|Config", member_of=r".+"),
    Convention("Django's admin calls it", "get_absolute_url|natural_key|get_by_natural_key", member_of=_DJANGO),
    Convention(
        "Django calls it on a middleware",
        "process_(?:view|exception|template_response|request|response)",
        member_of=ANY_CLASS,
        library="django",
    ),
    Convention(
        "Django calls it on a backend or a router",
        "authenticate|get_user|db_for_(?:read|write)|allow_(?:relation|migrate)",
        r"\w*(?:backend|router|auth)\w*\.py",
        ANY_CLASS,
        library="django",
    ),
    Convention(
        "Django reads it from the settings",
        r"[A-Z][A-Z\d_]*",
        _SETTINGS,
        library="django",
        # An app often has a settings.py that only reads the site's.
        unless=b"from django.conf import settings",
        goes_by=(Goes.NAME, Goes.MODULE),
        is_open=True,
        is_pointed_at=True,
    ),
    Convention(
        "Django reads it from the URL configuration",
        r"urlpatterns|app_name|handler\d\d\d",
        library="django",
        goes_by=(Goes.NAME, Goes.MODULE),
        is_pointed_at=True,
    ),
    Convention("Django runs it as the command", "Command", r"management/commands/\w+\.py"),
    Convention("Django runs it as the migration", "Migration", r"migrations/\w+\.py"),
    Convention("Django loads the tags from it", "register", r"templatetags/\w+\.py"),
    Convention(
        "Django looks for it in apps.py", path=r"apps\.py", derives_from=r"django\..*\.AppConfig", goes_by=(Goes.APP,)
    ),
    Convention(
        "Django finds what it registers in admin.py",
        path=r"admin(?:/\w+)?\.py",
        decorator="register",
        goes_by=(Goes.APP,),
    ),
    Convention(
        "A template can load it from there",
        path=r"templatetags/\w+\.py",
        decorator=r"filter|\w*tag",
        goes_by=(Goes.MODULE,),
    ),
    Convention(
        "Alembic reads it from the migration",
        "upgrade|downgrade|(?:down_)?revision|branch_labels|depends_on",
        r"versions/\w+\.py",
    ),
    Convention("The server loads it", "application|app|create_app|make_app", r"(?:[wa]sgi|app)\.py"),
    Convention(
        "Sphinx or Gunicorn reads its settings there",
        r"[a-z]\w*",
        r"(?:docs?|source)/conf\.py|gunicorn[._]conf\w*\.py",
        is_open=True,
    ),
    Convention(
        "The command or the tool is named after it", decorator="command|group|session|tool|action", can_be_named=True
    ),
    Convention(
        "Queued tasks name it and its module",
        decorator=r"(?:shared_|db_|periodic_|db_periodic_)?task|actor",
        goes_by=(Goes.NAME, Goes.MODULE),
    ),
    Convention(
        "The base class calls it by that name",
        r"_?(?:do|visit|depart|on|action|handle|help|complete|watch|key|compute|http)_\w+",
        member_of=r"(?!builtins\.|unittest\.).+",
    ),
)

FILES = (
    Convention("pytest loads it for the tests beside it", path=r"conftest\.py", goes_by=(Goes.MODULE,)),
    Convention("The test runner collects it", path=r"test[^/]*\.py|[^/]*_test\.py", having=b"def test", goes_by=()),
    Convention(
        "Django loads it from each app",
        path=r"(?:admin|models|apps)(?:/__init__)?\.py",
        library="django",
        goes_by=(Goes.APP,),
    ),
    Convention(
        "It is loaded from each app",
        path=r"(?:tasks|search_indexes|wagtail_hooks)\.py",
        library="django",
        goes_by=(Goes.APP,),
    ),
    Convention("Django names a command after it", path=r"management/commands/[^_/]\w*\.py"),
    Convention("Templates load it by its name", path=r"templatetags/[^_/]\w*\.py"),
    Convention(
        "The database records the migration by its name", path=r"migrations/[^_/]\w*\.py", goes_by=(Goes.NAME, Goes.APP)
    ),
    Convention(
        "Alembic looks for it there",
        path=r"versions/\w+\.py|(?:alembic|migrations)/env\.py",
        library="alembic",
        goes_by=(Goes.APP,),
    ),
    Convention("`python -m` runs it", path=r"__main__\.py", goes_by=(Goes.APP,)),
    Convention(
        "A tool looks for it there",
        path=r"(?:setup|manage|noxfile|fabfile|sitecustomize|[wa]sgi|gunicorn\.conf|(?:docs?|source)/conf)\.py",
        goes_by=(Goes.MODULE,),
    ),
)

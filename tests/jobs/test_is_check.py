"""Which jobs count for or against a snapshot."""

import sys

import pytest

from pando.backend.jobs.command_folders import place_elsewhere
from pando.backend.jobs.is_check import is_check
from support.processes import eventually
from support.projects import write_files
from support.siblings import mode, run, sibling_of  # noqa: F401

CHECKS = (
    "npm test;  build;  status && build;  cd web && CI=1 pnpm --filter api run test:unit 2>&1;  npx tsc --noEmit;  "
    "timeout 60 .venv/bin/python -m pytest -q >log;  set -o pipefail; make lint | tail;  ./run-tests.sh;  "
    "node --test;  uv run ruff check .;  # why\nnpm run build &&\n  echo ok\n;  (cd a && cargo test);  "
    "./manage.py test;  python manage.py test polls;  python3.12 -W error site/manage.py check;  django-admin test;  "
    "python -m django test;  uv run --with pytest-cov --group dev pytest;  uv run manage.py test;  poetry run pytest;  "
    "source .venv/bin/activate && pytest -v;  . venv/bin/activate; pytest;  coverage run --source app manage.py test;  "
    "conda run -n shop pytest;  tox;  tox -e py312;  uvx nox -s tests;  hatch test;  go test ./...;  go vet ./...;  "
    "cargo +nightly clippy;  cargo nextest run;  cargo t;  cargo check;  mvn -q clean verify;  ./mvnw package;  "
    "./gradlew :app:testDebugUnitTest;  gradle clean build;  dotnet test;  ctest --output-on-failure;  "
    "cmake --build out;  bundle exec rspec;  bin/rails test;  vendor/bin/phpunit;  php artisan test;  mix test;  "
    "npx svelte-check;  npm t;  npm run type-check;  pnpm exec vitest run;  pnpm -r typecheck;  npx vitest@3 run;  "
    "make clean test;  make -j 4 -C lib check;  black --check .;  npx playwright test;  python test_install.py;  "
    "node --import tsx --test;  pytest > out.txt 2>&1;  npm test -- --run;  yarn workspace api test;  pytest;"
)
OTHERS = (
    "tasks done 1;  echo npm test;  cat test.ts;  test -f a;  ls build;  npm test | tail;  npm test || true;  "
    "npm test; echo done;  npm test\necho done;  npm test &;  true || npm test;  npm install jest;  npm ci;  "
    "tsc --version;  echo 'a && npm test';  node -e 'test()';  echo 'open;  ruff format;  # npm test;  "
    "pip install pytest;  python -m pip install tox;  uv add --dev pytest;  uv tool install tox;  poetry add mypy;  "
    "uv run --with pytest python app.py;  conda run -n test python app.py;  conda create -n test;  cargo new test;  "
    "cargo add test;  cargo install cargo-nextest;  cargo nextest list;  go mod init test;  go test -list .;  "
    "dotnet new test;  ./manage.py migrate;  python manage.py startapp test;  python manage.py testserver;  "
    "pytest --version;  pytest --co;  tsc -v;  tox -l;  tox --notest;  nox --list;  ctest -N;  npx vitest list;  "
    "make -n test;  make clean-build;  make -C test clean;  npm run install-test-deps;  gradle -x test run;  "
    "cmake -B build;  timeout 5 test -f a;  ruff check --exit-zero;  npx playwright install;  which pytest;  "
    "! pytest;  cat > pytest;  python app.py > test;  mvn dependency:tree;  "
)
PYTEST = f"{sys.executable} -m pytest -q"
FILES = {
    "tsconfig.json": None,
    "lib/shop.py": "TOTAL = 1\n",
    "test_shop.py": "from lib import shop\n\n\ndef test_total():\n    assert shop.TOTAL == 2\n",
    "test.sh": "grep -q 2 lib/shop.py || test -e lib/extra.txt\n",
    ".gitignore": "generated/\n*.tmp.py\nnode_modules\n",
}


def marks(opened):
    return opened.ok("job-marks", by=None)["marks"]


def test_only_a_command_whose_exit_code_is_that_of_a_check_counts():
    assert [each for each in CHECKS.split(";  ") if not is_check(each)] == []
    assert [each for each in OTHERS.split(";  ") if is_check(each)] == []


def test_a_check_must_run_on_the_project(tmp_path):
    write_files(tmp_path, {"shop/tests/a.py": "", "shop/manage.py": "", "shop/bin/python": "", "here/web/a.ts": ""})
    (tmp_path / "here/link").symlink_to("../shop")
    inside = (
        "cd web && npm test;  (cd /tmp && ls) && pytest;  cd /tmp; cd - && pytest;  pushd ..; popd; pytest;  "
        f"cd {tmp_path}/here/web && jest -t /api/users;  pytest --junitxml=/tmp/a.xml --basetemp /tmp/t >/tmp/log;  "
        'go build -o /tmp/app;  cd web && cd "$(git rev-parse --show-toplevel)" && pytest;  cd out && ctest;  '
        "../shop/bin/python -m pytest -c /dev/null;  PYTHONPATH=src TMPDIR=/tmp pytest;  pytest && cd ..;  "
        "source ../shop/bin/activate && pytest;  npm --prefix web test;  cd web && pytest ../tests"
    )
    outside = (
        "cd ../shop && pytest;  cd /tmp && pytest;  cd; pytest;  cd link && pytest;  cd $SHOP && pytest;  "
        "pushd ~ && pytest;  (cd ../shop; pytest);  pytest -q ../shop/tests;  pytest /tmp/copy;  "
        "npm --prefix=../shop test;  uv run --directory ../shop pytest;  python ../shop/manage.py test;  "
        "PYTHONPATH=../shop pytest;  export PYTHONPATH=src:../shop; pytest;  cd node_modules/left-pad && npm test;  "
        "make -C ../shop test;  pytest && cd ../shop && pytest;  pytest ../shop/tests/a.py::test_one"
    )
    place = lambda command: place_elsewhere(command, tmp_path / "here", {"web"})  # noqa: E731
    assert [each for each in inside.split(";  ") if place(each)] == []
    assert [each for each in outside.split(";  ") if not place(each)] == []


@pytest.mark.usefixtures("mode")
def test_a_job_that_passes_on_other_files_marks_nothing(project):
    opened = project(FILES)
    fix, restore = "sed -i s/1/2/ lib/shop.py", "sed -i s/2/1/ lib/shop.py"
    in_place = "cp -p lib/shop.py /tmp/kept-$PANDO_JOB && echo 'TOTAL = 2' > lib/shop.py"
    for command, named in (
        (f"{fix} && sh test.sh && {restore}", "lib/shop.py"),
        (f"{in_place} && sh test.sh && cp -p /tmp/kept-$PANDO_JOB lib/shop.py", "lib/shop.py"),
        ("touch lib/extra.txt && sh test.sh && rm lib/extra.txt", "lib/extra.txt"),
        ("mv lib .lib~ && mkdir lib && echo 2 > lib/shop.py && sh test.sh && rm -r lib && mv .lib~ lib", "lib"),
        ("mkdir -p generated/lib && cd generated && echo 2 > lib/shop.py && sh ../test.sh", "generated"),
        (f"{fix} && {PYTEST}", "lib/shop.py"),
        (PYTEST, "There were drafts (lib/shop.py)"),
    ):
        job = run(opened, command)
        assert is_check(command) and job["exitCode"] == 0 and named in job["whyNotCounted"], command
    assert opened.ok("shell", action="read", jobId=job["jobId"])["whyNotCounted"] == job["whyNotCounted"]
    assert marks(opened) == {}
    opened.ok("change", action="keep")
    assert "whyNotCounted" not in run(opened, PYTEST) and marks(opened) == {"2": "passed"}


@pytest.mark.usefixtures("mode")
def test_what_others_write_meanwhile_spoils_a_job(project):
    opened = project(FILES | {"package.json": "{}"})
    sibling = sibling_of(opened)

    def why_not_counted_with(meanwhile):
        command = "echo waiting; until rm generated/go 2>/dev/null; do sleep 0.02; done; sh test.sh"
        job = opened.ok("shell", action="start", command=command)["jobId"]
        eventually(lambda: opened.ok("shell", action="read", jobId=job)["text"])
        meanwhile()
        write_files(sibling, {"generated/go": ""})
        eventually(lambda: opened.ok("shell", action="status", jobId=job, waitMs=30_000)["state"] == "exited")
        return opened.ok("shell", action="status", jobId=job).get("whyNotCounted")

    def save_and_undo():
        for text in ("TOTAL = 2\n", FILES["lib/shop.py"]):
            (sibling / "lib/shop.py").write_text(text)

    def install():
        write_files(sibling, {"node_modules/new/package.json": "{}"})

    assert "lib/shop.py" in why_not_counted_with(save_and_undo)
    assert "conftest.py" in why_not_counted_with(lambda: run(opened, "touch conftest.py; rm conftest.py"))
    assert why_not_counted_with(install) == "The installed packages changed"
    assert marks(opened) == {}
    assert why_not_counted_with(lambda: run(opened, "touch a.tmp.py 4913; rm a.tmp.py 4913")) is None
    assert marks(opened) == {"2": "failed"}


@pytest.mark.usefixtures("mode")
def test_caches_and_reports_spoil_no_job(project):
    leaves = ".coverage tsconfig.tsbuildinfo coverage.xml htmlcov/index.js dist/app.js lib/.mypy_cache/a.json"
    script = f"for f in {leaves} generated/a.ts; do mkdir -p $(dirname $f); date +%N > $f; done\n"
    script += "touch vite.config.ts.timestamp-1-a.mjs scratch.db; rm vite.config.ts.timestamp-* scratch.db\n"
    more = {"lib/shop.py": "TOTAL = 2\n", "build.sh": script, "tsconfig.tsbuildinfo": "", "index.ts": ""}
    opened = project(FILES | more)
    for _ in range(2):
        job = run(opened, f"sh build.sh && {PYTEST} --junitxml=ci/run.xml > printed.txt")
        assert (job["exitCode"], job["draftsPresent"], job.get("whyNotCounted")) == (0, False, None)
        assert marks(opened)[job["snapshotId"]] == "passed"

"""The demo says that git gets its merge wrong. Both merges are compiled and run."""

import asyncio
import shutil
import subprocess

from pando.app.demo.director import Director
from pando.app.demo.script import MERGED_CALL
from pando.app.demo.temporary_project import staged_project
from pando.backend.jobs.sandbox import why_bubblewrap_fails
from pando.backend.languages.typescript.compiler.install import compiler_executable
from support.repositories import git, repository
from support.started import Person

_PRICE = 'import { salePrice } from "./out/index.js"; console.log(salePrice({ sku: "", title: "", cents: 1000 }))'


def sale_price(project):
    """Of something that costs 1,000 cents. The project must compile."""
    options = ["--noEmit", "false", "--rootDir", "src", "--outDir", "out"]
    subprocess.run([compiler_executable(), *options], cwd=project, check=True)
    return int(subprocess.check_output(["node", "--input-type=module", "-e", _PRICE], cwd=project))


def test_git_merges_the_two_forks_cleanly_and_wrongly_and_pando_rightly(tmp_path):
    said = []

    async def say(text, _):
        said.append(text)

    async def decide(director, person):
        """In the other order than the tour's."""
        deciding = asyncio.create_task(director.await_decisions())
        await asyncio.to_thread(person.ok, "review-approve", reviewId="2")
        while MERGED_CALL not in "".join(said):
            assert not deciding.done()
            await asyncio.sleep(0.05)
        await asyncio.to_thread(person.ok, "review-approve", reviewId="1")
        await deciding

    with staged_project() as locations:
        locations.home.mkdir()
        (locations.home / "config.toml").write_text("[jobs]\nconfine = false\n" if why_bubblewrap_fails() else "")
        by_git = repository(shutil.copytree(locations.checkout, tmp_path / "git"))
        with Person(locations.checkout) as person:
            director = Director(person, say)
            asyncio.run(director.work())
            for review in person.ok("review-list")["reviews"]:
                person.ok("export", folder=str(side := tmp_path / review["fork"]), snapshotId=review["snapshotId"])
                git(by_git, "switch", "--create", review["fork"], "main")
                shutil.copytree(side, by_git, dirs_exist_ok=True)
                git(by_git, "add", ".")
                git(by_git, "commit", "-m", review["title"])
            asyncio.run(asyncio.wait_for(decide(director, person), 300))
        by_pando = shutil.copytree(locations.checkout, tmp_path / "pando")

    git(by_git, "merge", "script-b")
    assert [sale_price(each) for each in (tmp_path / "script-b", by_pando, by_git)] == [800, 800, 990]
    assert said[-1].startswith("Only your approval wrote the checkout")

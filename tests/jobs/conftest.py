import pytest

from pando.backend.host.job_commands import offer_commands


@pytest.fixture
def shell(project):
    def opened(files):
        made = project(files)
        offer_commands(made.workspace)
        return made

    return opened

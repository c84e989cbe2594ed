"""The screens, one to a line. Each is reached by the digit of its `NUMBER`."""

from pando.app.workstation.agents.screen import AgentsScreen
from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.jobs.screen import JobsScreen
from pando.app.workstation.pano.screen import PanoScreen
from pando.app.workstation.review.screen import ReviewScreen
from pando.app.workstation.screen import WorkstationScreen

SCREENS: list[type[WorkstationScreen]] = [
    CodeScreen,
    ReviewScreen,
    PanoScreen,
    JobsScreen,
    AgentsScreen,
]

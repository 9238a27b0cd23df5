"""How much of the machine a run takes."""

from woodduck.config.study import Study
from woodduck.warehouse import Resources


def resources_for(study: Study) -> Resources:
    return Resources(study.threads, study.memory)

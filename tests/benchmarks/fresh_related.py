"""The same race on other tasks. --related-data names the folder that related_sets.py has filled."""

import shutil
from pathlib import Path

from related_racing import standings


def figures(scratch, options):
    for folder in filter(Path.is_dir, options.related_data.resolve().iterdir()):
        (scratch / folder.name).symlink_to(folder)
    tasks = shutil.copy(Path(__file__).with_name("related_tasks.toml"), scratch)
    return standings(tasks, options)

"""Where this installation's programs are."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path


def path_of(name: str) -> str | None:
    """The whole path, as another shell's PATH may not be this one's."""
    folders = [Path(sys.argv[0]).parent, sysconfig.get_path("scripts"), Path(sys.executable).parent]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders))) or shutil.which(name)
    return found and Path(found).absolute().as_posix()

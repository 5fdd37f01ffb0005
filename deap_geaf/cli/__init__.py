"""The ``deap-geaf`` command. Heavy imports wait until a command runs, so ``--help`` is quick."""

import io
import sys

from deap_geaf.cli.commands import app
from deap_geaf.errors import InputError, MissingExtra


def main() -> None:
    """Run a command. What the user can mend is reported in one line, without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' names may not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, MissingExtra) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"Error: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(1)

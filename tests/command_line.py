"""The command line, run in the test's own process."""

import contextlib
import io
from subprocess import CompletedProcess
from unittest import mock

from gridbid.cli import main


def command(*arguments):
    """An error that the command does not word is raised here."""
    out, said, code = io.StringIO(), io.StringIO(), 0
    with mock.patch("sys.argv", ["gridbid", *arguments]), contextlib.redirect_stdout(out):
        try:
            with contextlib.redirect_stderr(said):
                main()
        except SystemExit as stop:
            code = stop.code
    return CompletedProcess(arguments, code, out.getvalue(), said.getvalue())

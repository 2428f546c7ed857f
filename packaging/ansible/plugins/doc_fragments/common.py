"""The options that all of the collection's modules take."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
notes:
  - Check mode is handrail's dry run, diff mode shows its steps, and a blocker fails the task.
  - The SSH connection that Ansible came in on is protected from a lockout.
options:
  revert_after:
    description: Undo the change after this long, such as C(5m), unless it is kept.
    type: str
  force:
    description: The codes of the blockers to go past.
    type: list
    elements: str
    default: []
  protect:
    description: More connections that must keep working, each C(SOURCE:PORT).
    type: list
    elements: str
    default: []
  strict:
    description: Treat a check that could not run as a blocker.
    type: bool
    default: false
  session:
    description: The session to work in. By default, each run of a play is one.
    type: str
  state_dir:
    description: Where the journal is kept.
    type: path
  reason:
    description: Why, for the history.
    type: str
"""

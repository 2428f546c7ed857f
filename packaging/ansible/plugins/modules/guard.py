#!/usr/bin/python

from __future__ import annotations

from ansible_collections.handrail.host.plugins.module_utils import handrail

DOCUMENTATION = r"""
module: guard
short_description: Rehearse any command on a twin of the host, and then apply what it did
description:
  - The task is changed only if the command changes something. In check mode it runs too, on the twin.
author: The handrail contributors
extends_documentation_fragment: handrail.host.common
options:
  command:
    description: The program and its arguments, as a list or quoted as for a shell. No shell reads them.
    type: raw
    required: true
  network:
    description: Let the command reach other machines. What it sends is real, in check mode too.
    type: bool
    default: false
  live:
    description: Run it on the host itself, under a checkpoint and a timer. It is undone unless it is kept.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let alice read the logs
  handrail.host.guard:
    command: usermod -aG adm alice
"""

RETURN = r"""
report:
  description: What C(handrail --json) printed, with C(status) and C(operation_id) for a change.
  returned: when handrail ran
  type: dict
output:
  description: What handrail and a guarded command printed on stderr.
  returned: when handrail ran
  type: str
rc:
  description: handrail's exit code.
  returned: when handrail ran
  type: int
"""


def main() -> None:
    switch = {"type": "bool", "default": False}
    module = handrail.module_with(
        {"command": {"type": "raw", "required": True}, "network": switch, "live": switch}
    )
    flags = [f"--{name}" for name in ("network", "live") if module.params[name]]
    command = handrail.split(module, module.params["command"])
    handrail.finish(module, ["guard", *flags, "--", *command])


if __name__ == "__main__":
    main()

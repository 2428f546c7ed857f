#!/usr/bin/python

from __future__ import annotations

from ansible_collections.handrail.host.plugins.module_utils import handrail

DOCUMENTATION = r"""
module: run
short_description: Run a handrail command or plan
description:
  - Runs any of handrail's commands, with its checks and its undo.
author: The handrail contributors
extends_documentation_fragment: handrail.host.common
options:
  command:
    description: handrail's arguments, as a list or quoted as for a shell. No shell reads them.
    type: raw
  plan:
    description: The text of a plan file, for C(handrail apply).
    type: str
"""

EXAMPLES = r"""
- name: Allow HTTPS
  handrail.host.run:
    command: firewall add INPUT -p tcp --dport 443 -j ACCEPT

- name: Take back all that this play has changed
  handrail.host.run:
    command: rollback session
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
    module = handrail.module_with(
        {"command": {"type": "raw"}, "plan": {"type": "str"}},
        required_one_of=[("command", "plan")],
        mutually_exclusive=[("command", "plan")],
    )
    plan = module.params["plan"]
    words = handrail.split(module, module.params["command"]) if plan is None else ["apply", "-"]
    handrail.finish(module, words, plan)


if __name__ == "__main__":
    main()

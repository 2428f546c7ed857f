#!/usr/bin/python

from __future__ import annotations

from ansible_collections.handrail.host.plugins.module_utils import handrail

DOCUMENTATION = r"""
module: checkpoint
short_description: Record the host, go back to a record, or delete one
description:
  - With C(revert_after), the host goes back to the new checkpoint unless C(handrail keep) is run in time.
author: The handrail contributors
extends_documentation_fragment: handrail.host.common
options:
  name:
    description: The checkpoint's name.
    type: str
    required: true
  state:
    description: C(present) leaves one of that name as it is, and refuses to arm a timer for it.
    type: str
    choices: [present, restored, absent]
    default: present
  paths:
    description: More files and folders for a new checkpoint to hold.
    type: list
    elements: path
    default: []
"""

EXAMPLES = r"""
- name: Record the host, and go back in ten minutes unless that is kept
  handrail.host.checkpoint:
    name: before
    revert_after: 10m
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
        {
            "name": {"type": "str", "required": True},
            "state": {"default": "present", "choices": ["present", "restored", "absent"]},
            "paths": {"type": "list", "elements": "path", "default": []},
        }
    )
    name, state = module.params["name"], module.params["state"]
    listed = handrail.call(module, ["checkpoint", "list"])["report"].get("checkpoints")
    is_there = any(checkpoint["name"] == name for checkpoint in listed or [])
    is_absent_already = state == "absent" and listed is not None and not is_there
    is_present_already = state == "present" and is_there and not module.params["revert_after"]
    if is_absent_already or is_present_already:
        module.exit_json(changed=False)
    verb = {"present": "create", "restored": "restore", "absent": "delete"}[state]
    paths = [f"--path={path}" for path in module.params["paths"] if state == "present"]
    handrail.finish(module, ["checkpoint", verb, *paths, "--", name])


if __name__ == "__main__":
    main()

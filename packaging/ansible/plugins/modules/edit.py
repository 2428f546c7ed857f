#!/usr/bin/python

from __future__ import annotations

from ansible_collections.handrail.host.plugins.module_utils import handrail

DOCUMENTATION = r"""
module: edit
short_description: Give a file new text, which its own program tests first
description:
  - Whatever reads the file is reloaded, and a trial login comes before the write.
author: The handrail contributors
extends_documentation_fragment: handrail.host.common
options:
  path:
    description: The file, which need not exist yet.
    type: path
    required: true
    aliases: [dest]
  content:
    description: The whole of its new text.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Write the operators' sudo rules
  handrail.host.edit:
    path: /etc/sudoers.d/ops
    content: "{{ lookup('ansible.builtin.template', 'ops.j2') }}"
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
            "path": {"type": "path", "required": True, "aliases": ["dest"]},
            "content": {"type": "str", "required": True},
        }
    )
    content = module.params["content"]
    # With no input of its own, handrail would get the module's.
    source = "-" if content else "/dev/null"
    handrail.finish(module, ["edit", "--from", source, "--", module.params["path"]], content)


if __name__ == "__main__":
    main()

#!/usr/bin/python

from __future__ import annotations

import json
import shlex
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: run
short_description: Run a handrail command or plan
description:
  - Check mode is handrail's dry run, diff mode shows its steps, and a blocker fails the task.
  - The SSH connection that Ansible came in on is protected from a lockout.
author: The handrail contributors
options:
  command:
    description: handrail's arguments, as a list or quoted as for a shell. No shell reads them.
    type: raw
  plan:
    description: The text of a plan file, for C(handrail apply).
    type: str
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
rc:
  description: handrail's exit code.
  returned: when handrail ran
  type: int
"""

ARGUMENTS = {
    "command": {"type": "raw"},
    "plan": {"type": "str"},
    "revert_after": {"type": "str"},
    "force": {"type": "list", "elements": "str", "default": []},
    "protect": {"type": "list", "elements": "str", "default": []},
    "strict": {"type": "bool", "default": False},
    "session": {"type": "str"},
    "state_dir": {"type": "path"},
}


def words_of(options: dict[str, Any], is_check: bool) -> list[str]:
    flags = ["--json", "--yes"]
    flags += ["--dry-run"] if is_check else []
    flags += ["--strict"] if options["strict"] else []
    flags += [f"--force={','.join(options['force'])}"] if options["force"] else []
    flags += [f"--protect={connection}" for connection in options["protect"]]
    for name in ("revert_after", "session", "state_dir"):
        flags += [f"--{name.replace('_', '-')}={options[name]}"] if options[name] else []

    command = options["command"] if options["plan"] is None else ["apply", "-"]
    return flags + (shlex.split(command) if isinstance(command, str) else list(map(str, command)))


def has_changed(report: dict[str, Any], is_check: bool) -> bool:
    # Outside check mode, a preview comes from the host's own dry-run setting.
    statuses = ["previewed", "pending"] if is_check else ["applied", "pending", "partial"]
    return report.get("status") in statuses


def diff_of(report: dict[str, Any]) -> str:
    parts = (part for step in report.get("steps", []) for part in (step["diff"], step["command"]))
    return "\n".join(filter(None, parts))


def cause_of_failure(report: dict[str, Any]) -> str:
    error = report.get("error") or {"message": "handrail found something; see the report"}
    blockers = report.get("safety", {}).get("blockers", [])
    return "\n".join(filter(None, dict.fromkeys([*blockers, error["message"], error.get("hint")])))


def main() -> None:
    module = AnsibleModule(
        argument_spec=ARGUMENTS,
        required_one_of=[("command", "plan")],
        mutually_exclusive=[("command", "plan")],
        supports_check_mode=True,
    )
    program = module.get_bin_path("handrail", required=True, opt_dirs=["/usr/local/bin"])
    try:
        words = words_of(module.params, module.check_mode)
    except (ValueError, TypeError) as error:
        module.fail_json(msg=f"the command can't be split into words: {error}")

    # Ansible would otherwise expand $NAME and ~ in the user's words.
    code, printed, complaint = module.run_command(
        [program, *words], data=module.params["plan"], expand_user_and_vars=False
    )
    try:
        report = json.loads(printed)
    except ValueError:
        module.fail_json(msg=f"handrail printed no JSON: {complaint or printed}", rc=code)

    safety = report.get("safety", {})
    for warning in safety.get("warnings", []):
        module.warn(warning)
    for check in safety.get("unchecked", []):
        module.warn(f"not checked: {check}")

    # `history show` prints a change too, but an old one.
    subcommand = next((word for word in words if not word.startswith("-")), None)
    changed = subcommand != "history" and has_changed(report, module.check_mode)
    result = {"changed": changed, "report": report, "rc": code}
    if changed:
        result["diff"] = {"prepared": diff_of(report)}
    if code != 0:
        module.fail_json(msg=cause_of_failure(report), **result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()

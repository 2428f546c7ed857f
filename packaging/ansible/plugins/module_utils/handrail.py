"""Runs handrail for a module, and turns its JSON into the task's result."""

from __future__ import annotations

import json
import shlex
from typing import Any

from ansible.module_utils.basic import AnsibleModule

ARGUMENTS = {
    "revert_after": {"type": "str"},
    "force": {"type": "list", "elements": "str", "default": []},
    "protect": {"type": "list", "elements": "str", "default": []},
    "strict": {"type": "bool", "default": False},
    "session": {"type": "str"},
    "state_dir": {"type": "path"},
    "reason": {"type": "str"},
}


def module_with(arguments: dict[str, Any], **rules: object) -> AnsibleModule:
    return AnsibleModule(
        argument_spec={**arguments, **ARGUMENTS}, supports_check_mode=True, **rules
    )


def split(module: AnsibleModule, command: str | list[object]) -> list[str]:
    """A list as it is, or a text as a shell would split it."""
    try:
        return shlex.split(command) if isinstance(command, str) else list(map(str, command))
    except (ValueError, TypeError) as error:
        module.fail_json(msg=f"the command can't be split into words: {error}")
        raise


def flags_of(options: dict[str, Any], is_check: bool) -> list[str]:
    flags = ["--json", "--yes"]
    flags += ["--dry-run"] if is_check else []
    flags += ["--strict"] if options["strict"] else []
    flags += [f"--force={','.join(options['force'])}"] if options["force"] else []
    flags += [f"--protect={connection}" for connection in options["protect"]]
    for name in ("revert_after", "session", "state_dir", "reason"):
        flags += [f"--{name.replace('_', '-')}={options[name]}"] if options[name] else []
    return flags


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


def call(module: AnsibleModule, words: list[str], stdin: str | None = None) -> dict[str, Any]:
    """Runs handrail, and gives its exit code, its JSON, and what it printed besides."""
    program = module.get_bin_path("handrail", required=True, opt_dirs=["/usr/local/bin"])
    # Ansible would otherwise expand $NAME and ~ in the user's words, and add a newline to the input.
    code, printed, complaint = module.run_command(
        [program, *flags_of(module.params, module.check_mode), *words],
        data=stdin,
        binary_data=True,
        expand_user_and_vars=False,
    )
    try:
        return {"rc": code, "report": json.loads(printed), "output": complaint}
    except ValueError:
        module.fail_json(msg=f"handrail printed no JSON: {complaint or printed}", rc=code)
        raise


def finish(module: AnsibleModule, words: list[str], stdin: str | None = None) -> None:
    """Runs handrail, and ends the task as that has ended."""
    result = call(module, words, stdin)
    report = result["report"]
    safety = report.get("safety", {})
    for warning in safety.get("warnings", []):
        module.warn(warning)
    for check in safety.get("unchecked", []):
        module.warn(f"not checked: {check}")

    # `history show` prints a change too, but an old one.
    subcommand = next((word for word in words if not word.startswith("-")), None)
    result["changed"] = subcommand != "history" and has_changed(report, module.check_mode)
    if result["changed"]:
        result["diff"] = {"prepared": diff_of(report)}
    if result["rc"] != 0:
        module.fail_json(msg=cause_of_failure(report), **result)
    module.exit_json(**result)

"""Makes each play one handrail session, which only the controller can know."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = {"session": f"ansible-{self._task._parent._play._uuid}", **self._task.args}
        result.update(self._execute_module(module_args=arguments, task_vars=task_vars))
        return result
